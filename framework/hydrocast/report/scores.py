"""The metrics that the runs scored: their spread over basins, and each basin's value."""

from collections import defaultdict
from collections.abc import Iterator

import numpy as np
import pandas as pd

from hydrocast.analysis.intervals import median_interval, quantiles
from hydrocast.data.variables import Floats
from hydrocast.report.packing import Data, pack
from hydrocast.report.standings import Standings
from hydrocast.results.units import metrics_in

PERIODS = ["test", "validation", "train", "all"]


class Scores:
    def __init__(self, standings: Standings) -> None:
        comparison = standings.comparison
        self.metrics: dict[str, Data] = {}
        for name in standings.runs:
            self.metrics |= comparison.runs[name].manifest["metrics"]
        self.metrics = metrics_in(self.metrics, comparison.flow_unit)
        axes: dict[str, pd.Index] = {
            "period": pd.Index(PERIODS),
            "lead": pd.Index(standings.leads),
            "band": pd.Index(standings.errors.bands),
            "metric": pd.Index(list(self.metrics)),
            "basin": pd.Index(comparison.basins),
        }
        self.rows, summaries, by_basin = [], [], []  # a row is a reference or a run
        for name, values in _arrays(standings, axes):
            self.rows.append(name)
            summaries.append(_summary(values))
            by_basin.append(values[0, :, 0].copy())
        self.summary = np.array(summaries)  # by row, period, lead, band, metric and statistic
        self.by_basin = np.array(by_basin)  # on all test flows: by row, lead, metric and basin

    def data(self) -> Data:
        has_value = np.isfinite(self.summary[..., 0])
        defined = {name: bool(has_value[..., i].any()) for i, name in enumerate(self.metrics)}
        return {
            "rows": self.rows,
            "metrics": [{"name": n, **m, "defined": defined[n]} for n, m in self.metrics.items()],
            "periods": has_value.any(axis=(0, 2, 3, 4)).tolist(),
            "summary": pack(self.summary),
        }


def _arrays(standings: Standings, axes: dict[str, pd.Index]) -> Iterator[tuple[str, Floats]]:
    """Each reference's and model's scores along the axes, as the mean over its seeds."""
    runs = {name: standings.comparison.runs[name] for name in standings.runs}
    shape = [len(axis) for axis in axes.values()]

    references: dict[str, Floats] = defaultdict(lambda: np.full(shape, np.nan))
    with_most_metrics = max(runs.values(), key=lambda run: len(run.manifest["metrics"]))
    for source in dict.fromkeys([*standings.comparison.correcting, with_most_metrics]):
        for part in source.score_parts(of_references=True):
            for reference, table in part.groupby("reference"):
                _fill(references[str(reference)], table, axes)
    if references and standings.ranked[0].column == "predicted":
        del runs[standings.ranked[0].run]  # its scores repeat the reference's
    for name in sorted(references):
        yield name, references.pop(name)

    for name in runs:
        seeds, total = standings.comparison.seeds[name], np.zeros(shape)
        for seed in seeds:
            values = np.full(shape, np.nan)
            for part in seed.score_parts():
                _fill(values, part, axes)
            total += values
        yield name, total / len(seeds)


def _fill(values: Floats, table: pd.DataFrame, axes: dict[str, pd.Index]) -> None:
    """Write the table's scores into their places, leaving out those that are not on the axes."""
    places = np.array([axis.get_indexer(pd.Index(table[key])) for key, axis in axes.items()])
    wanted = (places >= 0).all(axis=0)
    values[tuple(places[:, wanted])] = table["value"].to_numpy()[wanted]


def _summary(values: Floats) -> Floats:
    """The median, and over several basins its interval, four more quantiles and their count."""
    if values.shape[-1] == 1:
        return values
    others = quantiles(values, [0.05, 0.25, 0.75, 0.95])
    return np.stack([*median_interval(values), *others, np.isfinite(values).sum(-1)], axis=-1)
