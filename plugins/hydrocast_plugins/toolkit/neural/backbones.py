"""Networks from (batch, window, inputs) to (batch, outputs)."""

import torch
from torch import Tensor, nn


class LstmNetwork(nn.Module):
    """`layers` of `units`, then a ReLU layer of `dense` units unless that is 0."""

    def __init__(self, inputs: int, outputs: int, units: int, layers: int, dense: int) -> None:
        super().__init__()
        self.lstm = nn.LSTM(inputs, units, layers, batch_first=True)
        # From torch's own start the signal fades threefold a layer, and a deep stack never learns.
        for layer in range(layers):
            nn.init.kaiming_normal_(
                getattr(self.lstm, f"weight_ih_l{layer}"), nonlinearity="linear"
            )
            nn.init.ones_(getattr(self.lstm, f"bias_hh_l{layer}")[units : 2 * units])  # forget gate
        self.head = _head(units, dense, outputs)

    def forward(self, windows: Tensor) -> Tensor:
        outputs: Tensor = self.head(self.lstm(windows)[1][0][-1])
        return outputs


class GruNetwork(nn.Module):
    """The same with gated recurrent units (Cho et al. 2014)."""

    def __init__(self, inputs: int, outputs: int, units: int, layers: int, dense: int) -> None:
        super().__init__()
        self.gru = nn.GRU(inputs, units, layers, batch_first=True)
        for layer in range(layers):  # as for the LSTM
            nn.init.kaiming_normal_(getattr(self.gru, f"weight_ih_l{layer}"), nonlinearity="linear")
        self.head = _head(units, dense, outputs)

    def forward(self, windows: Tensor) -> Tensor:
        outputs: Tensor = self.head(self.gru(windows)[1][-1])
        return outputs


class ConvolutionNetwork(nn.Module):
    """Residual blocks of causal, dilated convolutions, as many as it takes to span the window.

    Only the last step's output is wanted. So each block strides by its `kernel` in place of
    dilating the next, which gives that output without computing the steps that it never reads.
    """

    def __init__(
        self, inputs: int, outputs: int, window: int, units: int, kernel: int, dense: int
    ) -> None:
        super().__init__()
        self.kernel = kernel
        self.embedding = nn.Linear(inputs, units)
        self.blocks = nn.ModuleList()
        while kernel ** len(self.blocks) < window:
            layers = nn.Linear(kernel * units, units), nn.GELU(), nn.Linear(units, units)
            self.blocks.append(nn.Sequential(*layers))
        self.head = _head(units, dense, outputs)

    def forward(self, windows: Tensor) -> Tensor:
        steps = self.embedding(windows)
        for block in self.blocks:
            padded = nn.functional.pad(steps, (0, 0, -steps.shape[1] % self.kernel, 0))
            groups = padded.unflatten(1, (-1, self.kernel))
            steps = groups[:, :, -1] + block(groups.flatten(2))
        outputs: Tensor = self.head(steps[:, -1])
        return outputs


class TransformerNetwork(nn.Module):
    """An encoder over the window's steps, with learnt positions, which is read at the last."""

    def __init__(
        self,
        inputs: int,
        outputs: int,
        window: int,
        units: int,
        layers: int,
        heads: int,
        dense: int,
    ) -> None:
        super().__init__()
        self.embedding = nn.Linear(inputs, units)
        self.positions = nn.Parameter(0.3 * torch.randn(window, units))
        # With the norms inside the blocks and none after, the size of a flood reaches the head.
        self.encoder = nn.Sequential(
            *(
                nn.TransformerEncoderLayer(
                    units, heads, 2 * units, dropout=0, batch_first=True, norm_first=True
                )
                for _ in range(layers)
            )
        )
        self.head = _head(units, dense, outputs)

    def forward(self, windows: Tensor) -> Tensor:
        outputs: Tensor = self.head(self.encoder(self.embedding(windows) + self.positions)[:, -1])
        return outputs


def _head(units: int, dense: int, outputs: int) -> nn.Module:
    hidden = [nn.Linear(units, dense), nn.ReLU()] if dense else []
    return nn.Sequential(*hidden, nn.Linear(dense or units, outputs))
