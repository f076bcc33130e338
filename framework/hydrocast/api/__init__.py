"""Experiments from Python. The command line is a thin layer over this package.

Hydra, the checks and the report load on first use, as every worker process imports this module.
"""

import logging
from collections.abc import Mapping
from contextlib import AbstractContextManager
from os import PathLike
from typing import TYPE_CHECKING, Any

import pandas as pd

from hydrocast.api.data import inspect_dataset
from hydrocast.base.errors import HydrocastError
from hydrocast.data.inspection import Inspection
from hydrocast.memory.frames import Frame
from hydrocast.memory.staging import Staging
from hydrocast.notebook.runs import Run, Runs

if TYPE_CHECKING:
    import xarray as xr

    Data = Frame | Mapping[Any, Frame] | xr.Dataset | xr.DataArray | PathLike[str] | str | None

log = logging.getLogger(__name__)


def run(*overrides: str, data: Data = None, **settings: Any) -> Run:
    """Run one experiment, as `hydrocast run` does.

    Args:
        *overrides: Settings as typed on the command line, such as `"dataset.path=river.csv"`.
        data: The records, in place of `dataset.path` and read by the same rules: a DataFrame or
            Series, a dict of them by basin, or an xarray Dataset. The run folder keeps a copy.
        **settings: The same as keywords, such as `model="lstm"`. A dict sets a group's keys:
            `model={"name": "lstm", "epochs": 5}`. A DataFrame may stand for a file, as in
            `dataset={"gauges": table}`, and a run for its folder.

    Returns:
        The run folder. Basins that failed are in its `failures`.

    Raises:
        HydrocastError: If the settings are wrong, or no basin finishes.
    """
    runs = _launch(overrides, data, settings, multirun=False)
    if len(runs) > 1:
        log.warning("This preset is a sweep; call sweep() to get all %d of its runs.", len(runs))
    return runs[0]


def sweep(*overrides: str, data: Data = None, **settings: Any) -> Runs:
    """Run every combination, as `hydrocast run -m` does: `sweep("model=persistence,lstm")`.

    Args:
        *overrides: Settings as for `run`, with commas between the values to sweep.
        data: The records, as for `run`.
        **settings: The same as keywords. A list is swept where the setting takes one value:
            `model=["persistence", "lstm"], seed=[0, 1]`.

    Returns:
        The runs that have results; after tuning, the best in validation first.
    """
    return _launch(overrides, data, settings, multirun=True)


def forecast(
    folder: PathLike[str] | str | None = None, *overrides: str, data: Data = None, **settings: Any
) -> pd.DataFrame:
    """The next forecast, as `hydrocast forecast` prints it.

    Args:
        folder: A run, or its folder. With none, the default model forecasts as it ships:
            `forecast("dataset.path=new_gauge.csv")`. It then also takes `protocol.leads`.
        *overrides: Settings of `dataset`, such as `"dataset.path=latest.csv"`, `clean.valid`
            and `device`. `out=FILE` also writes the forecast.
        data: The latest records, as for `run`. By default, the run's own.
        **settings: The same as keywords.

    Returns:
        A row for each basin and lead, with flows in the run's unit. `docs/forecast.md` lists the
        columns.
    """
    from hydrocast.api.latest import latest_forecasts

    if not isinstance(folder, PathLike | str | None):
        raise HydrocastError(
            f"forecast takes one run first, not a {type(folder).__name__}. A table goes in data=."
        )
    with _call(overrides, data, settings) as (typed, staging):
        latest = latest_forecasts(folder, typed, always_write=False, staging=staging)
    _raise_or_warn(list(map(staging.reworded, latest.failures)), has_results=not latest.table.empty)
    return latest.table


def inspect(*overrides: str, data: Data = None, **settings: Any) -> Inspection:
    """What a dataset holds, as `hydrocast data` shows it.

    Args:
        *overrides: Settings as for `run`. `out=FILE.csv` also writes the records.
        data: The records, as for `run`.
        **settings: The same as keywords.

    Returns:
        Tables of its `basins`, `variables`, `stretches` of gaps or suspect values, and `failures`.
    """
    from hydrocast.config.composition import compose

    with _call(overrides, data, settings) as (typed, staging):
        found = inspect_dataset(compose(typed), staging)
    _raise_or_warn(list(found.failures["reason"]), has_results=not found.basins.empty)
    return found


def check(name: str, *overrides: str, data: Data = None, **settings: Any) -> None:
    """Test a plugin against its contract: `check("lstm", "model.units=4")`.

    Args:
        name: The plugin's name. Every kind of plugin with that name is tested.
        *overrides: Settings as for `run`.
        data: Records to test a model on, as for `run`. By default, the bundled Fulda.
        **settings: The same as keywords.

    Raises:
        HydrocastError: With each check that failed, and how to fix it.
    """
    from hydrocast.api.findings import findings

    with _call(overrides, data, settings) as (typed, _):
        found = findings(name, typed)
        if broken := [f"{f.subject}: {f.check}: {f.problem}" for f in found if f.problem]:
            raise HydrocastError("\n".join(broken))


def _call(
    overrides: tuple[str, ...], data: Data, settings: dict[str, Any], multirun: bool = False
) -> AbstractContextManager[tuple[list[str], Staging]]:
    from hydrocast.api.call import typed_call

    return typed_call(overrides, data, settings, multirun)


def _launch(
    overrides: tuple[str, ...], data: Data, settings: dict[str, Any], multirun: bool
) -> Runs:
    from hydrocast.api.launch import launch

    with _call(overrides, data, settings, multirun) as (typed, staging):
        results = launch(typed, multirun, staging)
    _raise_or_warn(results.failures, has_results=bool(results.runs))
    return Runs(results.runs, results.tuned)


def _raise_or_warn(failures: list[str], has_results: bool) -> None:
    if not has_results:
        raise HydrocastError("\n".join(failures))
    for failure in failures:
        log.warning("%s", failure)
