"""One basin's observed flow and every forecast of it, at the same times."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from hydrocast.analysis.basin_file import BasinFile
from hydrocast.analysis.comparison import Comparison, RankedForecast
from hydrocast.data.folds import PERIODS
from hydrocast.data.variables import Floats, columns_of


class BasinHydrograph:
    """A basin from the start of its first period to the end of its last.

    Attributes:
        periods: The positions in `times` of each period that has steps.
        observed: The flow, or NaN where it is missing or was filled.
        filled: The flow where it was filled, else NaN.
        rain: In mm per step, as the mean over stations.
        forecasts: By forecast, lead and valid time.
        quantiles: By forecast and level, then lead and valid time.
    """

    def __init__(
        self, comparison: Comparison, basin: str, ranked: Sequence[RankedForecast], leads: list[int]
    ) -> None:
        self._comparison, self.basin, self._leads = comparison, basin, leads
        place = comparison.places.loc[basin].to_dict()
        self.area_km2 = float(place["area_km2"])
        self.flow_unit: str = comparison.flow_units[basin]
        self.step = np.timedelta64(int(place["step_seconds"]), "s")
        self.step_days = float(self.step / np.timedelta64(1, "D"))
        ends = {
            name: [np.datetime64(place[f"{name}_{end}"], "s") for end in ("start", "end")]
            for name in PERIODS
            if place[f"{name}_start"]
        }
        start, end = min(map(min, ends.values())), max(map(max, ends.values()))
        self.times = np.arange(start, end + self.step, self.step)
        self.periods = {
            name: slice(int((first - start) // self.step), int((last - start) // self.step) + 1)
            for name, (first, last) in ends.items()
        }
        self.observed, self.filled, self.rain = self._record()
        self.forecasts = np.array([self._flows(forecast) for forecast in ranked])
        self.quantiles = {i: found for i, f in enumerate(ranked) if (found := self._quantiles(f))}
        if comparison.against_test_mean:
            test = self.periods["test"]
            self.forecasts[0, :, test] = np.nanmean(self.observed[test])
        elif ranked[0].column == "reference" and not comparison.is_free_run:
            # Persistence is stored for the test period only, so it is rebuilt for all periods.
            self.forecasts[0] = [pd.Series(self.observed).shift(lead) for lead in leads]

    def period_at(self, position: int) -> str:
        inside = (name for name, span in self.periods.items() if span.start <= position < span.stop)
        return next(inside, "unused")

    def test_lines(self) -> Floats:
        """The test flows by lead and time: the observed first, and all with the same gaps."""
        test = self.periods["test"]
        forecasts = self.forecasts[..., test]
        observed = np.broadcast_to(self.observed[test], forecasts.shape[1:])
        # A model's gaps mark the unscored steps: a basin with no training may lack a reference.
        scored = ~np.isnan(observed + forecasts[min(1, len(forecasts) - 1) :].sum(axis=0))
        return np.where(scored, np.concatenate([observed[None], forecasts]), np.nan)

    def _record(self) -> tuple[Floats, Floats, Floats]:
        file = next(iter(self._comparison.series_files.values()))
        stations = columns_of(["precip"], file.columns)
        flow, is_filled, *at_stations = self._series(file, ["flow", "filled_flow", *stations])
        rain = np.reshape(at_stations, (-1, len(self.times)))
        with np.errstate(invalid="ignore"):
            mean_rain = np.nansum(rain, axis=0) / np.isfinite(rain).sum(axis=0)
        return np.where(is_filled, np.nan, flow), np.where(is_filled, flow, np.nan), mean_rain

    def _flows(self, forecast: RankedForecast) -> Floats:
        if forecast.column != "predicted":
            return self._in_test(forecast.run, [forecast.column])[0]
        file = self._comparison.series_files[forecast.run]
        return np.array(self._series(file, [f"predicted_{lead}" for lead in self._leads]))

    def _quantiles(self, forecast: RankedForecast) -> dict[float, Floats]:
        levels = self._comparison.levels(forecast.run) if forecast.column == "predicted" else {}
        flows = self._in_test(forecast.run, list(levels)) if levels else []
        return dict(zip(levels.values(), flows, strict=True))

    def _series(self, file: BasinFile, names: list[str]) -> list[NDArray[Any]]:
        """Columns of `series.parquet`, at `times`."""
        columns = file.read(self.basin, ["time", *names])
        first = (self.times[0] - columns["time"][0]) // self.step
        return [columns[name][first : first + len(self.times)] for name in names]

    def _in_test(self, run: str, names: list[str]) -> list[Floats]:
        """Columns that only `forecasts.parquet` holds, by lead and valid time."""
        file = self._comparison.forecast_files[run]
        columns = file.read(self.basin, ["lead", "valid_time", *names])
        rows = np.isin(columns["lead"], self._leads)
        leads = np.searchsorted(self._leads, columns["lead"][rows])
        positions = (columns["valid_time"][rows] - self.times[0]) // self.step
        flows = np.full((len(names), len(self._leads), len(self.times)), np.nan)
        flows[:, leads, positions] = [columns[name][rows] for name in names]
        return list(flows)
