"""Rank the forecasts of a comparison, and choose those that the figures show."""

from itertools import pairwise

import numpy as np

from hydrocast.analysis.comparison import Comparison
from hydrocast.analysis.paired import Errors
from hydrocast.report.packing import Data, pack, spread
from hydrocast.report.wording import band_name, lead_names

MOST_MODELS = 12
MOST_LEADS = 6


class Standings:
    """A forecast is known by its place in `Comparison.ranked`, where the reference is 0."""

    def __init__(self, comparison: Comparison) -> None:
        self.comparison = comparison
        self.errors = Errors(comparison)
        self.skills = [self.errors.skill(i) for i in range(len(comparison.ranked))]
        self.edges: list[float] = comparison.first.config["bands"]  # fractions of non-exceedance
        # What the figures have room for.
        self.shown = [0, *self.ranking()[:MOST_MODELS]]
        self.ranked = [comparison.ranked[i] for i in self.shown]
        self.runs = list(dict.fromkeys(f.run for f in self.ranked if f.column != "reference"))
        self.leads = spread(comparison.leads, MOST_LEADS)

    def ranking(self, measure: int = 0) -> list[int]:
        """The models by their skill on all flows, averaged over leads, and then by their error."""

        def shortfall(forecast: int) -> tuple[float, float]:
            skill = np.nan_to_num(self.skills[forecast].value[measure, :, 0], nan=0)
            return -skill.mean(), self.errors.sums[forecast, measure, :, 0].sum()

        return sorted(range(1, len(self.skills)), key=shortfall)

    def sample_of_basins(self, basins: list[str], count: float) -> list[str]:
        """At most `count` basins, spread evenly from the best model's worst to its best."""
        skill = self.errors.by_basin(self.shown[:2][-1])[0, 0, 0]
        by_name = dict(zip(self.comparison.basins, np.nan_to_num(skill), strict=True))
        return sorted(spread(sorted(basins, key=by_name.__getitem__), count))

    def data(self) -> Data:
        ranked, names = self.comparison.ranked, lead_names(self.comparison)
        leads = np.searchsorted(self.comparison.leads, self.leads)
        order = [0, *self.ranking()]
        skills = np.moveaxis(np.array(self.skills)[order], 1, -1)
        seed_range = np.array([self.errors.seed_range(i) for i in order])
        pairs = np.zeros((len(self.shown), len(self.shown), *skills.shape[1:3], 3))
        for i, j in zip(*np.nonzero(~np.eye(len(self.shown), dtype=bool)), strict=True):
            skill = self.errors.skill(self.shown[i], self.shown[j], slice(1))
            pairs[i, j] = np.stack(skill[:3], axis=-1)[:, :, 0]
        return {
            "ranked": [ranked[i]._asdict() for i in order],
            "shown": len(self.shown),
            "leads": [names[lead] for lead in leads],
            "everyLead": names,
            "bands": ["all flows", *(band_name(low, high) for low, high in pairwise(self.edges))],
            "skill": pack(skills[:, :, leads]),  # by forecast, measure, lead, band and statistic
            "skillByLead": pack(skills[: len(self.shown), :, :, 0, :3]),
            "seeds": [self.comparison.seed_count(ranked[i]) for i in order],
            "seedRange": pack(seed_range[:, :, 0, leads, 0].swapaxes(1, 2)),  # of the MAE skill
            "pairs": pack(pairs[:, :, :, leads]),
        }
