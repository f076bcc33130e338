"""Rank the forecasts of a comparison, and choose those that the figures show."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from hydrocast.analysis.comparison import Comparison, Entrant
from hydrocast.analysis.paired import Errors, Skill
from hydrocast.report.packing import Data, pack, spread
from hydrocast.report.wording import band_name, lead_names

MOST_MODELS = 12
MOST_LEADS = 6


@dataclass(frozen=True)
class Standings:
    """Entrants are known by their place in the comparison, where the reference is 0."""

    comparison: Comparison

    @cached_property
    def errors(self) -> Errors:
        return Errors.of(self.comparison)

    @cached_property
    def skills(self) -> list[Skill]:
        return [self.errors.skill(own) for own in range(len(self.comparison.entrants))]

    def ranking(self, measure: int = 0) -> list[int]:
        """The models by their skill on all flows, averaged over leads, and then by their error."""

        def shortfall(own: int) -> tuple[float, float]:
            skill = np.nan_to_num(self.skills[own].value[measure, :, 0], nan=0)
            return -skill.mean(), self.errors.sums[own, measure, :, 0].sum()

        return sorted(range(1, len(self.skills)), key=shortfall)

    @cached_property
    def shown(self) -> list[int]:
        return [0, *self.ranking()[:MOST_MODELS]]

    @property
    def entrants(self) -> list[Entrant]:
        return [self.comparison.entrants[own] for own in self.shown]

    @property
    def runs(self) -> list[str]:
        return list(dict.fromkeys(e.run for e in self.entrants if e.column != "reference"))

    @property
    def leads(self) -> list[int]:
        return spread(self.comparison.leads, MOST_LEADS)

    def sample_of_basins(self, basins: list[str], count: float) -> list[str]:
        """If not all fit, evenly from where the best model does worst to where it does best."""
        skill = self.errors.by_basin(self.shown[:2][-1])[0, 0, 0]
        by_name = dict(zip(self.comparison.basins, np.nan_to_num(skill), strict=True))
        return sorted(spread(sorted(basins, key=by_name.__getitem__), count))

    def data(self) -> Data:
        entrants, names = self.comparison.entrants, lead_names(self.comparison)
        leads = np.searchsorted(self.comparison.leads, self.leads)
        order = [0, *self.ranking()]
        skills = np.moveaxis(np.array(self.skills)[order], 1, -1)
        pairs = np.zeros((len(self.shown), len(self.shown), *skills.shape[1:3], 3))
        for i, j in zip(*np.nonzero(~np.eye(len(self.shown), dtype=bool)), strict=True):
            skill = self.errors.skill(self.shown[i], self.shown[j], slice(1))
            pairs[i, j] = np.stack(skill[:3], axis=-1)[:, :, 0]
        return {
            "entrants": [entrants[own]._asdict() for own in order],
            "shown": len(self.shown),
            "leads": [names[lead] for lead in leads],
            "everyLead": names,
            "bands": list(map(band_name, self.errors.bands)),
            "skill": pack(skills[:, :, leads]),  # by entrant, measure, lead, band and statistic
            "skillByLead": pack(skills[: len(self.shown), :, :, 0, :3]),
            "pairs": pack(pairs[:, :, :, leads]),
        }
