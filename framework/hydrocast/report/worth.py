"""In words, what the weather forecasts were worth beside none and beside the observed weather."""

import numpy as np

from hydrocast.analysis.comparison import Comparison
from hydrocast.report.packing import spread
from hydrocast.report.wording import lead_names

MOST_RUNS = 4
PHRASES = {"none": "with none", "observed": "with a perfect one, which is an upper bound"}


def weather_worth(comparison: Comparison) -> list[str]:
    """A sentence for each run whose model makes use of its weather forecasts."""
    names, sentences = lead_names(comparison), []
    shown = spread(range(len(names)), 3)
    for label, run in comparison.runs.items():
        if (rows := run.weather_worth) is None:
            continue
        rows = rows[rows["basin"].isin(comparison.basins)]
        skill = rows.groupby(["lead", "weather_ahead"])["mae_skill"].median().unstack().iloc[shown]
        if "none" in skill and np.allclose(skill["none"], skill["forecast"], equal_nan=True):
            continue
        figures = {source: " / ".join(map("{:z.2f}".format, skill[source])) for source in skill}
        others = [
            f"{figures[source]} {text}" for source, text in PHRASES.items() if source in skill
        ]
        sentences.append(
            f"With the weather forecast, {label} has an MAE skill of {figures['forecast']} at "
            f"{' / '.join(names[lead] for lead in shown)}"
            + (f", against {' and '.join(others)}." if others else ".")
        )
    return sentences[:MOST_RUNS]
