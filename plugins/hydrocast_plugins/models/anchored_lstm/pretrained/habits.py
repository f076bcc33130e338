"""A river's habits: regressions on its own record, whose answers the network takes as inputs.

They tell it how this river recedes at each level and season, and how it answers rain and warmth.
"""

from dataclasses import dataclass
from typing import NamedTuple, Self

import numpy as np

from hydrocast import Floats
from hydrocast_plugins.models.anchored_lstm.features import DRY, Norms
from hydrocast_plugins.models.anchored_lstm.pretrained.daily import YEAR, Daily, correlation
from hydrocast_plugins.toolkit.running import before, liquid, lowest, means

LEADS = (1, 3)
TIMING_SPANS = (15, 50, 180)  # in days
DOUBT = 30  # in days; it draws the regressions of a short record towards none


class Terms(NamedTuple):
    """What the regressions read on each day. Every term is of about unit size."""

    flow: Floats  # (days, terms): the flow's level and changes, and the season
    weather: Floats  # (days, terms)
    wetness: Floats  # (days, terms): what the answer to rain and warmth depends on
    level: Floats  # the log of the flow, in usual changes
    rain: Floats
    warming: Floats


@dataclass(frozen=True)
class Habits:
    changes: Floats  # (terms, 4): to the coming change at each lead, and to its size
    answers: Floats  # (terms of wetness, 6): to the rain of four days and the warming of two
    sun_and_rain: Floats  # how the sunshine goes with the rain of the days around it
    timing: Floats  # how the flow's rises go with the rain of the days around them

    @classmethod
    def of(cls, known: Daily, norms: Norms) -> Self:
        terms, root = _terms(known, norms), np.sqrt(known.weather()[0])
        days = np.arange(1, len(known.days) - LEADS[-1])
        days = days[~known.is_filled[days[:, None] + (0, *LEADS)].any(axis=1)]
        coming = terms.level[days[:, None] + LEADS] - terms.level[days, None]
        coming /= (np.array(LEADS) + 1) / 2
        targets = np.hstack([np.arcsinh(5 * coming) / 2, np.log1p(np.abs(coming))])
        changes = _ridge(np.hstack([terms.flow, terms.weather])[days], targets)

        drivers = [terms.rain[days + ahead] for ahead in (2, 1, 0, -1)]
        drivers += [terms.warming[days + ahead] for ahead in (1, 0)]
        products = [terms.wetness[days] * driver[:, None] for driver in drivers]
        found = _ridge(np.hstack([terms.flow[days], *products]), np.arcsinh(coming[:, 0]))
        answers = found[terms.flow.shape[1] :].reshape(len(drivers), -1).T

        sun = known.sunshine()
        links = [correlation(sun, np.roll(root, lag)) for lag in (-1, 0, 1)]
        timing = np.array([correlation(*pair) for pair in _rises_and_rain(terms)])
        return cls(changes, answers, np.array([known.sun is not None, *links]), timing)

    def __call__(self, daily: Daily, norms: Norms) -> Floats:
        """What the regressions expect after each day, and what they found, as (days, inputs)."""
        terms = _terms(daily, norms)
        expected = np.hstack([terms.flow, terms.weather]) @ self.changes
        facts = np.concatenate([self.answers[0], self.sun_and_rain, self.timing])
        # A source may come to date its rain otherwise, which shows in how the flow has followed it.
        drift = []
        for (rises, rain), usual in zip(_rises_and_rain(terms), self.timing, strict=True):
            products = (means(v, TIMING_SPANS) for v in (rises * rain, rises**2, rain**2))
            for both, first, second in zip(*products, strict=True):
                size = np.sqrt(first * second + 1e-4)
                drift.append((both - usual * size) / (size + 0.1))
        answers, same = terms.wetness @ self.answers, np.tile(facts, (len(expected), 1))
        return np.hstack([expected, answers, same, np.transpose(drift)])


def _rises_and_rain(terms: Terms) -> list[tuple[Floats, Floats]]:
    """How a rise of the flow starts, beside how the rain starts a day later, then, and earlier."""
    rise = np.log1p((terms.level - before(terms.level)).clip(min=0))
    rise, rain = rise - before(rise), terms.rain - before(terms.rain)
    return [(before(rise), rain), (rise, rain), (rise, before(rain))]


def _ridge(terms: Floats, targets: Floats) -> Floats:
    products = terms.T @ terms + DOUBT * np.eye(terms.shape[1])
    return np.asarray(np.linalg.solve(products, terms.T @ targets), float)


def _terms(daily: Daily, norms: Norms) -> Terms:
    (precip, temp), sun = daily.weather(), daily.sunshine() / 2
    log = np.log(daily.flow / norms.flow + DRY)
    level, height = log / norms.change, 2 * np.tanh(log / 3)
    change = level - before(level)
    fine = np.arcsinh(5 * change) / 2
    lately, this_month = (np.log1p(level - lowest(level, days)) for days in (5, 30))
    angle, one = 2 * np.pi / YEAR * daily.days, np.ones(len(log))
    sin, cos = np.sin(angle), np.cos(angle)
    of_flow = [
        *(one, height, height**2, height**3 / 2, fine, before(fine), np.log1p(change.clip(min=0))),
        *(fine * height, lately, this_month, this_month * height),
        *(sin, cos, sin * height, cos * height, sin**2 - cos**2, sin * cos),
    ]
    rain = (precip if daily.temp is None else liquid(precip, temp)) / norms.precip
    root, warmth = np.sqrt(rain), temp.clip(min=0) / 3
    warming = warmth - before(warmth)
    of_weather = [
        *(root, before(root), root * height, root * sin, root * cos),
        *(warming, warmth - means(warmth, (7,))[0]),
        *(sun, before(sun), sun * root, sun * sin, sun * cos),
    ]
    of_wetness = [one, height, sin, cos, this_month - 1]
    flow, weather, wetness = map(np.transpose, (of_flow, of_weather, of_wetness))
    return Terms(flow, weather, wetness, level, np.log1p(rain / 3), warming)
