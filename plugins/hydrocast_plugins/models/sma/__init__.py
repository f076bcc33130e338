"""HEC-HMS's continuous methods, computed here. numba loads only when the model runs."""

from hydrocast_plugins.models.sma.model import Sma

PLUGINS = {"sma": Sma}
