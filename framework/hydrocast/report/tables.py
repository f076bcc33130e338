"""The report's tables in full, for spreadsheets."""

from collections.abc import Sequence

import pandas as pd

from hydrocast.analysis.comparison import Comparison
from hydrocast.analysis.events import event_table, parse_dates
from hydrocast.analysis.flow_signatures import signature_table
from hydrocast.analysis.paired import Errors

TABLES = ("skill", "scores", "signatures", "floods")
FIRST_COLUMN = "comparison"


def tables(comparisons: Sequence[Comparison], events: Sequence[str]) -> dict[str, pd.DataFrame]:
    """Only rows with the same number in the first column may be compared."""
    parts = {number: _tables(own, events) for number, own in enumerate(comparisons, 1)}
    return {
        name: pd.concat({n: own[i] for n, own in parts.items()}, names=[FIRST_COLUMN]).reset_index(
            0
        )
        for i, name in enumerate(TABLES)
    }


def _tables(comparison: Comparison, events: Sequence[str]) -> list[pd.DataFrame]:
    errors = Errors.of(comparison)
    skill = pd.concat(errors.table(entrant.name) for entrant in comparison.entrants)
    by_model = dict(list(comparison.first.reference_scores.groupby("reference")))
    by_model |= {name: run.scores for name, run in comparison.runs.items() if name not in by_model}
    scores = (
        pd.concat(by_model, names=["model"])
        .reset_index(0)
        .drop(columns="reference", errors="ignore")
    )
    scores = scores[scores["basin"].isin(comparison.basins)]
    found = [
        skill,
        scores,
        signature_table(comparison),
        event_table(comparison, parse_dates(events)),
    ]
    return [table.assign(upper_bound=comparison.is_upper_bound) for table in found]
