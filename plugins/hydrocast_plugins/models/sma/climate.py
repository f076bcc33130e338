"""Choose the evaporation method and the snow store by what a record holds."""

from typing import TYPE_CHECKING

import numpy as np

from hydrocast import HydrocastError, Record
from hydrocast_plugins.models.sma.weather import (
    CONSTANT_DEMAND,
    DAY,
    Climate,
    Evaporation,
    daily_range,
    temperature,
)

if TYPE_CHECKING:
    from hydrocast_plugins.models.sma.model import Sma

ASSUMED_LATITUDE = 45.0
NEEDS = {
    "given": "a pet column",
    "hargreaves": "tmin and tmax, or temperature at steps shorter than a day",
    "oudin": "temperature",
}


def climate_of(model: "Sma", record: Record) -> tuple[Climate, list[str]]:
    """The choices, and a sentence on each thing that had to be assumed."""
    if record.variable("precip") is None:
        raise HydrocastError(
            "sma needs precipitation, and the training period has none. Add a precip column, or "
            "choose a model that runs on flow alone, such as arimax."
        )
    method, latitude, notes = _evaporation(model, record), record.latitude, []
    if method == "constant" and model.evaporation == "auto":
        if not model.is_calibrated:
            raise HydrocastError(
                "sma needs a pet or temp column for evaporation. Add one, or set "
                "model.evaporation=none."
            )
        notes.append(
            f"With no pet or temperature, the evaporative demand is {CONSTANT_DEMAND:g} mm a day "
            "times the crop coefficient."
        )
    if latitude is None and method in ("hargreaves", "oudin"):
        if not model.is_calibrated:
            raise HydrocastError("sma needs the latitude for evaporation. Add dataset.latitude=...")
        latitude = ASSUMED_LATITUDE * _hemisphere(record)
        notes.append(f"Evaporation assumes latitude {latitude:g}. Give dataset.latitude to set it.")
    snow = model.snow and temperature(record) is not None
    return Climate(method, latitude or 0.0, snow), notes


def _evaporation(model: "Sma", record: Record) -> Evaporation:
    has_extremes = all(record.variable(name) is not None for name in ("tmin", "tmax"))
    has_range = has_extremes or (record.step < DAY and temperature(record) is not None)
    possible: dict[Evaporation, bool] = {
        "given": record.variable("pet") is not None,
        "hargreaves": has_range and 2 * int((daily_range(record) > 0).sum()) >= len(record),
        "oudin": temperature(record) is not None,
        "constant": True,
        "none": True,
    }
    if model.evaporation == "auto":
        return next(method for method, works in possible.items() if works)
    if not possible[model.evaporation]:
        raise HydrocastError(
            f"model.evaporation={model.evaporation} needs {NEEDS[model.evaporation]}. "
            "Add that, or use model.evaporation=auto."
        )
    return model.evaporation


def _hemisphere(record: Record) -> int:
    """1 for north or −1 for south: whether it is warmer towards July or towards January."""
    temp = np.asarray(temperature(record))
    july = -np.cos(2 * np.pi * (record.times.day_of_year.to_numpy() - 15) / 365)
    return 1 if (temp - temp.mean()) @ july >= 0 else -1
