"""Tells a hydrologist which streamflow forecast to trust, and then makes it.

These names are the public interface, for scripts and for plugins alike.
"""

from importlib import import_module
from types import ModuleType
from typing import TYPE_CHECKING

from hydrocast import analysis, sheets
from hydrocast.api import check, forecast, inspect, run, sweep
from hydrocast.archives.rows import ForecastRows
from hydrocast.base.errors import HydrocastError, unknown
from hydrocast.base.files import atomic, lease, write_csv
from hydrocast.base.notes import Note
from hydrocast.base.times import Dates, commonest_step, date_span, format_step, format_time
from hydrocast.base.workers import Failure, run_calls, worker_count
from hydrocast.data.ahead import Ahead
from hydrocast.data.flow_runs import FlowRuns
from hydrocast.data.record import Record
from hydrocast.data.usual_errors import RAIN_CORRELATION, TEMP_ERROR
from hydrocast.data.variables import Floats, Positions, columns_of, variable_of
from hydrocast.data.weather_runs import WeatherRuns
from hydrocast.evaluation.references import calendar_day, climatology
from hydrocast.interfaces.archive import Archive, RowsLoader, files_by_basin
from hydrocast.interfaces.chances import Warnings
from hydrocast.interfaces.dataset import Dataset, FileDataset, Loader
from hydrocast.interfaces.forecast import Forecast
from hydrocast.interfaces.hookspecs import hookimpl
from hydrocast.interfaces.loss import Array, Loss, array_library
from hydrocast.interfaces.metric import Metric, Sample
from hydrocast.interfaces.model import Fit, Model, State, Task, Training
from hydrocast.interfaces.output import IssuedForecast, Output
from hydrocast.interfaces.registry import plugin, register
from hydrocast.notebook.runs import Run, Runs, find_runs

if TYPE_CHECKING:
    from hydrocast import report

__all__ = [
    "RAIN_CORRELATION",
    "TEMP_ERROR",
    "Ahead",
    "Archive",
    "Array",
    "Dataset",
    "Dates",
    "Failure",
    "FileDataset",
    "Fit",
    "Floats",
    "FlowRuns",
    "Forecast",
    "ForecastRows",
    "HydrocastError",
    "IssuedForecast",
    "Loader",
    "Loss",
    "Metric",
    "Model",
    "Note",
    "Output",
    "Positions",
    "Record",
    "RowsLoader",
    "Run",
    "Runs",
    "Sample",
    "State",
    "Task",
    "Training",
    "Warnings",
    "WeatherRuns",
    "analysis",
    "array_library",
    "atomic",
    "calendar_day",
    "check",
    "climatology",
    "columns_of",
    "commonest_step",
    "date_span",
    "files_by_basin",
    "find_runs",
    "forecast",
    "format_step",
    "format_time",
    "hookimpl",
    "inspect",
    "lease",
    "plugin",
    "register",
    "report",
    "run",
    "run_calls",
    "sheets",
    "sweep",
    "unknown",
    "variable_of",
    "worker_count",
    "write_csv",
]


def __getattr__(name: str) -> ModuleType:
    """The report loads on first use, as every worker process imports this module."""
    if name == "report":
        return import_module("hydrocast.report")
    raise AttributeError(f"module 'hydrocast' has no attribute '{name}'")
