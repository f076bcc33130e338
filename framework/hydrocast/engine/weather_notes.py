"""Where a basin's weather ahead came from, and what a reader should know of it."""

from collections.abc import Iterator

import numpy as np

from hydrocast.base.notes import Note
from hydrocast.engine.fold_setup import FoldSetup
from hydrocast.evaluation.hindsight import UPPER_BOUND, dating_notes, is_hindsight

MOSTLY = 0.9


def weather_source(setup: FoldSetup) -> str:
    """`none`, `forecast` or `observed`."""
    basin = setup.basin
    if setup.forecaster.task.future_weather or is_hindsight(basin.cleaned, basin.fold.test):
        return "observed"
    return "forecast" if setup.bias else "none"


def weather_notes(setup: FoldSetup, source: str) -> Iterator[Note]:
    raw, test = setup.basin.raw, setup.basin.fold.test
    if not raw.weather_runs:
        return
    ages = setup.forecaster.task.ahead(raw, np.arange(test.start, test.stop), [1]).ages
    if ages is None:
        yield Note("The weather forecasts are not used, as the model sees the weather that came.")
        return
    yield from dating_notes(setup.basin.cleaned)
    if source == "observed":
        yield UPPER_BOUND
    if (share := (ages >= 0).mean()) < MOSTLY:
        text = f"A weather forecast was out for {share:.0%} of the test; the rest went without."
        yield Note(text, "info" if share else "warning")
