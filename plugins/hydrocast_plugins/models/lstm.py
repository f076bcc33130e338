from dataclasses import dataclass
from typing import TYPE_CHECKING

from pydantic import NonNegativeInt, PositiveInt

from hydrocast_plugins.toolkit.neural.model import NeuralModel

if TYPE_CHECKING:
    from torch import nn


@dataclass(frozen=True, kw_only=True)
class Lstm(NeuralModel):
    """The LSTM of Lin et al. 2024: ten days of flow and weather in, each lead's flow out."""

    layers: PositiveInt = 2
    """LSTM layers."""
    units: PositiveInt = 48
    """Units in each of them."""
    dense: NonNegativeInt = 96
    """Units in the ReLU layer that follows; 0 leaves it out."""

    def network(self, inputs: int, outputs: int) -> nn.Module:
        from hydrocast_plugins.toolkit.neural.backbones import LstmNetwork

        return LstmNetwork(inputs, outputs, self.units, self.layers, self.dense)


PLUGINS = {"lstm": Lstm}
