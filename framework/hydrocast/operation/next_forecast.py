"""The next forecast of a saved model, by the path on which it was scored."""

import logging
from dataclasses import replace

import numpy as np
import pandas as pd

from hydrocast.base.errors import HydrocastError
from hydrocast.base.times import format_time
from hydrocast.data.record import DAY, Record
from hydrocast.data.variables import Positions
from hydrocast.engine.experiment import Experiment
from hydrocast.evaluation.forecaster import Forecaster
from hydrocast.evaluation.references import ratio_quantiles
from hydrocast.interfaces.dataset import Loader
from hydrocast.interfaces.forecast import Forecast
from hydrocast.interfaces.model import Task
from hydrocast.operation.doubts import beyond_record, doubts_of, without_imported
from hydrocast.operation.drift import check_code, check_data
from hydrocast.operation.saved_model import SavedModel
from hydrocast.operation.screening import refuse_latest_flow, without_impossible
from hydrocast.operation.status import with_status
from hydrocast.operation.volumes import volume_columns
from hydrocast.operation.weather_ahead import (
    doubts_of_runs,
    ignores_runs,
    refuse_fahrenheit,
    with_late_run,
    with_rows_from_runs,
)
from hydrocast.operation.weather_errors import with_weather_errors
from hydrocast.results.run_folder import Run

INTERVAL = (0.05, 0.95)
SKILLS = ["mae_skill", "mse_skill"]

log = logging.getLogger(__name__)


def next_forecast(run: Run, experiment: Experiment, basin: str, load: Loader) -> pd.DataFrame:
    """A row for each step ahead of the basin's latest observed flow, from its saved model."""
    saved = SavedModel(run, experiment, basin)
    refuse_fahrenheit(record := load(), saved.series)
    record = replace(saved.conformed(record), basin=basin)
    if saved.code_has_changed:
        like = record.with_inputs(saved.forecaster.inputs)
        check_code(saved.forecaster, like, saved.series, saved.weather)
    return forecast_from(saved.forecaster, record, saved.series, saved.flow_unit)


def forecast_from(
    forecaster: Forecaster, given: Record, past: pd.DataFrame, flow_unit: str | None
) -> pd.DataFrame:
    """The forecast from the latest observed flow, with each row's status.

    Args:
        forecaster: A fitted model.
        given: The latest data, not yet cleaned.
        past: By time, the record that the model knew. If it also has the other columns of
            `series.parquet`, a model with no quantiles gets an interval from them.
        flow_unit: The unit of the flow in `past`, if it is stated.
    """
    given = with_late_run(given)
    task, weather_doubts = forecaster.task, doubts_of_runs(given, forecaster.task)
    if task.future_weather and given.weather_runs:
        given = with_rows_from_runs(given, past, task)
    refuse_latest_flow(given, past, forecaster.cleaning)
    raw = without_impossible(given, past, forecaster.inputs)
    cleaned = forecaster.cleaning.apply(raw, weather_is_known=False).with_inputs(forecaster.inputs)
    issue = _issue_position(cleaned, forecaster)
    leads = _leads(cleaned, issue, task)
    _require_rows_ahead(cleaned, issue, leads[-1], task)
    time = raw.times[issue]
    doubts = check_data(cleaned.as_of(time), past, flow_unit)
    used = cleaned.as_of(time, time + int(leads[-1]) * raw.step, task.future_weather)
    history = forecaster.model.history(raw.step)
    doubts += [*weather_doubts, *without_imported(raw, issue, leads)]
    doubts += doubts_of(given, replace(used, flow_unit=flow_unit), past, issue, history)

    forecast = _forecast(forecaster, raw, issue, leads)
    if not forecast.quantiles and "period" in past:
        forecast = _with_past_errors(forecast, past, _scored_leads(leads, task))
    if task.future_weather and not task.free_run:
        forecast = with_weather_errors(forecast, forecaster, raw, issue, past)
    when = {"issue_time": time, "lead": leads, "valid_time": raw.time_at(issue + leads)}
    offset = np.nan if raw.utc_offset is None or raw.step >= DAY else float(raw.utc_offset)
    facts = {"last_flow": raw.flow[issue], "flow_unit": flow_unit or "", "utc_offset": offset}
    flows = forecast.columns() | volume_columns(forecast, leads, raw.step)
    table = pd.DataFrame({"basin": raw.basin, **when, **flows, **facts})
    doubts += beyond_record(table, past, flow_unit)
    for doubt in doubts:
        log.warning("%s: %s", raw.basin, doubt.reason)
    if not task.future_weather and cleaned.weather.iloc[issue + 1 :].count().any():
        log.warning(
            "The weather after the last flow of %s is not used. If it is a forecast, give it in "
            "dataset.weather_forecasts, or run the experiment with protocol.future_weather=true.",
            raw.basin,
        )
    if ignores_runs(forecaster, raw, issue):
        log.warning(
            "The model of %s makes no use of the weather forecast. For one that can learn to, run "
            "the experiment with an archive in dataset.weather_forecasts.",
            raw.basin,
        )
    return with_status(table, doubts)


