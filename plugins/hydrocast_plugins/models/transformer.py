from dataclasses import dataclass
from typing import TYPE_CHECKING

from pydantic import NonNegativeInt, PositiveInt

from hydrocast import HydrocastError, Task
from hydrocast_plugins.toolkit.neural.model import NeuralModel

if TYPE_CHECKING:
    from torch import nn


@dataclass(frozen=True, kw_only=True)
class Transformer(NeuralModel):
    """A Transformer encoder over a window of flow and weather."""

    layers: PositiveInt = 2
    """Encoder layers."""
    units: PositiveInt = 32
    """The width of each, a multiple of `heads`."""
    heads: PositiveInt = 2
    """Attention heads."""
    dense: NonNegativeInt = 96
    """Units in the ReLU layer that follows; 0 leaves it out."""

    def check(self, task: Task) -> None:
        super().check(task)
        if self.units % self.heads:
            raise HydrocastError(
                f"{self.heads} heads cannot share {self.units} units equally. "
                "Make model.units a multiple of model.heads."
            )

    def network(self, inputs: int, outputs: int) -> nn.Module:
        from hydrocast_plugins.toolkit.neural.backbones import TransformerNetwork

        sizes = self.window, self.units, self.layers, self.heads, self.dense
        return TransformerNetwork(inputs, outputs, *sizes)


PLUGINS = {"transformer": Transformer}
