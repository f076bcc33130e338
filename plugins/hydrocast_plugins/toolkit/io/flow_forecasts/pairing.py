"""Put each forecast on a step of the record, by the rules in the manual, and count the rest."""

from collections import Counter
from dataclasses import replace

import numpy as np
import pandas as pd

from hydrocast import FlowRuns, HydrocastError, Record, format_step
from hydrocast_plugins.toolkit.io.flow_forecasts.merging import Forecasts
from hydrocast_plugins.toolkit.io.flow_forecasts.settings import Imported

DAY, NO_TIME = np.timedelta64(1, "D"), np.timedelta64(0, "s")
LONGEST_LEAD = 1000  # steps


class Pairing:
    """`left_out` counts the forecasts that have no place, by the reason."""

    def __init__(self, record: Record, settings: Imported, values: str | None) -> None:
        self._record, self._settings, self._values = record, settings, values
        self._step, self._origin = record.step.to_timedelta64(), record.times.to_numpy()[0]
        self.left_out = Counter[str]()

    def runs(self, found: Forecasts) -> FlowRuns:
        found = self._without(found, np.isnan(found.flows).any(axis=1), "lack a value")
        found = self._on_days(found) if self._step == DAY else self._on_steps(found)
        # The latest flow that a run could know; a day's is known only once the day is over.
        stamps = self._floor(found.issued) - self._step * (self._step == DAY)
        is_first = found.issued == pd.Series(found.issued).groupby(stamps).transform("min")
        reason = "come from a second run within one step of the gauge"
        found = self._without(replace(found, issued=stamps), ~is_first.to_numpy(), reason)
        found = self._without(
            found, found.valid <= found.issued, "are of no later time than their issue"
        )
        reason = f"lie over {LONGEST_LEAD:,} steps ahead"
        found = self._without(found, found.valid - found.issued > LONGEST_LEAD * self._step, reason)
        issued, run = np.unique(found.issued, return_inverse=True)
        leads, place = np.unique((found.valid - found.issued) // self._step, return_inverse=True)
        values = np.full((len(issued), len(leads), found.flows.shape[1]), np.nan)
        values[run, place] = found.flows
        return FlowRuns(issued, leads, values, found.levels)

    def _without(self, found: Forecasts, is_left_out: np.ndarray, reason: str) -> Forecasts:
        if is_left_out.all():
            raise HydrocastError(
                f"{self._settings.path}: all forecasts for {self._record.basin} {reason}. "
                f"Check their times, and {self._settings.group}.columns."
            )
        self.left_out[reason] += int(is_left_out.sum())
        return found.take(~is_left_out) if is_left_out.any() else found

    def _floor(self, times: np.ndarray) -> np.ndarray:
        return times - (times - self._origin) % self._step

    def _on_steps(self, found: Forecasts) -> Forecasts:
        """An instant goes with the gauge's row of that stamp. Means need rows as long as theirs."""
        lengths, path, group = _lengths(found), self._settings.path, self._settings.group
        usual = pd.Timedelta(np.median(lengths.astype("m8[s]").astype(int)), "s")
        is_dated = usual >= DAY and (found.valid == found.valid.astype("M8[D]")).all()
        if self._values is None and is_dated:
            raise HydrocastError(
                f"{path} goes by days, and the gauge by {format_step(self._record.step)}. For "
                "daily means, add dataset.average_to=1d; for flows at midnight, "
                f"{group}.values=instants."
            )
        if self._values in ("means_to", "means_from"):
            if usual > self._step:
                raise HydrocastError(
                    f"{path} holds means over {format_step(usual)}. Average the gauge's "
                    f"flows alike, with dataset.average_to={usual // pd.Timedelta(minutes=1)}min."
                )
            ends = found.valid + lengths * (self._values == "means_from")
            return self._averaged(replace(found, valid=ends), lengths)
        is_between = found.valid != self._floor(found.valid)
        return self._without(found, is_between, "fall between the gauge's steps")

    def _on_days(self, found: Forecasts) -> Forecasts:
        """A daily value goes to the day that holds most of it. Shorter steps are averaged."""
        lengths = _lengths(found)
        if np.median(lengths.astype("m8[s]").astype(int)) < DAY / np.timedelta64(1, "s"):
            ends = found.valid + lengths * (self._values == "means_from")
            days = self._averaged(replace(found, valid=ends), lengths)
            return replace(days, valid=days.valid - DAY)
        half = np.timedelta64(12, "h")
        shift = {"means_to": -half, "means_from": half}.get(self._values or "", NO_TIME)
        return replace(found, valid=self._floor(found.valid + shift))

    def _averaged(self, found: Forecasts, lengths: np.ndarray) -> Forecasts:
        """The mean of each whole step of the record, stamped at its end."""
        ends = found.valid + (self._origin - found.valid) % self._step
        is_new = np.append(True, (ends[1:] != ends[:-1]) | (found.issued[1:] != found.issued[:-1]))
        shares = np.minimum(lengths, found.valid - (ends - self._step)) / self._step
        starts = np.flatnonzero(is_new)
        covered = np.add.reduceat(shares, starts)
        flows = np.add.reduceat(found.flows * shares[:, None], starts) / covered[:, None]
        means = Forecasts(found.issued[starts], ends[starts], flows, found.levels)
        return self._without(means, covered < 0.999, "cover only a part of the gauge's step")


def _lengths(found: Forecasts) -> np.ndarray:
    """The time that each value stands for: the distance to the nearest other of its run."""
    none = np.timedelta64("NaT", "us")
    apart = np.where(found.issued[1:] == found.issued[:-1], np.diff(found.valid), none)
    lengths = np.fmin(np.append(none, apart), np.append(apart, none))
    is_dated = (found.valid == found.valid.astype("M8[D]")).all()
    alone = DAY if is_dated else np.abs(found.valid - found.issued)
    return np.where(np.isnat(lengths), alone, lengths)
