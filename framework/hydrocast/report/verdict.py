"""The verdict: which model is best, whether it beats the reference, and where it does not."""

from dataclasses import dataclass
from functools import cached_property
from itertools import groupby

import numpy as np

from hydrocast.analysis.paired import Skill
from hydrocast.report.packing import spread
from hydrocast.report.standings import Standings
from hydrocast.report.wording import at_leads, band_phrase, between, difference, lead_names

MAE, MSE = 0, 1


@dataclass(frozen=True)
class Verdict:
    """A model beats another only where the whole 95% interval of its skill is above zero."""

    standings: Standings

    @property
    def headline(self) -> str:
        if not self._ranking:
            return f"Only {self._reference} was run, so there is nothing to rank."
        name, reference = self._name(self._ranking[0]), self._reference
        value, low = self._best.value[MAE, :, 0], self._best.low[MAE, :, 0]
        if np.isnan(value).all():
            return f"Skill is undefined here, as {reference} makes no error."
        if (low > 0).all():
            link, claim = "and", f"beats {reference}{self._at(low > 0)}"
        elif (low > 0).any():
            link, claim = "but", f"beats {reference} only{self._at(low > 0)}"
        elif np.nanmean(value) <= 0:
            return self._defeat()
        elif np.isnan(low).all():
            link, claim = "and", f"does better than {reference}, on too few data to be sure"
        else:
            link, claim = "but", f"is not clearly better than {reference}"
        subject = name if self._runner_up is None else f"{name} is the best model, {link} it"
        worse = (self._best.high[MAE] < 0).all(axis=0, keepdims=True)  # at every lead
        if not worse[:, 1:].any():
            return f"{subject} {claim}."
        return f"{subject} {claim}. It loses {self._places(worse, by_lead=False)}."

    @property
    def tone(self) -> str:
        if not self._ranking or not (self._best.value[MAE, :, 0] > 0).any():
            return "poor"
        is_good = (self._best.low[MAE, :, 0] > 0).all() and not (self._best.high[MAE] < 0).any()
        return "good" if is_good else "mixed"

    @property
    def points(self) -> list[tuple[str, str]]:
        """Each with its topic."""
        if not self._ranking:
            return [
                ("Next", "Its scores are below. Add a model to the run to see if it does better.")
            ]
        if np.isnan(self._best.value[MAE, :, 0]).all():
            return []
        points = {
            "Typical error": f"{self._margin(self._ranking[0], MAE)}{self._wins()}",
            "Weak spots" if self._weak.any() else "By flow": self._bands(),
            "Against the next best": self._rival(),
            "If floods matter most": self._squared(),
            "If low flows matter most": self._low_flows(),
        }
        return [(topic, text) for topic, text in points.items() if text]

    def _defeat(self) -> str:
        name, reference = self._name(self._ranking[0]), self._reference
        if self._runner_up is None:
            text = f"{name} does not beat {reference} overall."
        else:
            text = f"No model beats {reference} overall, and {name} comes closest."
        own = self.standings.ranking(MSE)[0]
        if (self.standings.skills[own].low[MSE, :, 0] > 0).all():
            who = "it" if own == self._ranking[0] else self._name(own)
            text = f"{text[:-1]}, though {who} does win on squared error."
        return text

    def _margin(self, own: int, measure: int) -> str:
        skill = self.standings.skills[own]
        parts: list[str] = []
        defined = np.flatnonzero(np.isfinite(skill.value[measure, :, 0])).tolist()
        for lead in spread(defined, 2):
            value, low, high = (part[measure, lead, 0] for part in skill[:3])
            label = "" if parts else "95% interval: "
            interval = f" ({label}{between(low, high)})" if np.isfinite(low + high) else ""
            parts.append(f"{difference(value)}{self._at(self._only(lead))}{interval}")
        error = f"mean {('absolute', 'squared')[measure]} error"
        where = " in the median basin" if len(self.standings.comparison.basins) > 1 else ""
        return f"Against {self._reference}, its {error}{where} is {' and '.join(parts)}."

    def _wins(self) -> str:
        if len(self.standings.comparison.basins) == 1:
            return ""
        wins, basins = self._best.wins[MAE, :, 0], self._best.basins[MAE, :, 0]
        parts = (
            f"{wins[lead]:,} of {basins[lead]:,} basins{self._at(self._only(lead))}"
            for lead in spread(range(len(wins)), 2)
        )
        return f" It is lower in {' and in '.join(parts)}."

    def _bands(self) -> str:
        bands, reference = self.standings.errors.bands, self._reference
        value, low, high = (part[MAE] for part in self._best[:3])
        if len(bands) == 1:
            return ""
        if not self._weak.any():
            return f"It beats {reference} in every flow band{self._at(low[:, 1] > 0)}."
        findings = {
            f"It is worse than {reference}": high < 0,
            "It is no better": ~(high < 0) & (value <= 0),
            "Its gain could be chance": ~(low > 0) & (value > 0),
            f"Skill is undefined, with no steps or no error of {reference},": np.isnan(value),
        }
        return " ".join(
            f"{finding} {self._places(cells)}."
            for finding, cells in findings.items()
            if cells[:, 1:].any()
        )

    def _places(self, cells: np.ndarray, by_lead: bool = True) -> str:
        """The bands and leads of the cells. Neighbouring bands with the same leads are joined."""
        places = []
        bands = zip(self.standings.errors.bands[1:], cells.T[1:].tolist(), strict=True)
        for leads, joined in groupby(bands, key=lambda band: band[1]):
            names = [name for name, _ in joined]
            if any(leads):
                when = self._at(np.array(leads)) if by_lead else ""
                places.append(f"in {band_phrase(names[0], names[-1])}{when}")
        return ", and ".join(places)

    def _rival(self) -> str:
        if self._runner_up is None:
            return ""
        best, other = self._name(self._ranking[0]), self._name(self._runner_up)
        skill = self.standings.errors.skill(self._ranking[0], self._runner_up, slice(1))
        ahead, behind = skill.low[MAE, :, 0] > 0, skill.high[MAE, :, 0] < 0
        if not (ahead | behind).any():
            return f"The difference between {best} and {other} could be chance."
        sides = {"ahead of": ahead, "behind": behind}
        parts = [
            f"clearly {side} {other}{self._at(own)}" for side, own in sides.items() if own.any()
        ]
        rest = (
            "" if (ahead | behind).all() else " At the other leads the difference could be chance."
        )
        paired = "Basin by basin, " * (len(self.standings.comparison.basins) > 1)
        return f"{paired}{best} is {', and '.join(parts)}.{rest}"

    def _low_flows(self) -> str:
        bands, skills = self.standings.errors.bands, self.standings.skills
        if self._runner_up is None or len(bands) < 3 or not bands[1].startswith("0-"):
            return ""
        values = {own: skills[own].value[MAE, :, 1].mean() for own in self._ranking}
        own = max(values, key=lambda own: np.nan_to_num(values[own], nan=-np.inf))
        if np.isnan(values[own]):
            return ""
        text = f"In {band_phrase(bands[1], bands[1])}, {self._name(own)} has the least error"
        return f"{text}, but {self._reference} has less." if values[own] < 0 else f"{text}."

    def _squared(self) -> str:
        own = self.standings.ranking(MSE)[0]
        still = "still " if own == self._ranking[0] else ""
        opening = (
            f"By squared error, which weighs floods most, {self._name(own)} {still}comes first. "
        )
        return (opening if len(self._ranking) > 1 else "") + self._margin(own, MSE)

    @cached_property
    def _ranking(self) -> list[int]:
        return self.standings.ranking()

    @property
    def _runner_up(self) -> int | None:
        entrants = self.standings.comparison.entrants
        best = entrants[self._ranking[0]].run
        return next((own for own in self._ranking if entrants[own].run != best), None)

    @property
    def _best(self) -> Skill:
        return self.standings.skills[self._ranking[0]]

    @property
    def _weak(self) -> np.ndarray:
        return ~(self._best.low[MAE, :, 1:] > 0)

    @property
    def _reference(self) -> str:
        return self._name(0)

    def _name(self, own: int) -> str:
        return self.standings.comparison.entrants[own].name

    def _only(self, lead: int) -> np.ndarray:
        return np.arange(len(self.standings.comparison.leads)) == lead

    def _at(self, leads: np.ndarray) -> str:
        return at_leads(lead_names(self.standings.comparison), leads)
