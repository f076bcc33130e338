"""Tells a hydrologist which streamflow forecast to trust, and then makes it.

These names are the public interface, for scripts and for plugins alike.
"""

from hydrocast import analysis
from hydrocast.api import forecast, inspect, run, sweep
from hydrocast.api.check import check
from hydrocast.dataset import Dataset, Loader
from hydrocast.errors import HydrocastError, unknown
from hydrocast.files import atomic
from hydrocast.hookspecs import hookimpl
from hydrocast.loss import Array, Loss, array_library
from hydrocast.metric import Metric, MomentMetric, Sample
from hydrocast.model import Fit, Forecast, Model, State, Task, Training
from hydrocast.moments import Moments
from hydrocast.record import Floats, Positions, Record, format_step, format_time, variable_of
from hydrocast.references import calendar_day, climatology
from hydrocast.registry import plugin, register
from hydrocast.run_folder import Run, find_runs

__all__ = [
    "Array",
    "Dataset",
    "Fit",
    "Floats",
    "Forecast",
    "HydrocastError",
    "Loader",
    "Loss",
    "Metric",
    "Model",
    "MomentMetric",
    "Moments",
    "Positions",
    "Record",
    "Run",
    "Sample",
    "State",
    "Task",
    "Training",
    "analysis",
    "array_library",
    "atomic",
    "calendar_day",
    "check",
    "climatology",
    "find_runs",
    "forecast",
    "format_step",
    "format_time",
    "hookimpl",
    "inspect",
    "plugin",
    "register",
    "run",
    "sweep",
    "unknown",
    "variable_of",
]
