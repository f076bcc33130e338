"""The published network, run several times over on its own forecasts."""

from collections.abc import Callable

import torch
from torch import Tensor, nn

DRY = 0.05  # of the mean flow: added before the log, so that zero flow has one
LIMIT = 20.0  # of a log flow, which keeps its exponential finite and above zero
GATE_BIASES = (2.0, -2.0, 0.0, 2.0)  # input and output gates open, forget gate shut
GATE_LOSS = 1.2  # undoes what those gates take from a signal


class Chain(nn.Module):
    """`links` forecasts in a row, each from the flows of those before.

    A row holds the flow, then a block of other inputs for each link. The outputs are the logs of
    the flow over its mean.
    """

    def __init__(
        self, network: Callable[[int, int], nn.Module], links: int, inputs: int, outputs: int
    ) -> None:
        super().__init__()
        self.links, self.block, self.horizon = links, (inputs - 1) // links, outputs // links
        self.link = network(1 + self.block, self.horizon)
        for module in self.link.modules():
            if isinstance(module, nn.LSTM):
                _pass_through(module)
                # A chain magnifies each step of Adam, and in all layers at once they wreck it.
                for name, weights in module.named_parameters():
                    weights.requires_grad_(links == 1 or name.endswith("_l0"))

    def forward(self, windows: Tensor) -> Tensor:
        flow, forecasts = windows[..., 0], []
        for block in windows[..., 1:].tensor_split(self.links, dim=-1):
            forecasts.append(self.once(flow, block))
            flow = torch.hstack([flow, as_input(forecasts[-1].exp())])[:, self.horizon :]
        return torch.hstack(forecasts)

    def once(self, flow: Tensor, block: Tensor) -> Tensor:
        """One forecast, from a `flow` of (batch, window) and the `block` of inputs beside it."""
        outputs: Tensor = self.link(torch.cat([flow[..., None], block], dim=-1))
        return outputs.float().clamp(-LIMIT, LIMIT)


def as_input(relative_flow: Tensor) -> Tensor:
    """A flow over its mean, as the network reads it."""
    return (relative_flow + DRY).log()


@torch.no_grad()
def _pass_through(lstm: nn.LSTM) -> None:
    """Start each layer above the first as a copy of its input.

    From a random start, eight layers in a chain do not learn to tell a storm from a dry day.
    """
    units = lstm.hidden_size
    for layer in range(1, lstm.num_layers):
        for name in ("weight_ih", "weight_hh", "bias_ih"):
            getattr(lstm, f"{name}_l{layer}").zero_()
        getattr(lstm, f"weight_ih_l{layer}")[2 * units : 3 * units].fill_diagonal_(GATE_LOSS)
        getattr(lstm, f"bias_hh_l{layer}").copy_(torch.tensor(GATE_BIASES).repeat_interleave(units))
