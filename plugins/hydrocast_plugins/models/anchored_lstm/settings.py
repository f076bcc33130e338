"""The settings of `anchored_lstm`."""

from dataclasses import dataclass
from pathlib import Path

from pydantic import NonNegativeFloat, NonNegativeInt, PositiveFloat, PositiveInt

from hydrocast_plugins.toolkit.io.flow_forecasts.settings import Imported
from hydrocast_plugins.toolkit.neural.schedule import Schedule


@dataclass(frozen=True, kw_only=True)
class AnchoredSettings(Schedule):
    pretrained: bool | Path = True
    """Start from the weights that ship, where they suit the data; from none; or from those of a
    run folder that was made with `model.regional=true`."""
    external: Imported | None = None
    """Another system's forecasts to correct, with the settings of the model `external`:
    `model.external.path=FILE`."""
    members: PositiveInt = 1
    """Networks to train and average. More give a little more skill, in as many times the time."""
    flow_members: bool = False
    """Also give flow members, at least one for each of the weather's, for intervals on volumes."""
    units: PositiveInt | None = None
    """Train a network from scratch, with so many units in its LSTM layer. Such a one has 16."""
    dense: PositiveInt | None = None
    """The same for the gated dense layer that follows, which has 64."""
    regional: bool = False
    """Train a network from scratch on all basins at once, and then tune it to each."""
    attributes: tuple[str, ...] = ()
    """The basin attributes that a regional network takes as inputs."""
    epochs: NonNegativeInt = 16
    """The most passes over the training period. The shipped networks are tuned for a sixteenth of
    them, and 0 uses pretrained weights as they are."""
    patience: PositiveInt = 16
    batch_size: PositiveInt = 768
    learning_rate: PositiveFloat = 0.015
    weight_decay: NonNegativeFloat = 0.4
