"""Forecast from the latest data, with a run's saved model or with the one that ships."""

import logging
from collections.abc import Mapping, Sequence
from functools import partial
from os import PathLike
from pathlib import Path
from typing import Any, NamedTuple

import pandas as pd

from hydrocast.base.errors import HydrocastError, first_few
from hydrocast.base.workers import Failure, attempt
from hydrocast.config.composition import compose
from hydrocast.config.overrides import typed_values
from hydrocast.engine.experiment import Experiment
from hydrocast.interfaces.dataset import Loader
from hydrocast.interfaces.output import IssuedForecast
from hydrocast.interfaces.registry import installed
from hydrocast.memory.staging import NO_TABLES, Staging
from hydrocast.operation.new_gauge import first_forecast
from hydrocast.operation.next_forecast import next_forecast, with_test_skill
from hydrocast.operation.output import output_for, write_forecast
from hydrocast.operation.saved_settings import forecast_settings
from hydrocast.results.run_folder import Run, as_runs

WITHOUT_A_RUN = ("dataset", "clean.", "protocol.", "device", "out")

log = logging.getLogger(__name__)


class LatestForecasts(NamedTuple):
    run: Run | None
    table: pd.DataFrame  # of the basins that could be forecast
    failures: list[str]  # a line for each that could not
    file: Path | None
    source: str  # the data that was read


def latest_forecasts(
    folder: PathLike[str] | str | None,
    overrides: Sequence[str],
    always_write: bool,
    staging: Staging = NO_TABLES,
) -> LatestForecasts:
    """Without `out=`, the forecast goes into the run folder if `always_write`, else nowhere."""
    # The folder of a run in a sweep has = in its name, too.
    if folder is None or ("=" in str(folder) and not Path(folder).is_dir()):
        return _without_run([str(folder), *overrides] if folder else overrides, staging)
    run, *others = as_runs(Path(folder))
    if others:
        raise HydrocastError(f"{folder} is a sweep. Give one of its runs, such as {run.path}.")
    settings = forecast_settings(run, _for_run(typed_values(overrides), run, staging))
    out = Path(settings.get("out", run.path)).expanduser()
    output = output_for(out, settings.pop("output", {}))
    experiment = staging.experiment(settings | {"out": run.path}, installed())
    fitted, source = list(run.basins["basin"]), experiment.dataset.source
    loaders = _loaders(run, experiment, fitted)
    results = {
        basin: attempt(partial(next_forecast, run, experiment, basin, loaders[basin]))
        for basin in fitted
        if basin in loaders
    }
    tables, failures = _sorted_out(results, source)
    if experiment.dataset.basins is None and (absent := [b for b in fitted if b not in loaders]):
        failures.append(
            f"{source} lacks basin {first_few(absent)}. To forecast only some, give dataset.basins."
        )
    if not tables:
        return LatestForecasts(run, pd.DataFrame(), failures, None, source)
    has_moved = run.manifest.get("folder") != str(run.path.resolve())
    if has_moved and source == run.config["dataset"].get("path"):
        log.warning("Read %s, as the run did. For other data, give dataset.path.", source)
    table, file = with_test_skill(pd.concat(tables, ignore_index=True), run, experiment.task), None
    if always_write or "out" in settings:
        file = write_forecast(IssuedForecast(table, run.label), output, out)
    return LatestForecasts(run, table, failures, file, source)


def _for_run(given: dict[str, Any], run: Run, staging: Staging) -> dict[str, Any]:
    """New data in memory is a table whatever the run read, and leaves the run its gauges."""
    dataset = run.config["dataset"]
    if staging.data and dataset["name"] != "table":
        return {"dataset": "table"} | given
    if staging.has_own_gauges and dataset.get("gauges"):
        del given["dataset.gauges"]
    return given


def _without_run(overrides: Sequence[str], staging: Staging) -> LatestForecasts:
    """With no run, from the default model as it ships. Only `out=` writes a file."""
    given = typed_values(overrides)
    if not given.keys() & {"dataset", "dataset.path"}:
        raise HydrocastError("Give a run folder, or dataset.path=FILE to forecast with no run.")
    if refused := [key for key in given if not key.startswith(WITHOUT_A_RUN)]:
        raise HydrocastError(
            f"{refused[0]} needs a run. Make one with 'hydrocast run', and give its folder."
        )
    settings = compose(["model.epochs=0", *overrides])
    out = Path(settings.get("out", ".")).expanduser()
    output = output_for(out, settings.pop("output", {}))
    experiment = staging.experiment(settings | {"out": out}, installed())
    results = {
        basin: attempt(partial(first_forecast, experiment, load))
        for basin, load in experiment.loaders().items()
    }
    tables, failures = _sorted_out(results, source := experiment.dataset.source)
    table, file = pd.concat(tables or [pd.DataFrame()], ignore_index=True), None
    if tables and "out" in given:
        file = write_forecast(IssuedForecast(table, experiment.label), output, out)
    return LatestForecasts(None, table, failures, file, source)


def _sorted_out(
    results: Mapping[str, pd.DataFrame | Failure], source: str
) -> tuple[list[pd.DataFrame], list[str]]:
    """The forecasts, and a line for each basin that got none."""
    tables = [table for table in results.values() if not isinstance(table, Failure)]
    reasons = {
        basin: found.reason for basin, found in results.items() if isinstance(found, Failure)
    }
    return tables, [f"{source}, basin {basin}: {reason}" for basin, reason in reasons.items()]


def _loaders(run: Run, experiment: Experiment, fitted: list[str]) -> Mapping[str, Loader]:
    loaders = experiment.loaders(known_as=fitted[0] if len(fitted) == 1 else "")
    path = experiment.dataset.path
    # An id that is only a file's name says nothing of the river; a gauge's id must match.
    if len(fitted) == 1 and path and list(loaders) == [path.stem]:
        return {fitted[0]: loaders[path.stem]}
    if not loaders.keys() & fitted:
        raise HydrocastError(
            f"{run.path} has no model for basin {next(iter(loaders))}. Its basins include "
            f"{first_few(fitted)}; name the new data like one of them."
        )
    return loaders
