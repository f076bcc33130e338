"""From the network's outputs to the median, the mean and the quantiles of the flow."""

from collections.abc import Callable, Sequence

import numpy as np
import torch
from torch import Tensor, nn

from hydrocast import Fit, Floats, Forecast, Positions, State, Training
from hydrocast_plugins.models.anchored_lstm.calibration import Calibration
from hydrocast_plugins.models.anchored_lstm.inputs import RUNOFF, anchor_name
from hydrocast_plugins.models.anchored_lstm.ratios import LEVELS, Ratios, RatioScale
from hydrocast_plugins.toolkit.neural.parts import Basin, Head, require_examples
from hydrocast_plugins.toolkit.scaling import Target
from hydrocast_plugins.toolkit.windows import examples

FEWEST_EXAMPLES = {"train": 20, "validation": 1}  # at every lead
DEAD_ZONE = 0.2  # of a usual change
LARGEST_LOG = 12.0
# Each quantile lies a sum of positive gaps from the median, so none can cross another.
_SIDE = torch.ones(len(LEVELS) // 2, len(LEVELS) // 2)
SUMS_OF_GAPS = torch.block_diag(-_SIDE.triu(), _SIDE.tril()) / 2


def log_ratios(outputs: Tensor, usual: Tensor) -> tuple[Tensor, Tensor, Tensor]:
    """The median, the mean, and each quantile's distance from the median, as (leads, cases).

    `outputs` is (outputs, cases), and `usual` holds the size of a log ratio at each lead.
    """
    median, mean, gaps = outputs.split([len(usual), len(usual), len(usual) * len(LEVELS)])
    # Flat around zero, so that a steady river's forecast can sit right on its last flow.
    median = median - 0.9 * DEAD_ZONE * torch.tanh(median / DEAD_ZONE)
    sums = SUMS_OF_GAPS.to(gaps, non_blocking=True)
    spread = sums @ nn.functional.softplus(gaps).reshape(len(LEVELS), -1)
    return (
        (median * usual).clamp(max=LARGEST_LOG),
        (mean * usual).clamp(max=LARGEST_LOG),
        spread.view(len(LEVELS), *median.shape) * usual,
    )


def usual_ratios(anchor: Floats, observed: Floats, leads: Sequence[int], offset: float) -> Floats:
    """The usual size of a log ratio at each lead, which the network's outputs are multiples of."""
    issues, flows = examples(observed, slice(0, len(observed)), leads)
    ratios = np.log((flows.clip(min=0) + offset) / (anchor[issues, None].clip(min=0) + offset))
    return (2 * np.nanmean(np.abs(ratios), axis=0)).clip(1e-4, 1)


class RatioHead(Head):
    """Its outputs are logs of the ratio of the coming flow to the anchor."""

    outputs_per_lead = 2 + len(LEVELS)

    def fit(self, basin: Basin, training: Training) -> State:
        for period, fewest in FEWEST_EXAMPLES.items():
            if len(basin.flow[positions := getattr(training, period)]) or period == "train":
                flows = basin.examples(positions)[1]
                require_examples(int((~np.isnan(flows)).sum(axis=0).min()), fewest, period)
        highest = np.array(max(float(np.nanmax(basin.record.observed)), 0.0))
        offset = RatioScale.of({**basin.state, "highest": highest}).offset
        anchor, observed = basin.flow[training.train], basin.record.observed[training.train]
        return {"usual": usual_ratios(anchor, observed, basin.leads, offset), "highest": highest}

    def calibrate(
        self, basin: Basin, training: Training, outputs: Callable[[Positions], Tensor]
    ) -> Fit:
        issues, flows = basin.examples(training.validation)
        if not len(issues):  # pretrained weights, used as they are on a whole record
            return Fit()
        target = Target.of(basin.task.loss, basin.record.observed[training.train])
        ratios, scale = _average(outputs(issues), basin.state), RatioScale.of(basin.state)
        calibration = Calibration.of(ratios, flows, basin.flow[issues], scale, target)
        return Fit(vars(calibration), notes=tuple(_notes(calibration, basin)))

    def forecast(self, basin: Basin, issues: Positions, outputs: Tensor) -> Forecast:
        anchor = basin.flow[issues]
        ratios = Calibration.from_state(basin.state)(_average(outputs, basin.state), anchor)
        return RatioScale.of(basin.state).forecast(ratios, anchor)


def _average(outputs: Tensor, state: State) -> Ratios:
    usual = torch.tensor(state["usual"][:, None], dtype=torch.float32)
    networks = (log_ratios(network.T, usual) for network in outputs)
    median, mean, spread = map(torch.stack, zip(*networks, strict=True))
    # Means are averaged as flows, which keeps their volume.
    parts = median.mean(dim=0), mean.exp().mean(dim=0).log(), spread.mean(dim=0)
    return Ratios(*(part.mT.numpy().astype(np.float64, "C") for part in parts))


def _notes(calibration: Calibration, basin: Basin) -> list[str]:
    anchor = (
        "a share of the rain" if RUNOFF in basin.state else anchor_name(basin.record, basin.task)
    )
    notes = []
    for name, trust in {"median": calibration.median_trust, "mean": calibration.mean_trust}.items():
        if leads := [str(lead) for lead in np.array(basin.leads)[trust < 1]]:
            where = f" at lead{'s' * (len(leads) > 1)} {', '.join(leads)}" * bool(basin.task.leads)
            notes.append(
                f"Validation showed no gain{where}, so the {name} falls back towards {anchor}."
            )
    return notes
