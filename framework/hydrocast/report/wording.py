"""Leads, bands and differences in plain words."""

import re
from collections.abc import Sequence

import numpy as np
import pandas as pd

from hydrocast.analysis.comparison import Comparison
from hydrocast.base.times import format_step, format_time

FOLDS = {
    "time": "of time",
    "origin": "that roll forward",
    "basin": "of basins left out of training",
}


def counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'' if count == 1 else 's'}"


def listed(items: Sequence[str], most: int = 5) -> str:
    items = [*items[: most - 1], f"{len(items) - most + 1:,} more"] if len(items) > most else items
    return " and ".join(filter(None, [", ".join(items[:-1]), *items[-1:]]))


def lead_names(comparison: Comparison) -> list[str]:
    if comparison.is_free_run:
        return ["free run"]
    return [duration(comparison, lead) for lead in comparison.leads]


def duration(comparison: Comparison, steps: int) -> str:
    """So many steps as a time, if the basins have one step."""
    seconds = comparison.places["step_seconds"].unique()
    if len(seconds) > 1:
        return counted(steps, "step")
    return format_step(pd.Timedelta(seconds=steps * seconds[0]))


def at_leads(names: Sequence[str], chosen: np.ndarray) -> str:
    """` at 1 and 3 days`, with a space in front."""
    if chosen.all() and len(names) > 1:
        return " at every lead"
    places = np.flatnonzero(chosen)
    parts = []
    for group in np.split(places, np.flatnonzero(np.diff(places) > 1) + 1):
        is_range = len(group) > 2
        parts += (
            [f"{names[group[0]]} to {names[group[-1]]}"]
            if is_range
            else [names[i] for i in group.tolist()]
        )
    return f" at {unit_once(listed(parts))}"


def unit_once(text: str) -> str:
    """Name a repeated unit once: `1 day to 3 days` becomes `1 to 3 days`."""
    return re.sub(r"(?<=\d) (\w+?)s?(?=(,| and| to) \d+ \1s\b)", "", text)


def band_name(low: float, high: float) -> str:
    """The flows between two fractions of non-exceedance, such as `lowest 10%` or `10–50%`."""
    if low == 0:
        return f"lowest {100 * high:g}%"
    return f"highest {100 - 100 * low:g}%" if high == 1 else f"{100 * low:g}–{100 * high:g}%"


def band_phrase(low: float, high: float) -> str:
    """The same as `band_name`, for use in a sentence."""
    if low == 0 and high == 1:
        return "every flow band"
    return f"the {band_name(low, high)} {'of flows' if low == 0 or high == 1 else 'band'}"


def difference(skill: float) -> str:
    """How an error compares with the one that its skill is measured against."""
    if skill <= -1:
        return f"{1 - skill:,.{0 if skill <= -9 else 1}f} times as large"
    percent = abs(100 * skill)
    decimals = 1 if 0 < percent < 1 or 99 < percent < 100 else 0
    return f"{percent:.{decimals}f}% {'lower' if skill >= 0 else 'higher'}"


def between(low: float, high: float) -> str:
    """The interval of a skill, from its smaller difference to its larger."""
    first, second = map(difference, (high, low) if high < 0 else (low, high))
    number, _, kind = first.partition(" ")
    return f"{number if second.endswith(kind) else first} to {second}"


def tested(comparison: Comparison) -> str:
    """The span and number of the forecasts that were scored."""
    rows = comparison.tested
    if not rows["count"].any():
        return "no issue time in common"
    span = f"{format_time(rows['start'].min())} to {format_time(rows['end'].max())}"
    fewest, most = int(rows["count"].min()), int(rows["count"].max())
    count = counted(most, "step" if comparison.is_free_run else "forecast")
    each = " a basin" if len(rows) > 1 else ""
    if comparison.imports_forecasts and len(comparison.runs) > 1:
        each += ", at the issue times that all have"
    folds, by = comparison.first.folding
    pooled = f", pooled over {folds} folds {FOLDS[by]}" if folds > 1 else ""
    return f"{span}, on {f'{fewest:,} to ' if fewest < most else ''}{count}{each}{pooled}"
