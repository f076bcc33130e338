"""What a river's known record says of its character. None of it depends on the flow's unit."""

from dataclasses import astuple, dataclass
from typing import Self

import numpy as np

from hydrocast import Floats, State
from hydrocast_plugins.models.anchored_lstm.features import DRY, Norms
from hydrocast_plugins.models.anchored_lstm.pretrained.daily import YEAR, Daily, correlation
from hydrocast_plugins.models.anchored_lstm.pretrained.habits import Habits
from hydrocast_plugins.toolkit.running import before, liquid

HABITS = "habits."
HARMONICS = 3
SEASON_DOUBT = 150  # in days; it draws the seasons of a short record towards none
RAIN_LAGS = (-1, 0, 1, 2, 3)  # a rain product's day may start before or after the gauge's


@dataclass(frozen=True)
class Profile:
    norms: Norms
    traits: Floats
    seasons: Floats  # (waves, 4): of the log flow, the rises, the rain and the temperature
    habits: Habits | None  # None in a saved model whose network does not read them

    @classmethod
    def of(cls, known: Daily) -> Self:
        precip, temp = known.weather()
        mean = float(known.flow.mean()) or 1.0
        level = np.log(known.flow / mean + DRY)
        change = level - before(level)
        norms = Norms(mean, max(float(np.abs(change).mean()), 1e-4), float(precip.mean()) or 1.0)
        rain = np.sqrt(precip / norms.precip)
        series = np.array([level, np.sqrt(change.clip(min=0) / norms.change), rain, temp]).T
        traits = [
            *(known.precip is not None, known.temp is not None, np.log(min(len(level), 3650))),
            *_of_flow(known.flow / mean, level, change),
            *_of_rain(precip, rain, known.flow / mean, change / norms.change),
            *_of_temp(precip, temp, change / norms.change),
        ]
        seasons = _seasons(known.days, series)
        return cls(norms, np.array(traits, float), seasons, Habits.of(known, norms))

    @classmethod
    def from_state(cls, state: State) -> Self:
        saved = {n.removeprefix(HABITS): state[n] for n in state if n.startswith(HABITS)}
        habits = Habits(**saved) if saved else None
        return cls(Norms(*state["norms"]), state["traits"], state["seasons"], habits)

    def state(self) -> State:
        norms = np.array(astuple(self.norms))
        habits = {HABITS + name: values for name, values in vars(self.habits).items()}
        return {"norms": norms, "traits": self.traits, "seasons": self.seasons, **habits}

    def usual(self, days: Floats) -> Floats:
        """The four seasonal series on these days, as (4, days)."""
        return (_waves(days) @ self.seasons).T


def _waves(days: Floats) -> Floats:
    angles = 2 * np.pi / YEAR * days[:, None] * np.arange(1, HARMONICS + 1)
    return np.hstack([np.ones((len(days), 1)), np.sin(angles), np.cos(angles)])


def _seasons(days: Floats, series: Floats) -> Floats:
    """A river's own seasons stand in for the calendar, so either hemisphere is served."""
    waves, centre = _waves(days), series.mean(axis=0)
    damping = SEASON_DOUBT * np.diag([1, *np.tile(np.arange(1, HARMONICS + 1) ** 2, 2)]) / 2
    weights = np.linalg.solve(waves.T @ waves + damping, waves.T @ (series - centre))
    weights *= len(days) > 0.9 * YEAR
    weights[0] += centre
    return weights


def _of_flow(flow: Floats, level: Floats, change: Floats) -> list[float]:
    sizes = [np.abs(level - before(level, lead)).mean() for lead in (1, 3, 14)]
    falls = -change[change < 0] if (change < 0).any() else np.zeros(1)
    signs, rise = np.arcsinh(change / (sizes[0] + 1e-4)), flow - before(flow)
    return [
        *np.log(np.add([*sizes, np.abs(rise).mean(), *np.quantile(falls, [0.25, 0.75])], 0.002)),
        *(level.mean(), level.std(), *np.quantile(level, [0.05, 0.5, 0.99])),
        *((change > 0).mean(), (change == 0).mean(), (flow == 0).mean()),
        *(correlation(signs, before(signs, lag)) for lag in (1, 2, 7)),
        correlation(rise, before(rise)),
    ]


def _of_rain(precip: Floats, rain: Floats, flow: Floats, change: Floats) -> list[float]:
    lagged = np.array([np.roll(rain, lag) for lag in RAIN_LAGS]) - rain.mean()
    response = np.linalg.solve(lagged @ lagged.T + 20 * np.eye(len(lagged)), lagged @ change)
    rise = (flow - before(flow)).clip(min=0)
    return [
        *(np.log(precip.mean() + 0.3), (precip > 1).mean(), rain.mean()),
        *(correlation(rain, before(rain, lag)) for lag in (1, 2)),
        *np.arcsinh(response),
        *(correlation(change, values) for values in lagged),
        *(correlation(rise, before(precip, lag)) for lag in (0, 1, 2)),
    ]


def _of_temp(precip: Floats, temp: Floats, change: Floats) -> list[float]:
    warming = temp.clip(min=0) - before(temp, 3).clip(min=0)
    snow_share = 1 - liquid(precip, temp).sum() / (precip.sum() + 1e-9)
    return [temp.mean(), temp.std(), (temp < 0).mean(), correlation(change, warming), snow_share]
