"""One basin's flow and inputs on a regular clock, and what was known of them at any time."""

import hashlib
from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from typing import Any, Self

import numpy as np
import pandas as pd

from hydrocast.base.errors import HydrocastError
from hydrocast.base.notes import Note
from hydrocast.base.times import commonest_step, format_step, format_time
from hydrocast.data.flow_runs import FlowRuns
from hydrocast.data.variables import UPSTREAM, WEATHER, Floats, Positions, column_order, columns_of
from hydrocast.data.weather_runs import Times, WeatherRuns

MAX_STEPS = 6_000_000  # 170 years of 15-minute steps
DAY = pd.Timedelta(days=1)


@dataclass(frozen=True, eq=False)
class Record:
    """A basin's data. Dataset plugins build one with `Record.from_frame`.

    Attributes:
        basin: The basin's id.
        data: By time, `flow` and then the inputs: `precip` and `pet` (mm per step), `temp`,
            `tmin` and `tmax` (°C), `radiation` (W/m²) and any others. A variable measured at
            several stations has a column `variable:station` for each. A daily row is stamped at
            its day's start.
        filled: True where `data` holds an estimate in place of a gap.
        step: The time from one row to the next.
        name: The gauge's name, for people.
        area_km2: The basin's area.
        latitude: The gauge's latitude in degrees.
        longitude: The gauge's longitude in degrees.
        attributes: Facts about the basin that do not change, by name.
        stations: Each weather station's x and y in metres.
        utc_offset: The hours from UTC to the record's clock, or None if that is unknown.
        flow_unit: `m³/s`, or None if the source does not state the flow's unit.
        known_ahead: The variables that are known before they happen, such as a planned release.
        weather_runs: The weather forecasts that were made for the basin, if there are any.
        flow_runs: Another system's forecasts of its flow, if the model imports any.
        notes: How the source was read, for the user.
    """

    basin: str
    data: pd.DataFrame
    filled: pd.DataFrame
    step: pd.Timedelta
    name: str = ""
    area_km2: float | None = None
    latitude: float | None = None
    longitude: float | None = None
    attributes: Mapping[str, float | str] = field(default_factory=dict)
    stations: Mapping[str, tuple[float, float]] = field(default_factory=dict)
    utc_offset: float | None = None
    flow_unit: str | None = "m³/s"
    known_ahead: tuple[str, ...] = ()
    weather_runs: WeatherRuns | None = None
    notes: tuple[str | Note, ...] = ()
    flow_runs: FlowRuns | None = None

    @classmethod
    def from_frame(
        cls, basin: str, frame: pd.DataFrame, step: pd.Timedelta | None = None, **metadata: Any
    ) -> Self:
        """Put a table on a regular clock. Absent rows become gaps.

        Args:
            basin: The basin's id.
            frame: A `flow` column and any inputs, in the units of `data`, by times with no zone.
            step: By default, the commonest spacing of the rows.
            **metadata: Any other attributes of a record, such as `area_km2`.

        Raises:
            HydrocastError: If times repeat, fall between steps, or span too many of them.
        """
        if "flow" not in frame or not isinstance(frame.index, pd.DatetimeIndex):
            raise HydrocastError(f"Basin {basin} needs a time index and a column named 'flow'.")
        if len(frame) < 2:
            raise HydrocastError(f"Basin {basin} has {len(frame)} rows; a record needs at least 2.")
        frame = frame.sort_index()
        times = pd.DatetimeIndex(frame.index).as_unit("us")
        if times.tz is not None or times.hasnans or times.has_duplicates:
            raise HydrocastError(f"Basin {basin} needs distinct times that carry no time zone.")
        step = step or commonest_step(times)
        assert step is not None
        steps = (times[-1] - times[0]) // step + 1
        if steps > MAX_STEPS:
            raise HydrocastError(
                f"Basin {basin} spans {steps:,} steps from {format_time(times[0])} to "
                f"{format_time(times[-1])}; the limit is {MAX_STEPS:,}. Check those dates."
            )
        clock = pd.date_range(times[0], periods=steps, freq=step, unit="us", name="time")
        columns = pd.Index(sorted(frame.columns, key=column_order))
        rows = slice(None) if times.equals(clock) else _rows(basin, times, step)
        data = _spread(frame, columns, rows, clock)
        return cls(basin, data, pd.DataFrame(False, clock, columns), step, **metadata)

    def __len__(self) -> int:
        return len(self.data)

    @property
    def times(self) -> pd.DatetimeIndex:
        """The stamp of each row, on the record's clock."""
        return pd.DatetimeIndex(self.data.index)

    @property
    def flow(self) -> Floats:
        """The flow, estimates included: what a model takes as input."""
        return self.data["flow"].to_numpy()

    @property
    def observed(self) -> Floats:
        """The flow where it was measured, else NaN: what a model takes as its target."""
        return np.where(self.filled["flow"].to_numpy(), np.nan, self.flow)

    @property
    def inputs(self) -> pd.DataFrame:
        """Every column but the flow."""
        return self.data.drop(columns="flow")

    @property
    def weather(self) -> pd.DataFrame:
        """The inputs that are weather, unlike an upstream flow or the soil's moisture."""
        return self.data[columns_of(WEATHER, self.data.columns)]

    @property
    def upstream(self) -> list[str]:
        """The columns that hold the flows of the gauges upstream, each in its own unit."""
        return columns_of([UPSTREAM], self.data.columns)

    def variable(self, name: str) -> Floats | None:
        """The variable `name` at each step, as the mean over its stations; None if absent."""
        columns = columns_of([name], self.data.columns)
        if len(columns) == 1:
            return self.data[columns[0]].to_numpy(copy=True)
        return self.data[columns].mean(axis=1).to_numpy() if columns else None

    def time_at(self, positions: Positions) -> Times:
        """The stamps at an array of positions, which may lie before or after the record."""
        return self.times[0].to_datetime64() + positions * self.step.to_timedelta64()

    def time_of_knowing[Stamps: (pd.Timestamp, Times)](self, stamps: Stamps) -> Stamps:
        """When the rows with these stamps become known: a day's row only once the day is over."""
        return stamps + self.step.to_timedelta64() * (self.step >= DAY)

    def shown_ahead(self, observed_weather: bool) -> list[str]:
        """The columns that a forecast may read past its issue time, with or without the weather."""
        return columns_of([*self.known_ahead, *WEATHER * observed_weather], self.data.columns)

    def as_of(
        self, time: pd.Timestamp, until: pd.Timestamp | None = None, observed_weather: bool = False
    ) -> Self:
        """The record as it was known once the row stamped `time` had come in.

        Fitting, scoring, the audit and the live forecast all see a record through this cut.

        Args:
            time: The issue time. Measured inputs end there, and weather runs at its time of
                knowing.
            until: The last stamp of the rows that follow, which hold only what is `shown_ahead`.
            observed_weather: Whether those rows hold the weather that really came.
        """
        looks_ahead = observed_weather or self.known_ahead
        last = until if until is not None and looks_ahead else time
        data, filled = self.data.loc[:last], self.filled.loc[:last]
        if last > time:
            is_measured = ~data.columns.isin(self.shown_ahead(observed_weather))
            hidden = (data.index > time)[:, None] & is_measured
            data, filled = data.mask(hidden), filled & ~hidden
        runs = self.weather_runs and self.weather_runs.released_by(self.time_of_knowing(time))
        flows = self.flow_runs and self.flow_runs.issued_by(time)
        return replace(self, data=data, filled=filled, weather_runs=runs, flow_runs=flows)

    def head(self, steps: int) -> Self:
        """The record's first `steps` rows."""
        return replace(self, data=self.data.iloc[:steps], filled=self.filled.iloc[:steps])

    def with_inputs(self, columns: list[str]) -> Self:
        """The record with its flow and these `columns`, in that order."""
        kept = ["flow", *columns]
        return replace(self, data=self.data[kept], filled=self.filled[kept])

    def without_upstream(self) -> Self:
        """The record without the flows of the gauges upstream."""
        if not (upstream := self.upstream):
            return self
        return self.with_inputs(list(self.inputs.columns.drop(upstream)))

    def without_flow(self) -> Self:
        """The record as if its river had no gauge."""
        data, filled = self.data.assign(flow=np.nan), self.filled.assign(flow=False)
        return replace(self, data=data, filled=filled).without_upstream()

    def on_clock(self, utc_offset: float | None) -> Self:
        """The same instants, stamped `utc_offset` hours from UTC.

        A record stays as it is if either clock is unknown, or if its rows are days.
        """
        if utc_offset is None or self.utc_offset is None or self.step >= DAY:
            return self
        shift = pd.Timedelta(hours=utc_offset - self.utc_offset)
        times, runs, later = self.times + shift, self.weather_runs, shift.to_timedelta64()
        flows = self.flow_runs and replace(self.flow_runs, issued=self.flow_runs.issued + later)
        if runs:
            runs = replace(
                runs, released=runs.released + later, first_valid=runs.first_valid + later
            )
        data, filled = self.data.set_axis(times), self.filled.set_axis(times)
        return replace(
            self,
            data=data,
            filled=filled,
            weather_runs=runs,
            flow_runs=flows,
            utc_offset=utc_offset,
        )

    def digest(self) -> str:
        """A hash of all that a model could learn from this record."""
        place = (self.area_km2, self.latitude, self.longitude, sorted(self.stations.items()))
        layout = (self.basin, str(self.times[0]), str(self.step), list(self.data))
        meaning = (self.utc_offset, self.flow_unit, self.known_ahead)
        facts = (layout, place, meaning, sorted(self.attributes.items()))
        digest = hashlib.sha256(repr(facts).encode())
        digest.update(self.data.fillna(np.inf).to_numpy().tobytes())  # NaN has many bit patterns
        for runs in filter(None, [self.weather_runs, self.flow_runs]):
            for part in vars(runs).values():
                digest.update(np.asarray(part).tobytes())
        return digest.hexdigest()


def _rows(basin: str, times: pd.DatetimeIndex, step: pd.Timedelta) -> Positions:
    """The number of steps from the first time to each."""
    stamps, size = times.to_numpy().view(np.int64), step // pd.Timedelta(microseconds=1)
    rows = stamps - stamps[0]
    if len(stray := times[rows % size != 0]):
        raise HydrocastError(
            f"Basin {basin} has a step of {format_step(step)}, but {format_time(stray[0])} "
            "falls between steps. Resample the record to one step."
        )
    rows //= size
    return rows


def _spread(
    frame: pd.DataFrame, columns: pd.Index, rows: Positions | slice, clock: pd.DatetimeIndex
) -> pd.DataFrame:
    """The finite values at their `rows` of the clock. `reindex` would take far more memory."""
    values = np.full((frame.shape[1], len(clock)), np.nan)
    for series, column in zip(values, columns, strict=True):
        series[rows] = frame[column].to_numpy(np.float64, na_value=np.nan)
    values[np.isinf(values)] = np.nan
    return pd.DataFrame(values.T, clock, columns, copy=False)
