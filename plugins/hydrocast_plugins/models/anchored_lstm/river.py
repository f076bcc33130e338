"""A river's own scales, between its record and the network's inputs and outputs."""

from dataclasses import astuple, dataclass
from typing import NamedTuple, Self

import numpy as np
from numpy.typing import NDArray

from hydrocast import Floats, Forecast, HydrocastError, Positions, Record, State, Task, Training
from hydrocast_plugins.models.anchored_lstm.features import DRY, Norms, features
from hydrocast_plugins.toolkit.scaling import Scaler
from hydrocast_plugins.toolkit.windows import examples

LEVELS = (0.05, 0.1, 0.25, 0.75, 0.9, 0.95)
FEWEST_CASES = {"train": 20, "validation": 1}
SOFT_LIMIT, HARD_LIMIT = 3.0, 10.0  # standard deviations of an input
ROUNDING = 1e-9
HEADROOM = 3.0  # times the highest flow known
LEAST_RISE = 0.3  # of the upper quantiles above the median, kept whatever the mean
MARGIN = 0.05  # of the offset


class Ratios(NamedTuple):
    """Logs of the ratio of flow to the anchor, as (issues, leads)."""

    median: Floats
    mean: Floats
    spread: Floats  # from the median to each of LEVELS, which make a first axis


def leads_of(task: Task) -> tuple[int, ...]:
    """A free run corrects its anchor at the same step."""
    return task.leads or (0,)


def cases(record: Record, training: Training, period: str) -> tuple[Positions, Floats]:
    """A period's issue positions, and the flows that followed; NaN where unobserved."""
    task = training.task
    issues, flows = examples(record.observed, getattr(training, period), leads_of(task))
    count = int((~np.isnan(flows)).sum(axis=0).min())
    if count < FEWEST_CASES[period]:
        raise HydrocastError(
            f"The record is too short: its {period} period gives {count} examples at some lead, "
            f"and the network needs {FEWEST_CASES[period]}. Add data, or change split.{period}."
        )
    return issues, flows


@dataclass(frozen=True)
class River:
    norms: Norms
    scaler: Scaler
    usual: Floats  # the size of a log ratio at each lead
    highest: float
    attributes: Floats  # scaled over the region

    @classmethod
    def of(cls, record: Record, anchor: Floats, training: Training, attributes: Floats) -> Self:
        issues, flows = cases(record, training, "train")
        norms = Norms.of(record, anchor, training.train)
        rows = features(record, anchor, norms, _horizon(training.task))
        ratios = _log_ratios(flows, anchor[issues], DRY * norms.flow)
        usual = (2 * np.nanmean(np.abs(ratios), axis=0)).clip(1e-4, 1)
        highest = max(float(np.nanmax(record.observed)), 0.0)
        scaler = Scaler.standard(rows[training.train])
        # A running mean of a constant varies by rounding alone, which must not be magnified.
        scaler = Scaler(scaler.offset, np.where(scaler.scale > ROUNDING, scaler.scale, 1.0))
        return cls(norms, scaler, usual, highest, attributes)

    @classmethod
    def from_state(cls, state: State) -> Self:
        norms, scaler = Norms(*state["norms"]), Scaler(state["offset"], state["scale"])
        return cls(norms, scaler, state["usual"], float(state["highest"]), state["attributes"])

    def state(self) -> State:
        return {
            "norms": np.array(astuple(self.norms)),
            "offset": self.scaler.offset,
            "scale": self.scaler.scale,
            "usual": self.usual,
            "highest": np.array(self.highest),
            "attributes": self.attributes,
        }

    @property
    def offset(self) -> float:
        """What is added to both flows of a ratio, so that a dry river has one."""
        return DRY * self.norms.flow

    def inputs(self, record: Record, anchor: Floats, task: Task) -> NDArray[np.float32]:
        """Scaled, and squeezed so that a value far outside the training range does no harm."""
        own = self.scaler(features(record, anchor, self.norms, _horizon(task)))
        attributes = np.broadcast_to(self.attributes, (len(own), len(self.attributes)))
        rows = np.concatenate([own, attributes], axis=1, dtype=np.float32)
        squeezed = SOFT_LIMIT * np.arcsinh(rows / SOFT_LIMIT)
        return np.ascontiguousarray(squeezed.clip(-HARD_LIMIT, HARD_LIMIT))

    def ratios(self, flows: Floats, anchor: Floats) -> Floats:
        return _log_ratios(flows, anchor, self.offset)

    def flows(self, ratios: Floats, anchor: Floats) -> Floats:
        """Flow in m³/s. A ratio of 1 gives the anchor exactly, even a tidal river's backflow."""
        anchor = anchor[:, None]
        flows = anchor + (anchor.clip(min=0) + self.offset) * np.expm1(ratios.clip(max=50))
        return flows.clip(anchor.clip(max=0), HEADROOM * anchor.clip(min=self.highest))

    def forecast(self, ratios: Ratios, anchor: Floats) -> Forecast:
        median = self.flows(ratios.median, anchor)
        quantiles = {}
        for level, spread in zip(LEVELS, ratios.spread, strict=True):
            flows = self.flows(ratios.median + spread, anchor)
            if level < 0.5:  # the margin lets it reach zero, so a dry day falls inside the band
                flows = np.maximum(flows - MARGIN * self.offset, flows.clip(max=0))
            quantiles[level] = flows
        return _reconciled(median, self.flows(ratios.mean, anchor), quantiles)


def _reconciled(median: Floats, mean: Floats, quantiles: dict[float, Floats]) -> Forecast:
    """Where no distribution has both this mean and these quantiles, each gives way."""
    levels, flows = zip(*sorted((quantiles | {0.5: median}).items()), strict=True)
    shares = np.diff([*levels, 1])
    # The least mean that the quantiles allow, without and with their rise above the median.
    floor = np.tensordot(shares, np.minimum(flows, median), axes=1)
    rise = np.tensordot(shares, np.maximum(flows - median, 0), axes=1)
    mean = np.maximum(mean, floor + LEAST_RISE * rise)
    kept = np.divide(mean - floor, rise, out=np.ones_like(rise), where=rise > 0).clip(max=1)
    upper = {level: median + kept * (q - median) for level, q in quantiles.items() if level > 0.5}
    return Forecast(median, mean, quantiles | upper)


def _horizon(task: Task) -> int:
    return leads_of(task)[-1] if task.future_weather else 0


def _log_ratios(flows: Floats, anchor: Floats, offset: float) -> Floats:
    return np.log((flows.clip(min=0) + offset) / (anchor[:, None].clip(min=0) + offset))
