"""Recognise an archive that is really the observed weather, or is dated a day off."""

import numpy as np

from hydrocast.base.notes import Note
from hydrocast.data.ahead import came_to_pass
from hydrocast.data.record import DAY, Record
from hydrocast.data.variables import Floats
from hydrocast.evaluation.weather_bias import run_days

# For each day of a run, a correlation with the rain that came which no real forecast reaches.
TOO_GOOD = (0.97, 0.95, 0.93, 0.91, 0.89, 0.87, 0.85)
EXACT = 0.999  # for other weather, most of whose correlation is the seasons'
FEWEST_PAIRS = 30
CLEARLY_BETTER = 0.15

UPPER_BOUND = Note(
    "The weather forecasts match the observed weather as no real forecast does. They are taken "
    "for the weather that came, so the skill is an upper bound.",
    "warning",
)


def is_hindsight(record: Record, test: slice) -> bool:
    """Whether the runs are too good to be true, in the whole record or in the test period."""
    if not (runs := record.weather_runs):
        return False
    came, forecast = came_to_pass(runs, record), runs.values.mean(axis=2)
    days, in_test = run_days(runs, record.step), runs.first_valid >= record.times[test][0]
    for place, name in enumerate(runs.variables):
        limits = np.take(TOO_GOOD if name == "precip" else [EXACT], days, mode="clip")
        for day, first in zip(*np.unique(days, return_index=True), strict=True):
            pairs = np.stack([values[:, days == day, place] for values in (came, forecast)])
            pairs = np.sqrt(pairs.clip(min=0)) if name == "precip" else pairs
            if max(_correlation(pairs), _correlation(pairs[:, in_test])) > limits[first]:
                return True
    return False


def dating_notes(record: Record) -> list[Note]:
    """A daily archive may stamp each day at its end, which nothing in a table shows."""
    runs = record.weather_runs
    if not runs or record.step != DAY or "precip" not in runs.variables:
        return []
    rain = runs.variables.index("precip")
    came = came_to_pass(runs, record)[:, :4, rain].clip(min=0)
    forecast = runs.values[:, :4, :, rain].mean(axis=2)
    pairs = (came, forecast), (came[:, :-1], forecast[:, 1:]), (came[:, 1:], forecast[:, :-1])
    same, earlier, later = (_correlation(np.sqrt(pair)) for pair in pairs)
    if not same or max(earlier, later) < same + CLEARLY_BETTER:
        return []
    side = "before" if earlier > later else "after"
    text = f"The forecast rain fits the observed rain of the day {side} best. Check both dates."
    return [Note(text, "warning")]


def _correlation(pairs: Floats) -> float:
    """Between the two along the first axis; 0 if they are too few, or one is constant."""
    both = pairs[:, np.isfinite(pairs).all(axis=0)]
    if both.shape[1] < FEWEST_PAIRS or not np.ptp(both, axis=1).all():
        return 0.0
    return float(np.corrcoef(*both)[0, 1])
