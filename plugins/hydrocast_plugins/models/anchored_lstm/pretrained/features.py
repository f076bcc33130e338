"""What the pretrained network sees of each day. Nothing looks further back than `MEMORY`."""

import numpy as np
from numpy.typing import NDArray

from hydrocast import Floats
from hydrocast_plugins.models.anchored_lstm.features import DRY
from hydrocast_plugins.models.anchored_lstm.pretrained.daily import Daily
from hydrocast_plugins.models.anchored_lstm.pretrained.profile import Profile
from hydrocast_plugins.toolkit.running import before, liquid, lowest, means, store

MEMORY = 250  # days
SPANS = (3, 7, 14, 30, 60, 120, 240)
# Snow stores, as the °C above which each melts, and its mm of melt for each degree and day.
SNOW_BANDS = ((0, 4), (3, 2.5))


def features(daily: Daily, profile: Profile) -> NDArray[np.float32]:
    """A row for each day, unscaled."""
    (precip, temp), norms = daily.weather(), profile.norms
    flow = daily.flow / norms.flow
    level = np.log(flow + DRY)
    columns = [
        np.sqrt(np.arange(1, len(flow) + 1).clip(max=max(SPANS))),  # how much of the past is known
        *means(daily.is_filled, (3, 14)),
        *_of_flow(flow, level, norms.change),
        *_of_season(level, temp, profile, daily.days),
        *_of_rain(precip / norms.precip, flow),
        *_of_temp(temp),
        *_of_stores(precip, temp, norms.precip),
    ]
    tables = [
        np.transpose(columns),
        np.broadcast_to(profile.traits, (len(flow), len(profile.traits))),
    ]
    if profile.habits:
        sun = daily.sunshine()
        of_sun = np.transpose([sun, before(sun), before(sun, 2), *means(sun, (7,))])
        tables += [profile.habits(daily, norms), of_sun]
    return np.concatenate(tables, axis=1, dtype=np.float32)


def _root(values: Floats) -> Floats:
    """A running mean of zeros may be off by rounding, which the root would magnify."""
    return np.sqrt(values + 1e-3)


def _of_flow(flow: Floats, level: Floats, usual_change: float) -> list[Floats]:
    step, rise = level - before(level), flow - before(flow)
    change = step / usual_change
    fine = np.arcsinh(5 * change)  # a recession's small steps matter as much as a flood's
    above = [level - lowest(level, days) for days in (5, 15, 60, 240)]
    below = [-lowest(-level, days) - level for days in (3, 8, 30)]
    return [
        *(level, np.sqrt(flow), flow == 0, step == 0, np.arcsinh(rise), np.arcsinh(before(rise))),
        *(change, before(change), step, before(step), np.sqrt(change.clip(min=0))),
        *(before(fine, lag) for lag in range(7)),
        np.arcsinh(rise / (np.abs(before(rise)) + 0.01 * (flow + DRY))),
        *(np.arcsinh((level - mean) / usual_change) for mean in means(level, SPANS)),
        *(np.log(distance / usual_change + 0.2) for distance in above + below),
        *(np.log(mean + 0.05) for mean in means(np.abs(change), (4, 14, 45))),
        *(np.arcsinh(5 * mean) for mean in means(change.clip(max=0), (8, 30))),
        *means(step == 0, (7, 30)),
        *means(step > 0, (7, 30)),
        *means(fine * before(fine) < 0, (10,)),  # a noisy gauge keeps turning
    ]


def _of_season(level: Floats, temp: Floats, profile: Profile, days: Floats) -> list[Floats]:
    usual = profile.usual(np.arange(days[0], days[-1] + 21))
    (flow, rises, rain, warmth), (later_flow, _, _, later_warmth) = usual[:, :-20], usual[:, 20:]
    return [flow - level, later_flow - flow, rises, rain, warmth - temp, later_warmth - warmth]


def _of_rain(precip: Floats, flow: Floats) -> list[Floats]:
    root, spans = np.sqrt(precip), (7, 30, 120)
    stored = zip(means(precip, spans), means(flow, spans), strict=True)
    # Rain counts for more against a low flow, and runs off more from a wet basin.
    effects = np.log1p(0.2 * precip / (flow + 0.1)), np.log1p(0.2 * precip * np.sqrt(flow))
    return [
        *(precip, before(precip), *(before(root, lag) for lag in range(5))),
        *map(_root, means(precip, SPANS)),
        *(np.log((came + 0.05) / (went + 0.05)) for came, went in stored),
        *effects,
        before(effects[0]),
    ]


def _of_temp(temp: Floats) -> list[Floats]:
    warming, side = temp - before(temp), np.tanh(temp / 2)
    return [
        *(temp, warming, before(warming), temp.clip(min=0), side, before(side)),
        *(temp - mean for mean in means(temp, (4, 14, 60))),
        *means(temp.clip(max=0), (8, 45)),
    ]


def _of_stores(precip: Floats, temp: Floats, usual_precip: float) -> list[Floats]:
    """Rough stores of snow and of the soil's thirst, in days of usual precipitation."""
    columns = []
    for threshold, rate in SNOW_BANDS:
        snow = precip - liquid(precip, temp - threshold)
        pack = store(snow - rate * (temp - threshold).clip(min=0), 240)
        water = (precip - pack + before(pack)).clip(min=0) / usual_precip
        columns += [np.log1p(pack / usual_precip), _root(water), _root(before(water))]
    demand = 0.2 * (temp + 2).clip(min=0)
    thirst = (store(demand - precip, days) for days in (20, 120))
    return [*columns, *(np.log1p(lack / 10) for lack in thirst)]
