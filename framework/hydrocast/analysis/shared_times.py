"""Runs that were scored at different issue times or leads, cut down to those that they share."""

from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd

from hydrocast.analysis.basin_file import Columns, ForecastFile
from hydrocast.base.errors import HydrocastError
from hydrocast.base.times import format_time
from hydrocast.evaluation.imported import BESIDE
from hydrocast.evaluation.references import ratio_quantiles
from hydrocast.evaluation.scoring import score
from hydrocast.interfaces.metric import Metric, Sample
from hydrocast.interfaces.registry import plugin
from hydrocast.results.comparable import common_basins, common_leads
from hydrocast.results.run_folder import PERIOD_ENDS, Run

KEYS = ["issue_time", "lead"]


class SharedTimes:
    """For each basin, the common leads of an imported run's issue times that lie in all tests."""

    def __init__(self, runs: list[Run]) -> None:
        self.leads, self.basins, self.first = common_leads(runs), common_basins(runs), runs[0]
        self._runs = sorted(runs, key=lambda run: not run.imports_forecasts)
        self._files = [ForecastFile(run.path) for run in self._runs]
        self._latest: dict[str, pd.DataFrame] = {}

    def rows(self, basin: str) -> pd.DataFrame:
        """By `KEYS`: `valid_time`, `reference`, and `observed` where every run was scored."""
        if basin not in self._latest:
            self._latest = {basin: self._rows(basin)}
        return self._latest[basin]

    def _rows(self, basin: str) -> pd.DataFrame:
        first, *others = (
            pd.DataFrame(file.read(basin, [*KEYS, "valid_time", "observed", "reference"]))
            for file in self._files
        )
        rows = first[first["lead"].isin(self.leads)]
        places = pd.concat(run.basins[run.basins["basin"] == basin] for run in self._runs)
        start, end = (
            pd.Timestamp(places["test_start"].max()),
            pd.Timestamp(places["test_end"].min()),
        )
        is_inside = (rows["issue_time"] >= start) & (rows["valid_time"] <= end)
        rows = rows[is_inside.groupby(rows["issue_time"]).transform("all")].set_index(KEYS)
        if rows.empty:  # one issue time with nothing to score, which gives "no verdict"
            index = pd.MultiIndex.from_product([[start], self.leads], names=KEYS)
            return pd.DataFrame(
                {"valid_time": start, "observed": np.nan, "reference": np.nan}, index
            )
        for other in others:
            is_scored = other.set_index(KEYS)["observed"].reindex(rows.index).notna()
            rows["observed"] = rows["observed"].where(is_scored)
        return rows


class SharedFile(ForecastFile):
    """A run's forecasts at the shared times."""

    def __init__(self, run: SharedRun) -> None:
        super().__init__(run.path)
        self._times = run.times

    def read(self, basin: str, columns: Sequence[str]) -> Columns:
        rows, own = self._times.rows(basin), super().read(basin, [*columns, *KEYS])
        places = pd.MultiIndex.from_arrays([own[key] for key in KEYS]).get_indexer(rows.index)
        shared = {str(name): values.to_numpy() for name, values in rows.reset_index().items()}
        return {
            name: shared[name]
            if name in shared
            else np.where(places < 0, np.nan, own[name][places].T).T
            for name in columns
            if name in own
        }


@dataclass(frozen=True)
class SharedRun(Run):
    """A run as if it had only a test, at the shared times. Its scores are taken anew."""

    times: SharedTimes = field(compare=False)

    @property
    def config(self) -> dict[str, Any]:
        config = super().config
        return config | {"protocol": config["protocol"] | {"leads": self.times.leads}}

    @cached_property
    def basins(self) -> pd.DataFrame:
        basins = Run(self.path).basins.assign(**dict.fromkeys(PERIOD_ENDS, "")).set_index("basin")
        for basin in self.times.basins:
            rows = self.times.rows(basin).reset_index()
            basins.loc[basin, "test_start"] = format_time(rows["issue_time"].min())
            basins.loc[basin, "test_end"] = format_time(rows["valid_time"].max())
        return basins.reset_index()

    @cached_property
    def scores(self) -> pd.DataFrame:
        return self._scores("predicted")

    @cached_property
    def reference_scores(self) -> pd.DataFrame:
        names = {"reference": self.manifest["reference"], **BESIDE}
        columns = (column for column in names if column in SharedFile(self).columns)
        return pd.concat(self._scores(c).assign(reference=names[c]) for c in columns)

    def score_parts(self, of_references: bool = False) -> Iterator[pd.DataFrame]:
        yield self.reference_scores if of_references else self.scores

    def _scores(self, column: str) -> pd.DataFrame:
        config, metrics = self.config, dict[str, Metric]()
        for name in config["metrics"]:
            with suppress(HydrocastError):  # its plugin may be gone
                metrics[name] = plugin("metric", name, **config["metric"].get(name, {}))
        file, rules = SharedFile(self), (metrics, config["bands"], config["band_by"] == "issue")
        return pd.concat(
            score(self._samples(file, basin, column), *rules).assign(basin=basin)
            for basin in self.times.basins
        )

    def _samples(
        self, file: SharedFile, basin: str, column: str
    ) -> Iterator[tuple[str, int, Sample]]:
        flows = self.thresholds.loc[self.thresholds["basin"] == basin, "flow"]
        threshold, leads = min(flows, default=None), self.times.leads
        # One record for all runs, as each has its own training period.
        past = self.times.first.series(basin, ["flow"])["flow"].to_numpy()
        for lead, sample in zip(leads, file.samples(basin, column, leads), strict=True):
            bands = ratio_quantiles(past[:-lead], past[lead:], sample.reference, sample.quantiles)
            yield "test", lead, replace(sample, reference_quantiles=bands, threshold=threshold)


def on_shared_times(runs: list[Run]) -> list[Run]:
    """The runs as they may be compared. Only imported forecasts set their own times."""
    if len(runs) == 1 or not any(run.imports_forecasts for run in runs):
        return runs
    times = SharedTimes(runs)
    return [SharedRun(run.path, times) for run in runs]


def forecast_file(run: Run) -> ForecastFile:
    return SharedFile(run) if isinstance(run, SharedRun) else ForecastFile(run.path)
