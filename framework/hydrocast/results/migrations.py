"""Bring the tables and settings of an earlier run up to date, in memory only."""

from typing import Any

import numpy as np
import pandas as pd

from hydrocast.data.variables import WEATHER, variable_of

WARNING = "Warning: "
ASSUMED_UNIT = " as flow, taken to be in m³/s."
OLD_READING: dict[str, dict[str, Any]] = {
    "camels_us": {"radiation": "daylight"},
    "caravan": {"era5_pet": True, "net_solar_as": "radiation"},
}


def basins_of_format_1(basins: pd.DataFrame, saw_weather_ahead: bool) -> pd.DataFrame:
    """Format 1 kept no clock, only noted an assumed unit, and showed all inputs ahead or none."""

    def known_ahead(inputs: str) -> str:
        variables = dict.fromkeys(map(variable_of, inputs.splitlines()))
        return "\n".join(name for name in variables if saw_weather_ahead and name not in WEATHER)

    return basins.assign(
        utc_offset=np.nan,
        flow_unit=np.where(basins["notes"].str.contains(ASSUMED_UNIT, regex=False), "", "m³/s"),
        known_ahead=basins["weather"].map(known_ahead),
        notes=basins["notes"].str.replace(ASSUMED_UNIT, " as flow, with no stated unit."),
    )


def notes_of_format_1(basins: pd.DataFrame) -> pd.DataFrame:
    """Format 1 kept notes only as lines in `basins.csv`."""
    rows = []
    for basin, notes, seen_ahead in basins[["basin", "notes", "known_ahead"]].to_numpy():
        for line in notes.splitlines():
            text = line.removeprefix(WARNING)
            rows.append((basin, "info" if text == line else "warning", text))
        for name in seen_ahead.splitlines():
            text = f"The model saw {name} ahead, which is a leak unless it is known in advance."
            rows.append((basin, "warning", text))
    return pd.DataFrame(rows, columns=["basin", "level", "text"], dtype="str")


def settings_of_format_1(settings: dict[str, Any], basins: pd.DataFrame) -> dict[str, Any]:
    """Settings under which new data is read as the model's own was, whatever changed since."""
    dataset, model = dict(settings["dataset"]), dict(settings["model"])
    dataset |= OLD_READING.get(dataset["name"], {})
    if dataset["name"] == "table":  # any column of numbers was an input, without being named
        inputs = {variable_of(c) for columns in basins["weather"] for c in columns.splitlines()}
        # Listing them has them read. What the model sees ahead is in `basins`, not here.
        dataset["known_ahead"] = sorted(inputs.difference(WEATHER))
    if model.get("regional") is False and "attributes" in model:  # they were ignored
        model["attributes"] = []
    return settings | {"dataset": dataset, "model": model}


def settings_of_format_2(settings: dict[str, Any]) -> dict[str, Any]:
    """A run saves every setting, so one that it lacks came later, and gets its old reading."""
    dataset = OLD_READING.get(settings["dataset"]["name"], {}) | settings["dataset"]
    # A name may have become one of weather since. What the model sees ahead is in `basins`.
    dataset["known_ahead"] = [n for n in dataset.get("known_ahead", ()) if n not in WEATHER]
    return settings | {"dataset": dataset}
