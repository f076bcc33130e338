"""Runs that may be ranked together, and the forecasts that they hold."""

from collections import Counter
from collections.abc import Sequence
from functools import cached_property
from typing import NamedTuple

import numpy as np
import pandas as pd

from hydrocast.analysis.basin_file import BasinFile, ForecastFile
from hydrocast.analysis.seeds import by_seeds, label_of
from hydrocast.analysis.shared_times import forecast_file, on_shared_times
from hydrocast.base.errors import HydrocastError
from hydrocast.base.times import commonest_step
from hydrocast.evaluation.imported import BESIDE
from hydrocast.results.comparable import common_basins, comparable_groups
from hydrocast.results.run_folder import Run, SomeRuns, as_runs
from hydrocast.results.units import common_unit

FEWEST_FORECASTS = 30  # for a verdict


class RankedForecast(NamedTuple):
    """One forecast in a comparison. A probabilistic run has two: its median and its mean."""

    name: str
    run: str  # its run's label
    column: str  # of `forecasts.parquet`

    def is_rival_of(self, other: RankedForecast) -> bool:
        """Whether it is another forecast, and not the same one's mean or median."""
        return self != other and (
            self.run != other.run or self.column in BESIDE or other.column in BESIDE
        )


class Comparison:
    """Runs that share their protocol, periods and flows, on the basins that all finished.

    Attributes:
        seeds: By label, made unique, the runs that differ in nothing but their seed.
        runs: The first of each, which stands for them wherever one forecast is drawn.
    """

    def __init__(self, runs: SomeRuns, only: Sequence[str] = ()) -> None:
        runs = as_runs(runs)
        if len(comparable_groups(runs)) != 1:
            raise HydrocastError(
                "Give runs that share their protocol, periods and flows: others cannot be compared."
            )
        self.imports_forecasts = any(run.imports_forecasts for run in runs)
        runs = on_shared_times(runs)
        groups = by_seeds(runs)
        self.seeds = dict(zip(_labels(groups), groups, strict=True))
        self.runs = {label: group[0] for label, group in self.seeds.items()}
        self.first = runs[0]
        self.basins = [basin for basin in common_basins(runs) if not only or basin in only]
        self.places = self.first.basins.set_index("basin").loc[self.basins]
        self.leads: list[int] = list(self.first.config["protocol"].get("leads", [0]))
        self.is_free_run = self.leads == [0]

    @property
    def against_test_mean(self) -> bool:
        """Whether the mean test flow is the reference, as in a free run with no training period."""
        return self.is_free_run and self.first.reference_scores.empty

    @cached_property
    def flow_units(self) -> pd.Series[str]:
        """Each basin's unit of flow, or "" unless the data of every run states it."""
        units = [run.basins.set_index("basin")["flow_unit"] for run in self.runs.values()]
        return pd.concat(units).groupby("basin").min().loc[self.basins]

    @property
    def flow_unit(self) -> str | None:
        return common_unit(self.flow_units.to_frame())

    @cached_property
    def tested(self) -> pd.DataFrame:
        """By basin, the `start`, `end` and `count` of the scored forecasts. Gaps may cut them.

        Their `rhythm` is the usual number of steps from one to the next.
        """
        file, rows = next(iter(self.forecast_files.values())), []
        steps = self.places["step_seconds"]
        for basin in self.basins:
            found = file.read(basin, ["issue_time", "valid_time", "observed"])
            is_scored = ~np.isnan(found["observed"])
            starts = found["valid_time" if self.is_free_run else "issue_time"][is_scored]
            ends = pd.Series(found["valid_time"][is_scored])
            starts, step = np.unique(starts), pd.Timedelta(seconds=steps[basin])
            rhythm = (commonest_step(starts) or step) // step
            rows.append((pd.Series(starts).min(), ends.max(), len(starts), rhythm))
        return pd.DataFrame(rows, self.basins, ["start", "end", "count", "rhythm"])

    @property
    def is_too_short(self) -> bool:
        """Whether the usual basin has too few scored forecasts to judge a model by."""
        return bool(self.tested["count"].median() < FEWEST_FORECASTS)

    @cached_property
    def forecast_files(self) -> dict[str, ForecastFile]:
        return {name: forecast_file(run) for name, run in self.runs.items()}

    @cached_property
    def seed_files(self) -> dict[str, list[ForecastFile]]:
        """By label, the forecasts of each seed."""
        return {
            name: [first, *map(forecast_file, self.seeds[name][1:])]
            for name, first in self.forecast_files.items()
        }

    @cached_property
    def series_files(self) -> dict[str, BasinFile]:
        return {name: BasinFile(run.path / "series.parquet") for name, run in self.runs.items()}

    @cached_property
    def ranked(self) -> list[RankedForecast]:
        """The forecasts to rank: the reference, then the others in the order of their runs.

        A run of the reference's model takes the reference's place.
        """
        reference = self.first.manifest["reference"]
        same = [name for name, run in self.runs.items() if run.config["model"]["name"] == reference]
        if same:
            ranked = [RankedForecast(reference, same[0], "predicted")]
        else:
            name = "the mean test flow" if self.against_test_mean else reference
            ranked = [RankedForecast(name, next(iter(self.runs)), "reference")]
        for name in (name for name in self.runs if name not in same):
            has_mean = "mean" in self.forecast_files[name].columns
            median = f"{name} (median)" if has_mean or self.levels(name) else name
            ranked.append(RankedForecast(median, name, "predicted"))
            if has_mean:
                ranked.append(RankedForecast(f"{name} (mean)", name, "mean"))
        for column, name in BESIDE.items():  # of the first run that corrects another system
            runs = [run for run, file in self.forecast_files.items() if column in file.columns]
            if runs and not (column == "imported" and self._has_run_like(runs[0], column)):
                ranked.append(RankedForecast(name, runs[0], column))
        return ranked

    def _has_run_like(self, run: str, column: str) -> bool:
        """Whether the same flows are ranked already, as those of a run of their own."""
        basin, files = self.basins[0], self.forecast_files
        flows = files[run].read(basin, [column])[column]
        others = (files[name].read(basin, ["predicted"]) for name in files if name != run)
        return any(np.array_equal(flows, other["predicted"], equal_nan=True) for other in others)

    @property
    def correcting(self) -> list[Run]:
        """The run whose imported forecast and whose model alone are ranked too, if there is one."""
        return [self.runs[forecast.run] for forecast in self.ranked if forecast.column == "alone"]

    @property
    def line_names(self) -> list[str]:
        """The names of a hydrograph's lines: the observed flow, then each forecast."""
        return ["observed", *(forecast.name for forecast in self.ranked)]

    def seed_count(self, forecast: RankedForecast) -> int:
        """How many runs the forecast stands for. The reference is the same under any seed."""
        return 1 if forecast == self.ranked[0] else len(self.seeds[forecast.run])

    def levels(self, run: str) -> dict[str, float]:
        """The columns that hold a run's quantiles, with their levels."""
        return self.forecast_files[run].levels


def _labels(groups: list[list[Run]]) -> list[str]:
    """Runs that share a label are told apart by as little of their paths as it takes."""
    names = list(map(label_of, groups))
    labels, paths = names.copy(), [runs[0].path.resolve().parts for runs in groups]
    for depth in range(1, max(map(len, paths)) + 1):
        counts = Counter(labels)
        for i, runs in enumerate(groups):
            place = [part for part in paths[i][-depth:] if part != runs[0].label]
            if counts[labels[i]] > 1 and place:
                labels[i] = f"{names[i]} [{'/'.join(place)}]"
    return labels
