from dataclasses import dataclass
from typing import TYPE_CHECKING, Annotated

from pydantic import Field, NonNegativeInt, PositiveInt

from hydrocast_plugins.toolkit.neural.model import NeuralModel

if TYPE_CHECKING:
    from torch import nn


@dataclass(frozen=True, kw_only=True)
class Tcn(NeuralModel):
    """A causal temporal convolution, with as many dilated layers as span its window."""

    window: PositiveInt = 27
    units: PositiveInt = 32
    """Channels in each layer."""
    kernel: Annotated[int, Field(ge=2)] = 3
    """Steps that a convolution reads. Each layer reaches this many times as far as the last."""
    dense: NonNegativeInt = 96
    """Units in the ReLU layer that follows; 0 leaves it out."""

    def network(self, inputs: int, outputs: int) -> nn.Module:
        from hydrocast_plugins.toolkit.neural.backbones import ConvolutionNetwork

        return ConvolutionNetwork(inputs, outputs, self.window, self.units, self.kernel, self.dense)


PLUGINS = {"tcn": Tcn}
