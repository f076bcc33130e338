"""The default forecaster: a small network that learns how the flow departs from its last value."""

from hydrocast_plugins.models.anchored_lstm.model import AnchoredLstm

PLUGINS = {"anchored_lstm": AnchoredLstm}
