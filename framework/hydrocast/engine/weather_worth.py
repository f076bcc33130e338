"""What a weather forecast was worth: the same model, fitted with none and with a perfect one."""

from contextlib import suppress
from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd

from hydrocast.base.errors import HydrocastError
from hydrocast.data.variables import Floats, Positions
from hydrocast.engine.fold_setup import FoldSetup
from hydrocast.evaluation.outcomes import Outcome


def weather_worth(setup: FoldSetup, tested: list[Outcome], checkpoints: Path) -> pd.DataFrame:
    """The MAE skill at each lead of the test, for each source of the weather ahead."""
    flows = {"forecast": np.column_stack([outcome.forecast.predicted for outcome in tested])}
    for source in ("none", "observed"):
        with suppress(HydrocastError):  # a model may need the forecast, or refuse the other task
            flows[source] = _refitted(setup, source, tested[0].issues, checkpoints)
    observed = np.column_stack([outcome.sample.observed for outcome in tested])
    reference = np.nansum(np.abs(tested[0].sample.reference[:, None] - observed), axis=0)
    reference[reference == 0] = np.nan
    leads = [outcome.lead for outcome in tested]
    return pd.concat(
        pd.DataFrame({"lead": leads, "weather_ahead": source}).assign(
            mae_skill=1 - np.nansum(np.abs(flow - observed), axis=0) / reference
        )
        for source, flow in flows.items()
    )


def _refitted(setup: FoldSetup, source: str, issues: Positions, checkpoints: Path) -> Floats:
    task = replace(setup.forecaster.task, future_weather=source == "observed")
    raw, forecaster = (
        replace(setup.basin.raw, weather_runs=None),
        replace(setup.forecaster, task=task),
    )
    forecaster.model.check(task)
    other = FoldSetup(replace(setup.basin, raw=raw), forecaster)
    state = forecaster.model.fit(*other.fit_arguments(checkpoints / source)).state
    return replace(forecaster, state=state).forecast(raw, issues).predicted
