"""Each forecast's skill against another on the same steps, with its confidence interval.

The errors are taken from the forecasts themselves, so they do not depend on the metrics of a run.
"""

from typing import NamedTuple

import numpy as np
import pandas as pd

from hydrocast.analysis.basin_file import BasinFile
from hydrocast.analysis.comparison import Comparison
from hydrocast.analysis.intervals import (
    FEWEST_BASINS,
    FEWEST_BLOCKS,
    median_interval,
    ratio,
    ratio_interval,
)
from hydrocast.base.errors import unknown
from hydrocast.data.variables import Floats, Positions
from hydrocast.evaluation.scoring import band_names, flow_bands

MEASURES = ("mae", "mse")
MOST_BLOCKS = 20
# A block should outlast a flood or a dry spell, whose errors go together.
BLOCK, SHORTEST_BLOCK = np.timedelta64(30, "D"), np.timedelta64(14, "D")


class Skill(NamedTuple):
    """Each array is by measure, lead and band."""

    value: Floats
    low: Floats
    high: Floats
    wins: np.ndarray  # the basins where the skill is above zero
    basins: np.ndarray  # those where it is defined


class Errors:
    """The summed test errors of a comparison's forecasts, each known by its place in `ranked`.

    A forecast's errors are the mean of its seeds' errors.
    """

    def __init__(self, comparison: Comparison) -> None:
        self.comparison = comparison
        self.bands = ["all", *band_names(comparison.first.config["bands"])]
        self.over_basins = len(comparison.basins) >= FEWEST_BASINS  # or else intervals over time
        blocks = 1 if self.over_basins else _blocks(comparison)
        sums = [_sums(comparison, basin, len(self.bands), blocks) for basin in comparison.basins]
        self._by_seed = [np.stack(basins, axis=-2) for basins in zip(*sums, strict=True)]
        # By forecast, measure, lead, band, basin and block.
        self.sums = np.array([seeds.mean(axis=0) for seeds in self._by_seed])

    def by_basin(self, forecast: int, against: int = 0) -> Floats:
        return 1 - ratio(self.sums[forecast].sum(-1), self.sums[against].sum(-1))

    def skill(self, forecast: int, against: int = 0, bands: slice = slice(None)) -> Skill:
        skills = self.by_basin(forecast, against)[:, :, bands]
        counts = (skills > 0).sum(-1), np.isfinite(skills).sum(-1)
        errors, others = self.sums[forecast][:, :, bands], self.sums[against][:, :, bands]
        return Skill(*self._interval(errors, others), *counts)

    def seed_range(self, forecast: int, against: int = 0) -> Floats:
        """The least and the most skill of any seed, by measure, lead and band."""
        skills = [self._interval(seed, self.sums[against])[0] for seed in self._by_seed[forecast]]
        return np.array([np.min(skills, axis=0), np.max(skills, axis=0)])

    def _interval(self, errors: Floats, others: Floats) -> tuple[Floats, Floats, Floats]:
        if self.over_basins:
            return median_interval(1 - ratio(errors.sum(-1), others.sum(-1)))
        value, low, high = ratio_interval(errors, others)
        return 1 - value, 1 - high, 1 - low

    def table(self, against: str | None = None) -> pd.DataFrame:
        ranked = self.comparison.ranked
        names = [forecast.name for forecast in ranked]
        known = {f.run: i for i, f in enumerate(ranked) if f.column == "predicted"}
        known |= {name: i for i, name in enumerate(names)}
        if against is not None and against not in known:
            raise unknown("model", against, names)
        other = known[against] if against else 0
        cells = {"measure": MEASURES, "lead": self.comparison.leads, "band": self.bands}
        index = pd.MultiIndex.from_product([names, *cells.values()], names=["model", *cells])
        skills = np.array([self.skill(i, other) for i in range(len(names))])
        columns = ["skill", "low", "high", "wins", "basins"]
        table = pd.DataFrame(np.moveaxis(skills, 1, -1).reshape(len(index), -1), index, columns)
        if max(counts := list(map(len, self._by_seed))) > 1:
            ranges = np.stack([self.seed_range(i, other) for i in range(len(names))], axis=1)
            table["seeds"] = np.repeat(counts, len(index) // len(names))
            table["worst_seed"], table["best_seed"] = ranges.reshape(2, -1)
        table = table.drop(names[other], level=0).astype({"wins": int, "basins": int}).reset_index()
        table.insert(1, "against", names[other])
        return table.assign(upper_bound=self.comparison.first.saw_weather_ahead)


def _blocks(comparison: Comparison) -> int:
    tested = comparison.tested
    steps = (tested["count"] - 1) * tested["rhythm"] + comparison.leads[-1]  # gaps hold no evidence
    span = np.timedelta64(int((steps * comparison.places["step_seconds"]).min()), "s")
    fewest = np.clip(span // SHORTEST_BLOCK, 1, FEWEST_BLOCKS)
    return int(np.clip(span // BLOCK, fewest, MOST_BLOCKS))


def _sums(comparison: Comparison, basin: str, bands: int, blocks: int) -> list[Floats]:
    """For each forecast, its errors by seed, measure, lead, band and block."""
    ranked, leads = comparison.ranked, len(comparison.leads)
    files = comparison.seed_files
    shared = files[ranked[0].run][0].read(basin, ["valid_time", "observed", "reference"])
    observed, times = shared["observed"], shared["valid_time"]
    if comparison.against_test_mean:
        shared["reference"] = np.full(len(observed), np.nanmean(observed))

    scored = np.unique(times[~np.isnan(observed)])  # so that no block falls in a gap
    block = blocks * scored.searchsorted(times) // max(len(scored), 1)
    rows, cells = _cells(comparison, observed, shared["reference"], bands)
    cells = cells * blocks + block[rows]

    def of_seed(file: BasinFile, column: str) -> list[np.ndarray]:
        flow = shared[column] if column in shared else file.read(basin, [column])[column]
        error = np.abs(flow - observed)[rows]
        return [np.bincount(cells, sizes, leads * bands * blocks) for sizes in (error, error**2)]

    shape = -1, len(MEASURES), leads, bands, blocks
    return [
        np.reshape([of_seed(file, column) for file in files[run]], shape)
        for _, run, column in ranked
    ]


def _cells(
    comparison: Comparison, observed: Floats, reference: Floats, bands: int
) -> tuple[Positions, Positions]:
    """The scored rows, once for `all` and once for their band, each with its lead and band."""
    config, leads = comparison.first.config, len(comparison.leads)
    flow = reference if config["band_by"] == "issue" else observed
    parts = []
    for lead in range(leads):  # each issue time has a row for every lead
        rows = np.arange(lead, len(observed), leads)
        rows = rows[~np.isnan(observed[rows])]
        parts += [rows, *(rows[steps] for _, steps in flow_bands(flow[rows], config["bands"]))]
    return np.concatenate(parts), np.repeat(np.arange(leads * bands), list(map(len, parts)))
