"""Refuse a forecast whose data or code is no longer what the model was tested with."""

from dataclasses import replace

import numpy as np
import pandas as pd

from hydrocast.base.errors import HydrocastError
from hydrocast.data.record import Record
from hydrocast.data.variables import UPSTREAM, variable_of
from hydrocast.evaluation.forecaster import Forecaster
from hydrocast.operation.status import Doubt, format_flow
from hydrocast.results.weather_state import WeatherState, without_runs

LARGEST_REVISION = 2  # a provider corrects values by less; a change of unit is more
USUAL_RATIO = 3  # far below the 35 between cfs and m³/s
LONGEST_FLOOD = pd.Timedelta(days=14)
FAR_ABOVE, FAR_BELOW = 10, 100  # times the known flows: no flood or drought lasts there
REPEAT_TOLERANCE = 1e-3


def check_data(record: Record, past: pd.DataFrame, past_unit: str | None) -> list[Doubt]:
    """Refuse another river or unit. `past` is the run's own record, by time."""
    remedy = "Is it another river, or another unit? State the unit in the header or dataset.units."
    agree = []
    for column in record.data.columns:
        if variable_of(column) in ("flow", "precip", UPSTREAM):
            new, old = record.data[column].align(past[column], "inner")
            if len(ratios := (new / old)[(new > 0) & (old > 0)]) <= 2:
                continue
            if abs(np.log(ratios.median())) > np.log(LARGEST_REVISION):
                raise HydrocastError(
                    f"The {column} is {ratios.median():,.4g} times what the run had for the same "
                    f"dates. {remedy}"
                )
            agree.append(column)
    if "flow" in agree or (record.flow_unit and past_unit):
        return []
    flow, known = record.data["flow"].dropna(), past["flow"]
    if record.flow_unit != past_unit:
        return [_one_states_its_unit(flow, known, past_unit)]
    usual, is_long = flow.median(), flow.index[-1] - flow.index[0] > LONGEST_FLOOD
    if is_long and (usual > FAR_ABOVE * known.max() > 0 or 0 < usual < known.min() / FAR_BELOW):
        raise HydrocastError(
            f"The flow's median is {usual:.3g}, and the run knew {known.min():.3g} to "
            f"{known.max():.3g}. Is it another river, or another unit? If not, give "
            "dataset.units.flow to a new run, and then to the forecast."
        )
    return []


def _one_states_its_unit(
    flow: pd.Series[float], known: pd.Series[float], past_unit: str | None
) -> Doubt:
    """Only the size of the flows can then show that the units are the same."""
    if past_unit:
        cause = "The run's data stated the flow's unit, and the new data does not."
        remedy = "Add dataset.units.flow=UNIT."
    else:
        cause = "The new data states the flow's unit, and the run's did not."
        remedy = "Run again with dataset.units.flow=UNIT, or give new data written as the run's."
    new, old = (values[values > 0].median() for values in (flow, known))
    if new > USUAL_RATIO * old or new < old / USUAL_RATIO:
        sizes = f"Its median is {new:.3g}, and the run's {format_flow(old, past_unit)}."
        raise HydrocastError(f"{cause} {sizes} {remedy}")
    return Doubt("unit", f"{cause} Their flows are alike in size, and were taken as the same.")


def check_code(
    forecaster: Forecaster, like: Record, series: pd.DataFrame, weather: WeatherState | None
) -> None:
    """Repeat the last test forecast. `like` gives the basin's place and attributes."""
    data = series[list(like.data.columns)]
    filled = series[list(data.add_prefix("filled_").columns)].to_numpy()
    raw = replace(like, data=data.mask(filled), filled=data.isna() & False)
    test = np.flatnonzero(series["period"] == "test")
    if "fold" in series:  # the saved model is the last fold's
        test = test[series["fold"].to_numpy()[test] == series["fold"].max()]
    if weather:
        again, saved = without_runs(forecaster, raw, weather.issues), weather.flows
    elif like.flow_runs:  # the run folder does not hold the imported forecasts that it started from
        return
    elif forecaster.task.free_run:
        again = forecaster.simulate(raw, slice(test[0], test[-1] + 1)).predicted
        saved = series["predicted_0"].to_numpy()[test]
    else:
        lead = forecaster.task.leads[0]
        valid = test[series[f"predicted_{lead}"].notna().to_numpy()[test]][-50:]
        again = forecaster.forecast(replace(raw, weather_runs=None), valid - lead).predicted[:, 0]
        saved = series[f"predicted_{lead}"].to_numpy()[valid]
    if not np.allclose(again, saved, REPEAT_TOLERANCE, 1e-4 * series["flow"].std(), True):
        raise HydrocastError(
            "The model's code has changed, and no longer repeats this run's test forecasts. "
            "Run the experiment again, or install the plugin release that made it."
        )
