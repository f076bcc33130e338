"""The network. Its outputs are logs of the ratio of the coming flow to the anchor."""

import torch
from torch import Tensor, nn

from hydrocast_plugins.models.anchored_lstm.features import RECURRENT
from hydrocast_plugins.models.anchored_lstm.river import LEVELS

DEAD_ZONE = 0.2  # of a usual change
LARGEST_LOG = 12.0


class Network(nn.Module):
    """An LSTM over the latest flow and weather, then a gated layer that also sees slow inputs."""

    def __init__(self, inputs: int, leads: int, units: int, dense: int) -> None:
        super().__init__()
        self.lstm = nn.LSTM(RECURRENT, units)
        self.first = nn.Linear(units + inputs, dense)
        self.gate = nn.Linear(dense, dense)
        self.head = nn.Linear(dense, (2 + len(LEVELS)) * leads)
        for zero in self.head.parameters():  # so training starts at persistence
            nn.init.zeros_(zero)
        # Each quantile lies a sum of positive gaps from the median, so none can cross another.
        side = torch.ones(len(LEVELS) // 2, len(LEVELS) // 2)
        self.sums = nn.Buffer(torch.block_diag(-side.triu(), side.tril()) / 2, persistent=False)

    def forward(self, recent: Tensor, rows: Tensor, usual: Tensor) -> tuple[Tensor, Tensor, Tensor]:
        """The median, the mean, and each quantile's distance from the median, as (leads, cases).

        `recent` is (steps, sequences, RECURRENT); `rows` holds all inputs of its last steps,
        which are the cases; `usual` is the size of a change at each lead.
        """
        states = self.lstm(recent)[0].flatten(0, 1)[-len(rows) :]
        hidden = nn.functional.silu(self.first(torch.cat([states, rows], 1)))
        # A gate, as runoff is a product: of the rain and of how wet the basin is.
        hidden = 2 * hidden * torch.sigmoid(self.gate(hidden))
        outputs = torch.addmm(self.head.bias[:, None], self.head.weight, hidden.T)
        median, mean, gaps = outputs.split([len(usual), len(usual), len(usual) * len(LEVELS)])
        # Flat around zero, so that a steady river's forecast can sit right on its last flow.
        median = median - 0.9 * DEAD_ZONE * torch.tanh(median / DEAD_ZONE)
        spread = self.sums @ nn.functional.softplus(gaps).view(len(LEVELS), -1)
        return (
            (median * usual).clamp(max=LARGEST_LOG),
            (mean * usual).clamp(max=LARGEST_LOG),
            spread.view(len(LEVELS), *median.shape) * usual,
        )
