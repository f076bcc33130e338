"""The settings of a forecast: those of its run, and the few that the user may change."""

from collections.abc import Mapping
from dataclasses import fields
from pathlib import Path
from typing import Any

from hydrocast.base.errors import HydrocastError
from hydrocast.interfaces.registry import installed
from hydrocast.results.inputs import INPUTS
from hydrocast.results.migrations import OLD_READING, settings_of_format_1, settings_of_format_2
from hydrocast.results.run_folder import Run

CHANGEABLE = ("dataset.", "output.", "clean.valid.", "model.external.path")


def forecast_settings(run: Run, given: Mapping[str, Any]) -> dict[str, Any]:
    """`given` holds the user's values by their dotted keys."""
    settings = run.config
    is_older = "weather_forecasts" not in settings["dataset"] and not run.saw_weather_ahead
    if is_older and given.get("dataset.weather_forecasts"):
        raise HydrocastError(
            f"{run.path} is from a release that took no weather forecasts. Run it again."
        )
    if run.manifest["format_version"] == 1:
        settings = settings_of_format_1(settings, run.basins)
    else:
        settings = settings_of_format_2(settings)
    dataset = settings["dataset"] = _beside_run(settings["dataset"], run)
    if _is_other_data(dataset, given) and _has_default_units(dataset["name"]):
        # The run's units were said of its own file. A new file that states its own is believed.
        dataset["default_units"] = dataset.get("default_units", {}) | dataset.pop("units", {})
    for key, value in sorted(given.items()):
        if key == "dataset":
            kept = OLD_READING.get(str(value), {}).keys() & dataset.keys()
            settings[key] = {"name": value, **{name: dataset[name] for name in kept}}
        elif key in ("device", "out") or key.startswith(CHANGEABLE):
            *groups, last = key.split(".")
            place = settings
            for group in groups:
                place[group] = dict(place.get(group) or {})
                place = place[group]
            place[last] = value
        else:
            raise HydrocastError(
                f"{key} was fixed when the model was fitted. "
                "A forecast takes dataset.*, clean.valid.*, device, out and output.*."
            )
    return settings


def _is_other_data(dataset: Mapping[str, Any], given: Mapping[str, Any]) -> bool:
    path = given.get("dataset.path")
    return bool(path) and str(Path(str(path)).expanduser().resolve()) != dataset.get("path")


def _has_default_units(name: str) -> bool:
    entry = installed().entries["dataset"].get(name)
    return entry is not None and any(f.name == "default_units" for f in fields(entry.plugin))


def _beside_run(value: Any, run: Run) -> Any:
    """If the run was copied or moved along with its data, the paths follow it."""
    if isinstance(value, Mapping):
        return {key: _beside_run(item, run) for key, item in value.items()}
    if isinstance(value, str) and value.startswith(f"{INPUTS}/"):
        return str(run.path.resolve() / value)
    if isinstance(value, str) and Path(value).is_absolute() and "folder" in run.manifest:
        then, now = Path(run.manifest["folder"]), run.path.resolve()
        for old, new in zip((then, *then.parents), (now, *now.parents), strict=False):
            if Path(value).is_relative_to(old):
                copy = new / Path(value).relative_to(old)
                return str(copy) if copy.exists() else value
    return value
