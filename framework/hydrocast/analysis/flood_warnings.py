"""Each forecast as a warning of a gauge's thresholds, and each ensemble's ranks."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np
import pandas as pd

from hydrocast.analysis.comparison import Comparison, RankedForecast
from hydrocast.data.variables import Floats
from hydrocast.interfaces.chances import BINS, Warnings, rank_counts
from hydrocast.interfaces.metric import Sample

USUAL_QUANTILE = 0.9
ROC_CHANCES = np.linspace(0, 1, BINS + 1) + np.append(np.full(BINS, -1e-9), 1e-9)
COUNTS = ["hits", "misses", "false_alarms"]


class Case(NamedTuple):
    """One forecast of one threshold at one lead, on the scored steps of a basin."""

    model: str
    threshold: str
    flow: float
    lead: int
    times: np.ndarray  # the valid times
    warnings: Warnings


class BasinWarnings:
    """A basin's test forecasts, against its thresholds or else the one that the metrics use."""

    def __init__(
        self, comparison: Comparison, basin: str, ranked: Sequence[RankedForecast]
    ) -> None:
        self.basin, self.leads, self._comparison = basin, comparison.leads, comparison
        self.samples: dict[str, list[Sample]] = {
            forecast.name: self._samples(forecast)
            for forecast in ranked
            if forecast.column != "mean"
        }

    def cases(self) -> Iterator[Case]:
        for place, lead in enumerate(self.leads):
            by_model = {name: samples[place] for name, samples in self.samples.items()}
            observed = next(iter(by_model.values())).observed
            for threshold, flow in self._thresholds(observed).items():
                for name, sample in by_model.items():
                    yield Case(name, threshold, flow, lead, sample.times, sample.warnings(flow))

    def ranks(self) -> Iterator[tuple[str, int, Floats]]:
        """For each ensemble and lead, how often the observed flow had each rank."""
        for name, samples in self.samples.items():
            for lead, sample in zip(self.leads, samples, strict=True):
                if sample.members is not None:
                    yield name, lead, rank_counts(sample.members, sample.observed)

    def _thresholds(self, observed: Floats) -> dict[str, float]:
        for run in self._comparison.runs.values():
            if len(rows := run.thresholds[run.thresholds["basin"] == self.basin]):
                return dict(zip(rows["name"], rows["flow"], strict=True))
        metrics = self._comparison.first.config["metric"].values()
        given: dict[str, float] = next(
            (each for each in metrics if each.keys() >= {"threshold", "quantile"}), {}
        )
        if (flow := given.get("threshold")) is not None:
            return {f"above {flow:g}": flow}
        share = given.get("quantile", USUAL_QUANTILE)
        name = f"highest {100 - 100 * share:g}%"
        return {name: float(np.quantile(observed, share))} if len(observed) else {}

    def _samples(self, forecast: RankedForecast) -> list[Sample]:
        file = self._comparison.forecast_files[forecast.run]
        samples = file.samples(self.basin, forecast.column, self.leads)
        return [sample.take(~np.isnan(sample.observed)) for sample in samples]


def first_warnings(cases: Sequence[Case], step: np.timedelta64) -> Iterator[tuple[object, ...]]:
    """For each time that the river rose above a threshold: that time and the longest warning.

    Args:
        cases: Those of one forecast and threshold, at each lead.
        step: The record's step.

    Yields:
        The first scored time above the threshold, and the steps from the first warning to it;
        0 if none came. A warning of any step of the flood counts, if it came before this flood
        and after the last one.
    """
    times, first = np.unique(np.concatenate([case.times for case in cases]), return_index=True)
    is_above = np.concatenate([case.warnings.is_event for case in cases])[first]
    rises = np.diff(is_above, prepend=True) & is_above  # a flood under way at the start is none
    onsets, flood_at = times[rises], np.where(is_above, rises.cumsum() - 1, -1)
    longest = np.zeros(len(onsets), int)
    above = np.append(np.datetime64("1000-01-01"), times[is_above])
    last_ends = above[above.searchsorted(onsets) - 1]
    for case in cases:
        valid = case.times[case.warnings.is_warned]
        floods = flood_at[times.searchsorted(valid)]
        issued, floods = valid[floods >= 0] - case.lead * step, floods[floods >= 0]
        steps = (onsets[floods] - issued) // step
        np.maximum.at(longest, floods, steps * (issued > last_ends[floods]))
    yield from zip(onsets, longest.tolist(), strict=True)


def warning_tables(
    comparison: Comparison, basins: Sequence[str], ranked: Sequence[RankedForecast]
) -> dict[str, pd.DataFrame]:
    """The tables `warnings`, `first_warnings`, `reliability`, `roc` and `ranks`."""
    rows: dict[str, list[tuple[object, ...]]] = {name: [] for name in COLUMNS}
    for basin in basins:
        found = BasinWarnings(comparison, basin, ranked)
        by_threshold: dict[tuple[str, str], list[Case]] = {}
        for case in found.cases():
            by_threshold.setdefault((case.model, case.threshold), []).append(case)
            key, warnings = (basin, case.model, case.threshold, case.lead), case.warnings
            scores = warnings.brier, warnings.brier_skill, warnings.roc_area
            rows["warnings"].append((*key, case.flow, len(case.times), *warnings.counts, *scores))
            if (warnings.chance != warnings.is_warned).any():  # it gives chances
                bins = enumerate(zip(*warnings.reliability(), strict=True))
                rows["reliability"] += [(*key, number, *each) for number, each in bins]
                curve = zip(ROC_CHANCES.round(1), *warnings.roc(ROC_CHANCES), strict=True)
                rows["roc"] += [(*key, *point) for point in curve]
        step = np.timedelta64(int(comparison.places["step_seconds"][basin]), "s")
        for names, cases in () if comparison.is_free_run else by_threshold.items():
            rows["first_warnings"] += [(basin, *names, *one) for one in first_warnings(cases, step)]
        for name, lead, counts in found.ranks():
            rows["ranks"] += [(basin, name, lead, *one) for one in enumerate(counts)]
    return {name: pd.DataFrame(rows[name], columns=columns) for name, columns in COLUMNS.items()}


KEYS = ["basin", "model", "threshold", "lead"]
COLUMNS = {
    "warnings": [*KEYS, "flow", "n", *COUNTS, "brier", "brier_skill", "roc_area"],
    "first_warnings": [*KEYS[:3], "time", "steps_of_warning"],
    "reliability": [*KEYS, "tenth", "chance", "observed_share", "n"],
    "roc": [*KEYS, "chance", "false_alarm_rate", "hit_rate"],
    "ranks": ["basin", "model", "lead", "rank", "n"],
}
