"""The verdict: which model is best, whether it beats the reference, and where it does not."""

from itertools import groupby

import numpy as np

from hydrocast.report.packing import spread
from hydrocast.report.standings import Standings
from hydrocast.report.wording import at_leads, band_phrase, between, difference, lead_names

MAE, MSE = 0, 1

MOST_LEADS = 0.8
WIDEST = 20  # the ratio of an interval's two errors, past which it says nothing
CLEARLY_MORE = 1.1  # times an error


class Verdict:
    """A model beats another only where the whole 95% interval of its skill is above zero."""

    def __init__(self, standings: Standings) -> None:
        self.standings = standings
        self._ranking, ranked = standings.ranking(), standings.comparison.ranked
        best = self._ranking[0] if self._ranking else 0
        self._reference = ranked[0].name
        self._best = standings.skills[best]
        self._weak = ~(self._best.low[MAE, :, 1:] > 0)
        self._runner_up = next(
            (i for i in self._ranking if ranked[i].is_rival_of(ranked[best])), None
        )

    @property
    def headline(self) -> str:
        if not self._ranking:
            return f"Only {self._reference} was run, so there is nothing to rank."
        if self.standings.comparison.is_too_short:
            return "No verdict: the test has too few forecasts to judge a model by."
        name, reference = self._name(self._ranking[0]), self._reference
        value, low = self._best.value[MAE, :, 0], self._best.low[MAE, :, 0]
        if np.isnan(value).all():
            return f"Skill is undefined here, as {reference} makes no error."
        if (low > 0).mean() > MOST_LEADS:
            link, claim = "and", f"beats {reference}{self._at(low > 0)}"
        elif (low > 0).any():
            link, claim = "but", f"beats {reference} only{self._at(low > 0)}"
        elif np.nanmean(value) <= 0:
            return self._none_beats_reference()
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
        if self.standings.comparison.is_too_short:
            return "mixed"
        if not self._ranking or not (self._best.value[MAE, :, 0] > 0).any():
            return "poor"
        is_good = (self._best.low[MAE, :, 0] > 0).all() and not (self._best.high[MAE] < 0).any()
        return "good" if is_good else "mixed"

    @property
    def points(self) -> list[tuple[str, str]]:
        """The findings under the headline, each as its topic and its text."""
        if not self._ranking:
            return [
                ("Next", "Its scores are below. Add a model to the run to see if it does better.")
            ]
        if self.standings.comparison.is_too_short:
            return [("Next", "Choose a longer test, or one with fewer gaps, with split.test.")]
        if np.isnan(self._best.value[MAE, :, 0]).all():
            return []
        points = {
            "Typical error": f"{self._margin(self._ranking[0], MAE)}{self._wins()}",
            "Weak spots" if self._weak.any() else "By flow": self._bands(),
            "Against the next best": self._against_runner_up(),
            "If floods matter most": self._squared(),
            "If low flows matter most": self._low_flows(),
        }
        return [(topic, text) for topic, text in points.items() if text]

    def _none_beats_reference(self) -> str:
        name, reference = self._name(self._ranking[0]), self._reference
        if self._runner_up is None and (self._best.high[MAE, :, 0] < 0).all():
            best, worst = np.sort(1 - self._best.value[MAE, :, 0])[[0, -1]]
            times = " to ".join(dict.fromkeys(f"{ratio:,.1f}" for ratio in (best, worst)))
            size = f", with {times} times its error" if best > CLEARLY_MORE else ""
            text = f"{name} loses to {reference}{size}."
        elif self._runner_up is None:
            text = f"{name} does not beat {reference} overall."
        else:
            text = f"No model beats {reference} overall, and {name} comes closest."
        winner = self.standings.ranking(MSE)[0]
        if (self.standings.skills[winner].low[MSE, :, 0] > 0).all():
            who = "it" if winner == self._ranking[0] else self._name(winner)
            text = f"{text[:-1]}, though {who} does win on squared error."
        return text

    def _margin(self, forecast: int, measure: int) -> str:
        skill = self.standings.skills[forecast]
        parts: list[str] = []
        defined = np.flatnonzero(np.isfinite(skill.value[measure, :, 0])).tolist()
        for lead in spread(defined, 2):
            value, low, high = (part[measure, lead, 0] for part in skill[:3])
            label = "" if parts else "95% interval: "
            interval = f" ({label}{between(low, high)})" if np.isfinite(low + high) else ""
            interval = " (very uncertain)" if 1 - low > WIDEST * (1 - high) else interval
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
        places, edges = [], self.standings.edges
        by_band = cells.T[1:].tolist()
        for leads, joined in groupby(range(len(by_band)), key=by_band.__getitem__):
            bands = list(joined)
            if any(leads):
                when = self._at(np.array(leads)) if by_lead else ""
                places.append(f"in {band_phrase(edges[bands[0]], edges[bands[-1] + 1])}{when}")
        return ", and ".join(places)

    def _against_runner_up(self) -> str:
        if self._runner_up is None:
            return ""
        best, other = self._name(self._ranking[0]), self._name(self._runner_up)
        skill = self.standings.errors.skill(self._ranking[0], self._runner_up, slice(1))
        ahead, behind = skill.low[MAE, :, 0] > 0, skill.high[MAE, :, 0] < 0
        is_clear = ahead | behind
        if not is_clear.any():
            return f"The difference between {best} and {other} could be chance."
        sides = {"ahead of": ahead, "behind": behind}
        parts = [f"clearly {side} {other}{self._at(at)}" for side, at in sides.items() if at.any()]
        rest = "" if is_clear.all() else " At the other leads the difference could be chance."
        paired = "Basin by basin, " * (len(self.standings.comparison.basins) > 1)
        return f"{paired}{best} is {', and '.join(parts)}.{rest}"

    def _low_flows(self) -> str:
        edges, skills = self.standings.edges, self.standings.skills
        if self._runner_up is None or len(edges) < 3 or edges[0] != 0:
            return ""
        values = {i: skills[i].value[MAE, :, 1].mean() for i in self._ranking}
        winner = max(values, key=lambda i: np.nan_to_num(values[i], nan=-np.inf))
        if np.isnan(values[winner]):
            return ""
        where, name = f"In {band_phrase(0, edges[1])}", self._name(winner)
        if values[winner] < 0:
            return f"{where}, no model beats {self._reference}, and {name} comes closest."
        return f"{where}, {name} has the least error."

    def _squared(self) -> str:
        winner = self.standings.ranking(MSE)[0]
        still = "still " if winner == self._ranking[0] else ""
        opening = (
            f"By squared error, which weighs floods most, {self._name(winner)} {still}comes first. "
        )
        return (opening if len(self._ranking) > 1 else "") + self._margin(winner, MSE)

    def _name(self, forecast: int) -> str:
        return self.standings.comparison.ranked[forecast].name

    def _only(self, lead: int) -> np.ndarray:
        return np.arange(len(self.standings.comparison.leads)) == lead

    def _at(self, leads: np.ndarray) -> str:
        comparison = self.standings.comparison
        return "" if comparison.is_free_run else at_leads(lead_names(comparison), leads)
