"""Every training day of every river, ready to be drawn in batches."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from typing import Any, NamedTuple, Self

import numpy as np
import torch
from torch import Tensor

from hydrocast import Floats, Record, Task, Training
from hydrocast_plugins.models.anchored_lstm.features import DRY
from hydrocast_plugins.models.anchored_lstm.head import usual_ratios
from hydrocast_plugins.models.anchored_lstm.objective import Constants, RatioObjective, Targets
from hydrocast_plugins.models.anchored_lstm.pretrained.backbone import LONGEST_LEAD
from hydrocast_plugins.models.anchored_lstm.pretrained.daily import Daily
from hydrocast_plugins.models.anchored_lstm.pretrained.features import features
from hydrocast_plugins.models.anchored_lstm.pretrained.profile import Profile
from hydrocast_plugins.models.anchored_lstm.pretraining.rivers import by_rain_product
from hydrocast_plugins.toolkit.neural.parts import Basin, Batch

LEADS = tuple(range(1, LONGEST_LEAD + 1))
STRETCH_DAYS = (700, 3600)
RUN_UP = 30  # days before a stretch's first case
# The shortest and longest record that a stretch's profile comes from, and the share of stretches.
KNOWN_DAYS = {(60, 330): 0.12, (330, 1500): 0.33, (1500, 11000): 0.55}
ABSENT = {
    (): 0.62,
    ("sun",): 0.2,
    ("temp", "sun"): 0.07,
    ("precip",): 0.02,
    ("precip", "temp", "sun"): 0.09,
}
GAPPY_SHARE = 0.1
SHIFTED_SHARE = 0.6  # whose temperature is moved in time
MISDATED_SHARE = 0.2  # in which, for some spells, the weather is dated a day off
MOST_DRAWS = 12  # of one day, for each draw of a quiet one


class Stretch(NamedTuple):
    """Some years of a river, as a user might bring them. Flows are shares of the river's mean."""

    rows: Tensor  # (days, features)
    series: Tensor  # (days, 3): the observed flow, the rain and the temperature; NaN if absent
    draws: Tensor  # (days): how often each is drawn; 0 for one that is no case
    constants: Tensor  # (fields, leads)


@dataclass(frozen=True)
class Corpus:
    rows: Tensor
    series: Tensor
    draws: Tensor
    constants: Tensor  # (stretches, fields, leads)
    stretch: Tensor  # of each day
    cases: Tensor  # each day's position, as many times as it is to be drawn

    @classmethod
    def of(cls, records: Iterable[Record], task: Task, seed: int) -> Self:
        rng = np.random.default_rng(seed)
        found = [stretch for record in records for stretch in _stretches(record, task, rng)]
        rows, series, draws, constants = zip(*found, strict=True)
        stretch = torch.repeat_interleave(torch.tensor(list(map(len, rows))))
        counts = torch.cat(draws)
        cases = torch.repeat_interleave(counts)
        return cls(
            torch.cat(rows), torch.cat(series), counts, torch.stack(constants), stretch, cases
        )

    def ahead(self, cases: Tensor, days: int) -> Tensor:
        """The flow, the rain and the temperature after each case, as (3, days, cases)."""
        steps = cases + torch.arange(1, days + 1)[:, None]
        found = self.series.index_select(0, steps.flatten())
        return found.T.reshape(-1, *steps.shape).contiguous()

    def batch(self, cases: Tensor, flows: Tensor) -> Batch:
        constants = self.constants.index_select(0, self.stretch[cases])
        constants = constants[..., : len(flows)].permute(1, 2, 0).contiguous()
        offset, anchor = (
            Constants(*constants[: len(Constants._fields)]).offset,
            self.series[cases, 0],
        )
        # A day that is drawn more often counts for less, so the loss is that of all days alike.
        weights = ~flows.isnan() / self.draws[cases]
        flows = flows.where(weights > 0, anchor)
        targets = Targets(anchor + offset, flows, ((flows + offset) / (anchor + offset)).log())
        return Batch(torch.stack(targets), weights, constants, cases)


def _stretches(record: Record, task: Task, rng: np.random.Generator) -> Iterator[Stretch]:
    products = by_rain_product(record)
    mean = float(np.nanmean(record.flow))
    observed, whole = record.flow / mean, Daily.of(products[0])
    constants = _constants(products[0], mean, task)
    dailies = [Daily.of(product)._replace(flow=whole.flow / mean) for product in products]
    start = 0
    while start < len(record) - 2 * RUN_UP:
        days = slice(start, start + int(rng.integers(*STRETCH_DAYS)))
        start = days.stop - RUN_UP - LONGEST_LEAD
        names = list(ABSENT)[rng.choice(len(ABSENT), p=list(ABSENT.values()))]
        absent: dict[str, Any] = dict.fromkeys(names)
        daily = _from_another_source(dailies[rng.integers(len(dailies))], rng)._replace(**absent)
        yield _stretch(daily, observed, days, constants, rng)


