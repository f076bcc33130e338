"""Runs that may be ranked together, and the forecasts that they hold."""

from collections import Counter
from collections.abc import Sequence
from functools import cached_property
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
import pyarrow.parquet as pq
from numpy.typing import NDArray

from hydrocast.analysis.seeds import by_seeds, label_of
from hydrocast.base.errors import HydrocastError
from hydrocast.results.run_folder import Run, SomeRuns, as_runs, common_basins, comparable_groups
from hydrocast.results.units import common_unit

FEWEST_FORECASTS = 30  # for a verdict


class BasinFile:
    """A Parquet file of a run, read one basin at a time. No row group holds two basins."""

    def __init__(self, path: Path) -> None:
        # Not kept open: a large sweep has more files than a process may hold.
        self._path, self._layout = path, pq.read_metadata(path)
        self.columns: list[str] = self._layout.schema.names
        self._groups: dict[str, list[int]] = {}
        for group in range(self._layout.num_row_groups):
            basin = self._layout.row_group(group).column(self.columns.index("basin")).statistics.min
            self._groups.setdefault(basin, []).append(group)

    def read(self, basin: str, columns: Sequence[str]) -> dict[str, NDArray[Any]]:
        """Those of the columns that the file has."""
        present = [name for name in columns if name in self.columns]
        with pq.ParquetFile(self._path, metadata=self._layout) as file:
            table = file.read_row_groups(self._groups[basin], present, use_threads=False)
        return {name: table[name].to_numpy() for name in present}


class RankedForecast(NamedTuple):
    """One forecast in a comparison. A probabilistic run has two: its median and its mean."""

    name: str
    run: str  # its run's label
    column: str  # of `forecasts.parquet`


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
        """By basin, the `start`, `end` and `count` of the scored forecasts. Gaps may cut them."""
        file, rows = next(iter(self.forecast_files.values())), []
        for basin in self.basins:
            found = file.read(basin, ["issue_time", "valid_time", "observed"])
            is_scored = ~np.isnan(found["observed"])
            starts = found["valid_time" if self.is_free_run else "issue_time"][is_scored]
            ends = pd.Series(found["valid_time"][is_scored])
            rows.append((pd.Series(starts).min(), ends.max(), len(np.unique(starts))))
        return pd.DataFrame(rows, self.basins, ["start", "end", "count"])

    @property
    def is_too_short(self) -> bool:
        """Whether the usual basin has too few scored forecasts to judge a model by."""
        return bool(self.tested["count"].median() < FEWEST_FORECASTS)

    @cached_property
    def forecast_files(self) -> dict[str, BasinFile]:
        return {name: BasinFile(run.path / "forecasts.parquet") for name, run in self.runs.items()}

    @cached_property
    def seed_files(self) -> dict[str, list[BasinFile]]:
        """By label, the forecasts of each seed."""
        return {
            name: [first, *(BasinFile(r.path / "forecasts.parquet") for r in self.seeds[name][1:])]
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
        return ranked

    @property
    def line_names(self) -> list[str]:
        """The names of a hydrograph's lines: the observed flow, then each forecast."""
        return ["observed", *(forecast.name for forecast in self.ranked)]

    def seed_count(self, forecast: RankedForecast) -> int:
        """How many runs the forecast stands for. The reference is the same under any seed."""
        return 1 if forecast == self.ranked[0] else len(self.seeds[forecast.run])

    def levels(self, run: str) -> dict[str, float]:
        """The columns that hold a run's quantiles, with their levels."""
        names = (name for name in self.forecast_files[run].columns if name.startswith("q"))
        return dict(sorted(((name, float(name[1:]) / 100) for name in names), key=lambda q: q[1]))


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
