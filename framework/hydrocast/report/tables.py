"""The report's tables in full, for spreadsheets."""

from collections.abc import Sequence

import pandas as pd

from hydrocast.analysis.comparison import Comparison
from hydrocast.analysis.events import EventDates, event_table, parse_dates
from hydrocast.analysis.flood_warnings import COLUMNS, warning_tables
from hydrocast.analysis.flow_signatures import signature_table
from hydrocast.analysis.paired import Errors

TABLES = ("skill", "scores", "signatures", "floods", *COLUMNS)
FIRST_COLUMN = "comparison"


def tables(comparisons: Sequence[Comparison], events: Sequence[str]) -> dict[str, pd.DataFrame]:
    """Only rows with the same number in the first column may be compared."""
    dates = parse_dates(events, comparisons)
    parts = [_tables(comparison, dates) for comparison in comparisons]
    return {
        name: pd.concat(dict(enumerate(pieces, 1)), names=[FIRST_COLUMN]).reset_index(0)
        for name, *pieces in zip(TABLES, *parts, strict=True)
    }


def _tables(comparison: Comparison, dates: Sequence[EventDates]) -> list[pd.DataFrame]:
    errors = Errors(comparison)
    skill = pd.concat(errors.table(forecast.name) for forecast in comparison.ranked)
    by_model = dict(list(comparison.first.reference_scores.groupby("reference")))
    for name, seeds in comparison.seeds.items():
        repeats = pd.concat(run.scores.assign(seed=run.config["seed"]) for run in seeds)
        by_model.setdefault(name, repeats if len(seeds) > 1 else seeds[0].scores)
    scores = pd.concat(by_model, names=["model"]).reset_index(0)
    scores = scores[scores["basin"].isin(comparison.basins)]
    scores = scores.drop(columns="reference", errors="ignore")
    floods = event_table(comparison, dates)
    scores, floods = (t.join(comparison.flow_units, on="basin") for t in (scores, floods))
    found = [skill, scores, signature_table(comparison), floods]
    found += warning_tables(comparison, comparison.basins, comparison.ranked).values()
    return [table.assign(upper_bound=comparison.first.saw_weather_ahead) for table in found]
