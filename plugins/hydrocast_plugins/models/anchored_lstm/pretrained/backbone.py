"""The pretrained network: gated layers read the past, and an LSTM the weather ahead."""

from collections.abc import Sequence
from typing import NamedTuple

import torch
from torch import Tensor, nn

from hydrocast_plugins.models.anchored_lstm.head import RatioHead

LONGEST_LEAD = 14
OUTPUTS = RatioHead.outputs_per_lead
SOFT_LIMIT = 3.0  # standard deviations of an input
DAY_INPUTS = 12


class Outlook(NamedTuple):
    """The weather ahead, each as (days ahead, cases). Where its trust is 0, a value is ignored."""

    precip: Tensor  # in days of usual precipitation
    temp: Tensor  # °C
    precip_trust: Tensor  # its correlation with what will come: 1 if it is perfect
    temp_trust: Tensor


class GatedBlock(nn.Module):
    """Runoff is a product, of the rain and of how wet the basin is, so each layer multiplies."""

    def __init__(self, width: int) -> None:
        super().__init__()
        self.norm, self.both = nn.LayerNorm(width), nn.Linear(width, 2 * width)
        self.back = nn.Linear(width, width)

    def forward(self, hidden: Tensor) -> Tensor:
        gate, value = self.both(self.norm(hidden)).chunk(2, dim=-1)
        return hidden + self.back(nn.functional.silu(gate) * value)


class RiverNetwork(nn.Module):
    """Its rows hold the features and then, if any weather is known ahead, an `Outlook`."""

    def __init__(
        self, features: int, width: int, blocks: int, units: int, leads: Sequence[int]
    ) -> None:
        super().__init__()
        self.leads = leads
        self.offset, self.scale = nn.Buffer(torch.zeros(features)), nn.Buffer(torch.ones(features))
        self.past = nn.Sequential(
            nn.Linear(features, width), *(GatedBlock(width) for _ in range(blocks))
        )
        self.blind = nn.Linear(width, LONGEST_LEAD * OUTPUTS)
        self.handover = nn.Linear(width, 4 * units)
        self.day = nn.Linear(DAY_INPUTS, units)
        self.lstm = nn.LSTM(units, units)
        self.mix = nn.Linear(units, units)
        self.correction = nn.Linear(units, OUTPUTS)
        for zero in (*self.blind.parameters(), *self.correction.parameters()):
            nn.init.zeros_(zero)  # so training starts at persistence

    def forward(self, windows: Tensor) -> Tensor:
        """From (cases, 1, inputs) to (cases, outputs) at `leads`."""
        rows, ahead = windows[:, -1].tensor_split([len(self.offset)], dim=1)
        hidden = self.past(self.scaled(rows))
        outputs = self.from_past(hidden, max(self.leads))
        if ahead.shape[1]:
            outlook = Outlook(*ahead.T.unflatten(0, (len(Outlook._fields), -1)))
            outputs = outputs + self.from_outlook(hidden, outlook)
        return outputs[:, [lead - 1 for lead in self.leads]].flatten(0, 1).T

    def scaled(self, rows: Tensor) -> Tensor:
        """Squeezed, so that a value far outside the training range does no harm."""
        standard = (rows - self.offset) / (SOFT_LIMIT * self.scale)
        # This is asinh, which torch computes several times slower.
        size = standard.square().add_(1).sqrt_().add_(standard.abs()).log_()
        return size.copysign_(standard).mul_(SOFT_LIMIT)

    def from_past(self, hidden: Tensor, days: int) -> Tensor:
        """The outputs with no weather ahead, as (outputs, days, cases)."""
        weight, bias = self.blind.weight[: days * OUTPUTS], self.blind.bias[: days * OUTPUTS]
        outputs = torch.addmm(bias[:, None], weight, hidden.T).float()
        return outputs.unflatten(0, (days, OUTPUTS)).transpose(0, 1)

    def from_outlook(self, hidden: Tensor, outlook: Outlook) -> Tensor:
        """What the weather ahead adds to those."""
        state, cell, wetness, context = self.handover(hidden).chunk(4, dim=-1)
        days = self.day(_days(outlook)) * (1 + wetness) + context
        start = torch.tanh(state)[None].contiguous(), cell[None].contiguous()
        states = self.lstm(days, start)[0]
        mixed = self.mix(states) * nn.functional.silu(1 + days)
        is_known = (outlook.precip_trust + outlook.temp_trust).amax(dim=0) > 0
        return 4 * self.correction(mixed).float().permute(2, 0, 1) * is_known


def _days(outlook: Outlook) -> Tensor:
    """What the LSTM reads, as (days, cases, inputs). It includes the next day's rain."""
    trust, has_temp = outlook.precip_trust, outlook.temp_trust > 0
    precip, temp = outlook.precip * (trust > 0), outlook.temp * has_temp
    root, thaw = precip.sqrt(), torch.tanh(temp / 2)
    following = (nn.functional.pad(values[1:], (0, 0, 0, 1)) for values in (root, trust))
    lead = torch.arange(1, len(root) + 1).to(root).log()[:, None].expand_as(root)
    rain = root, torch.asinh(precip / 10) * 2, root * thaw, torch.log1p(4 * precip) / 2
    warmth = temp / 10, temp.clamp(min=0).sqrt() / 3, thaw
    return torch.stack([*rain, *warmth, *following, trust, outlook.temp_trust, lead - 1], dim=-1)