def _from_another_source(daily: Daily, rng: np.random.Generator) -> Daily:
    """Sources of temperature differ in their bias, and by up to half a day in their timing."""
    temp, shift = daily.weather()[1], rng.uniform(-0.5, 0.5) * (rng.random() < SHIFTED_SHARE)
    return daily._replace(temp=np.interp(daily.days + shift, daily.days, temp) + rng.normal(0, 0.8))


def _constants(record: Record, mean: float, task: Task) -> Floats:
    """The errors of persistence over the whole record, which put all rivers on one scale."""
    record = Record(record.basin, record.data[["flow"]] / mean, record.filled, record.step)
    state = {"norms": np.ones(3), "highest": np.array(np.inf), "usual": np.ones(len(LEADS))}
    basin, everything = Basin(record, task, LEADS, state, record.flow), slice(0, len(record))
    training = Training(task, everything, everything, 0)
    return RatioObjective(task.loss).constants(basin, training)


def _stretch(
    daily: Daily, observed: Floats, days: slice, constants: Floats, rng: np.random.Generator
) -> Stretch:
    known = _known_part(daily, rng)
    profile, part, observed = Profile.of(known), daily.part(days), observed[days]
    if rng.random() < MISDATED_SHARE:
        part = _misdated(part, rng)
    if rng.random() < GAPPY_SHARE:
        part, observed = _with_gaps(part, observed, rng)
    weather = [np.full(len(observed), np.nan) if v is None else v for v in (part.precip, part.temp)]
    series = np.array([observed, weather[0].clip(min=0) / profile.norms.precip, weather[1]]).T
    # Floods are rare and make most of the error, so they are drawn more often.
    coming = np.nan_to_num([np.abs(np.roll(observed, -lead) - observed) for lead in (1, 2, 3)])
    size = coming.mean(axis=0) / np.nanmean(np.abs(daily.flow[2:] - daily.flow[:-2]))
    draws = (1 + size / 1.5).clip(max=MOST_DRAWS).astype(int) * ~np.isnan(observed)
    draws[:RUN_UP] = draws[-LONGEST_LEAD:] = 0
    constants, offset = constants.copy(), DRY * profile.norms.flow
    constants[0] = usual_ratios(
        known.flow, np.where(known.is_filled, np.nan, known.flow), LEADS, offset
    )
    constants[1] = offset
    rows = torch.tensor(features(part, profile).clip(-6e4, 6e4), dtype=torch.float16)
    return Stretch(
        rows, torch.tensor(series).float(), torch.tensor(draws), torch.tensor(constants).float()
    )


def _known_part(daily: Daily, rng: np.random.Generator) -> Daily:
    """A part of the record to take the profile from, in which the river flowed."""
    while True:
        shortest, longest = list(KNOWN_DAYS)[rng.choice(3, p=list(KNOWN_DAYS.values()))]
        length = min(int(shortest * (longest / shortest) ** rng.random()), len(daily.days))
        first = rng.integers(len(daily.days) - length + 1)
        part = daily.part(slice(first, first + length))
        if length == len(daily.days) or (part.flow.mean() > 0.01 and part.is_filled.mean() < 0.5):
            return part


def _with_gaps(daily: Daily, observed: Floats, rng: np.random.Generator) -> tuple[Daily, Floats]:
    is_gap = np.convolve(rng.random(len(observed)) < 0.02, np.ones(rng.integers(1, 12)), "same") > 0
    last_seen = np.maximum.accumulate(np.where(is_gap, 0, np.arange(len(observed))))
    gappy = daily._replace(
        flow=daily.flow[last_seen], is_filled=np.maximum(daily.is_filled, is_gap)
    )
    return gappy, np.where(is_gap, np.nan, observed)


def _misdated(daily: Daily, rng: np.random.Generator) -> Daily:
    lengths = rng.integers(120, 700, len(daily.days) // 120 + 1)
    shifts = np.repeat(rng.choice([-1, 0, 1], len(lengths), p=[0.3, 0.5, 0.2]), lengths)
    days = np.arange(len(daily.days)) + shifts[: len(daily.days)]
    precip, temp, sun = (
        None if values is None else values.take(days, mode="clip")
        for values in (daily.precip, daily.temp, daily.sun)
    )
    return daily._replace(precip=precip, temp=temp, sun=sun)
