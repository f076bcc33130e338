"""A forecast with no run behind it, from a model that is ready as it ships."""

import numpy as np
import pandas as pd

from hydrocast.base.errors import HydrocastError
from hydrocast.engine.experiment import Experiment
from hydrocast.evaluation.forecaster import Forecaster
from hydrocast.evaluation.weather_bias import WeatherBias
from hydrocast.interfaces.dataset import Loader
from hydrocast.interfaces.model import Training
from hydrocast.operation.next_forecast import forecast_from
from hydrocast.operation.screening import without_impossible
from hydrocast.operation.weather_ahead import refuse_fahrenheit


def first_forecast(experiment: Experiment, load: Loader) -> pd.DataFrame:
    """The model takes its scales from the whole record, and is neither validated nor tested."""
    record, model, task = load(), experiment.model, experiment.task
    refuse_fahrenheit(record, record.data)
    inputs = [c for c in experiment.protocol.inputs(record) if record.data[c].notna().any()]
    # With no earlier record to compare with, a value is judged against this one's usual level.
    sound = without_impossible(record, record.data.quantile([0, 0.5]), inputs)
    cleaned = experiment.cleaning.apply(sound, weather_is_known=False)
    observed = np.flatnonzero(~np.isnan(cleaned.observed))
    if len(observed) < (needed := model.history(record.step)):
        raise HydrocastError(
            f"With no run, a forecast needs {needed} observed flows, and the data has "
            f"{len(observed)}. Add earlier rows."
        )
    if sound.weather_runs and not task.future_weather:
        bias = WeatherBias.of(sound.weather_runs, cleaned)
        record, sound = bias(record), bias(sound)
    first, last = int(observed[0]), int(observed[-1])
    known = Forecaster(model, {}, task, experiment.cleaning, inputs).known(sound, last)
    training = Training(task, slice(first, last + 1), slice(last + 1, last + 1), seed=0)
    state = model.fit(known, training).state
    forecaster = Forecaster(model, state, task, experiment.cleaning, inputs)
    return forecast_from(forecaster, record, cleaned.data.iloc[:last], record.flow_unit)