def _leads(record: Record, issue: int, task: Task) -> Positions:
    """A free run goes on to the last row that holds every input."""
    if not task.free_run:
        return np.array(task.leads)
    last = np.flatnonzero(record.inputs.notna().all(axis=1)).max(initial=issue + 1)
    return np.arange(1, last - issue + 1)


def _forecast(forecaster: Forecaster, raw: Record, issue: int, leads: Positions) -> Forecast:
    if forecaster.task.free_run:
        forecast = forecaster.simulate(raw, slice(issue + 1, issue + 1 + len(leads)))
    else:
        forecast = forecaster.forecast(raw, np.array([issue])).select(0)
    if not np.isfinite(forecast.predicted).all():
        raise HydrocastError(f"The model gives no forecast from {format_time(raw.times[issue])}.")
    return forecast


def with_test_skill(table: pd.DataFrame, run: Run, task: Task) -> pd.DataFrame:
    """Add the skill that each basin's model showed at each lead in its test."""
    scores = run.scores_where(f"period == 'test' and band == 'all' and metric in {SKILLS}")
    rows = pd.MultiIndex.from_arrays(
        [table["basin"], _scored_leads(table["lead"].to_numpy(), task)]
    )
    skills = {
        f"test_{name}": skill.set_index(["basin", "lead"])["value"].reindex(rows).to_numpy()
        for name, skill in scores.groupby("metric")
    }
    last = ["status", "reason"]
    return table.drop(columns=last).assign(**skills).join(table[last])


def _scored_leads(leads: Positions, task: Task) -> Positions:
    """A free run was scored as a whole, under the lead 0."""
    return np.zeros_like(leads) if task.free_run else leads


def _issue_position(record: Record, forecaster: Forecaster) -> int:
    """The latest observed flow, if the data up to it holds all that the model needs."""
    observed = np.flatnonzero(~np.isnan(record.observed))
    if not len(observed):
        raise HydrocastError("The data holds no observed flow to forecast from.")
    issue = int(observed[-1])
    issued = format_time(record.times[issue])
    if issue - observed[0] + 1 < (needed := forecaster.model.history(record.step)):
        raise HydrocastError(
            f"The model needs {needed} steps of flow and weather up to {issued}, and the data has "
            f"{issue - observed[0] + 1}. Add earlier rows."
        )
    needed_inputs = (column for column in forecaster.inputs if column not in record.upstream)
    if empty := [c for c in needed_inputs if record.data[c].iloc[: issue + 1].isna().all()]:
        raise HydrocastError(f"The data has no value of {', '.join(empty)} up to {issued}.")
    return issue


def _require_rows_ahead(record: Record, issue: int, last_lead: int, task: Task) -> None:
    columns = record.shown_ahead(task.future_weather)
    steps = int(last_lead) if task.future_weather or columns else 0
    ahead = record.data[columns].iloc[issue + 1 : issue + 1 + steps]
    need = f"This model needs {'the weather' if task.future_weather else ', '.join(columns)} ahead"
    if len(ahead) < steps:
        raise HydrocastError(
            f"{need}. After the last flow, on {format_time(record.times[issue])}, add rows "
            f"to {format_time(record.times[issue] + steps * record.step)} that hold "
            f"{', '.join(columns) or 'the time'} and no flow."
            + " Or give a forecast in dataset.weather_forecasts."
            * task.future_weather
        )
    if len(blank := np.argwhere(ahead.isna().to_numpy())):
        row, column = blank[0]
        when = format_time(ahead.index[row])
        cause = f"{columns[column]} is empty on {when}, or impossible"
        raise HydrocastError(f"{need}, but {cause}. Fill it in.")


def _with_past_errors(forecast: Forecast, series: pd.DataFrame, leads: Positions) -> Forecast:
    """Give a model with no quantiles the interval of its errors outside the training period."""
    past = series[series["period"].isin(["validation", "test"])]
    observed = past["flow"].mask(past["filled_flow"]).to_numpy()
    bounds = {level: np.full(len(leads), np.nan) for level in INTERVAL}
    for lead in np.unique(leads):
        rows = leads == lead
        predicted = past[f"predicted_{lead}"].to_numpy()
        for level, flow in ratio_quantiles(
            predicted, observed, forecast.predicted[rows], INTERVAL
        ).items():
            bounds[level][rows] = flow
    return replace(forecast, quantiles=bounds)
