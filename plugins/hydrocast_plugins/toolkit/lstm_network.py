"""Stacked LSTM layers under a dense head."""

from torch import Tensor, nn


class LstmNetwork(nn.Module):
    def __init__(self, inputs: int, outputs: int, units: int, layers: int, dense: int) -> None:
        super().__init__()
        self.lstm = nn.LSTM(inputs, units, layers, batch_first=True)
        hidden = [nn.Linear(units, dense), nn.ReLU()] if dense else []
        self.head = nn.Sequential(*hidden, nn.Linear(dense or units, outputs))

    def forward(self, windows: Tensor) -> Tensor:
        outputs: Tensor = self.head(self.lstm(windows)[1][0][-1])
        return outputs
