"""Refuse forecast weather that cannot be right, most often because of its unit."""

from pathlib import Path

import numpy as np

from hydrocast.archives.blocks import ROUNDING_MM
from hydrocast.archives.rows import JoinedRows
from hydrocast.base.errors import HydrocastError
from hydrocast.data.ahead import came_to_pass
from hydrocast.data.record import Record
from hydrocast.data.suspects import POSSIBLE
from hydrocast.data.weather_runs import WeatherRuns

TEMPERATURES = ("temp", "tmin", "tmax")
FEWEST_RUNS, FEWEST_PAIRS = 10, 60
LARGEST_RATIO = 8  # a real bias of rain reaches 3; inches make 25
LARGEST_DIFFERENCE = 15  # °C


def refuse_impossible(rows: JoinedRows, variables: list[str]) -> None:
    every = np.arange(len(rows.table))
    for name in variables:
        values = rows.table[name].to_numpy()
        if name == "precip":
            cause = "the rain, {precip:g} mm, is negative. Correct it, or empty its cell."
            rows.refuse(every, values < -ROUNDING_MM, cause)
            cause = "the rain cannot be {precip:g} mm. Correct it, or empty its cell."
            rows.refuse(every, values > POSSIBLE[name][1], cause)
        elif name in TEMPERATURES:
            low, high = POSSIBLE[name]
            unit = "K" if (values > 2 * high).any() else "F"
            cause = f"{name} cannot be {{{name}:g}} °C. Correct it, or {_remedy(name, unit)}"
            rows.refuse(every, (values < low) | (values > high), cause)


def refuse_other_unit(runs: WeatherRuns, record: Record, source: Path) -> None:
    """The forecasts are held against the weather that came, where there is enough of both."""
    observed = came_to_pass(runs, record)
    for place, name in enumerate(runs.variables):
        every = runs.values[:, :, 0, place]
        is_pair = np.isfinite(every + observed[..., place])
        forecast, came = every[is_pair], observed[..., place][is_pair]
        if is_pair.any(axis=1).sum() < FEWEST_RUNS or len(came) < FEWEST_PAIRS:
            continue
        ratio = forecast.mean() / came.mean() if came.mean() > 0 else 1
        if name == "precip" and not 1 / LARGEST_RATIO < ratio < LARGEST_RATIO:
            cause = f"its rain is {ratio:.2g} times the observed rain."
            unit = "m" if ratio < 0.005 else "in" if ratio < 1 else "mm"
            raise HydrocastError(f"{source}: {cause} Correct it, or {_remedy(name, unit)}")
        if name in TEMPERATURES and abs(excess := (forecast - came).mean()) > LARGEST_DIFFERENCE:
            cause = f"its {name} is {excess:+.0f} °C from the observed one."
            raise HydrocastError(f"{source}: {cause} Correct it, or {_remedy(name, 'F')}")


def _remedy(name: str, unit: str) -> str:
    return f"state the unit, as in dataset.forecast_units.{name}={unit}."
