"""One basin's rows of the tables in a run folder."""

import hashlib
from collections.abc import Mapping, Sequence

import numpy as np
import pandas as pd

from hydrocast.base.notes import Note
from hydrocast.base.times import format_time
from hydrocast.data.folds import Fold
from hydrocast.data.record import Record
from hydrocast.evaluation.imported import BESIDE
from hydrocast.evaluation.outcomes import BasinSplit, Outcome


def forecast_tables(
    basin: BasinSplit, tested: Sequence[Outcome], references: Mapping[str, Sequence[Outcome]]
) -> dict[str, pd.DataFrame]:
    """The test's forecasts and, from an ensemble, its members, by issue time and then by lead."""
    by_lead = []
    for place, (_, lead, issues, _, forecast, sample) in enumerate(tested):
        columns = {"issue_time": basin.raw.time_at(issues), "lead": np.full(len(issues), lead)}
        columns |= {"valid_time": sample.times, "observed": sample.observed, **forecast.columns()}
        columns["reference"] = sample.reference
        for column, name in BESIDE.items():
            if name in references:
                columns[column] = references[name][place].forecast.predicted
        by_lead.append(columns | forecast.chances(basin.thresholds))
    table = pd.DataFrame(
        {c: np.stack([part[c] for part in by_lead], 1).ravel() for c in by_lead[0]}
    )
    ensembles = [one.forecast.members for one in tested if one.forecast.members is not None]
    if not ensembles:
        return {"forecasts.parquet": table}
    flows = np.stack(ensembles, axis=1)
    keys = {key: table[key].to_numpy().repeat(flows.shape[2]) for key in table.columns[:3]}
    numbers = np.tile(np.arange(flows.shape[2]), len(table))
    members = pd.DataFrame({**keys, "member": numbers, "flow": flows.ravel()}, copy=False)
    return {"forecasts.parquet": table, "members.parquet": members}


def series_table(basin: BasinSplit, outcomes: Sequence[Outcome]) -> pd.DataFrame:
    record = basin.cleaned
    period = np.full(len(record), "", dtype=object)
    for name, positions in basin.fold.periods.items():
        period[positions] = name
    forecasts = {f"predicted_{outcome.lead}": np.full(len(record), np.nan) for outcome in outcomes}
    for outcome in outcomes:
        forecasts[f"predicted_{outcome.lead}"][outcome.valid] = outcome.forecast.predicted
    marks = record.filled.add_prefix("filled_")
    results = pd.DataFrame({"period": period, **forecasts}, record.times)
    return pd.concat([record.data, marks, results], axis=1).reset_index(names="time")


def basin_table(basin: BasinSplit, inputs: list[str], notes: Sequence[Note]) -> pd.DataFrame:
    record = basin.cleaned
    row: dict[str, object] = {"name": record.name}
    for key in ("latitude", "longitude", "area_km2", "utc_offset"):
        row[key] = np.nan if getattr(record, key) is None else float(getattr(record, key))
    row["flow_unit"] = record.flow_unit or ""
    row["step_seconds"] = int(record.step.total_seconds())
    row |= _period_ends(record, basin.fold)
    row["has_flow"] = not np.isnan(basin.observed).all()
    row["test_hash"] = _hash(basin.observed[basin.fold.test])
    row["flow_hash"] = _hash(basin.observed[~np.isnan(basin.observed)])
    row["missing_flow"] = int(np.isnan(record.flow).sum())
    row["missing_weather"] = int(record.without_upstream().inputs.isna().to_numpy().sum())
    row["filled"] = int(record.filled.to_numpy().sum())
    row["weather"] = "\n".join(inputs)
    row["known_ahead"] = "\n".join(record.known_ahead)
    row["notes"] = "\n".join(map(str, notes))
    return pd.DataFrame([row])


def _hash(flow: np.ndarray) -> str:
    values = np.nan_to_num(flow, nan=np.inf).astype(np.float32)
    return hashlib.sha256(values.tobytes()).hexdigest()[:16]


def folds_table(record: Record, folds: Mapping[int, Fold]) -> pd.DataFrame:
    return pd.DataFrame(
        {"fold": number, **_period_ends(record, fold), "gap_steps": fold.gap}
        for number, fold in folds.items()
    )


def testing_folds(record: Record, folds: Mapping[int, Fold]) -> pd.Series[int]:
    """At each step, the number of the fold that tests it, if any does."""
    numbers = pd.Series(pd.NA, range(len(record)), "Int64")
    for number, fold in folds.items():
        numbers.iloc[fold.test] = number
    return numbers


def _period_ends(record: Record, fold: Fold) -> dict[str, str]:
    found: dict[str, str] = {}
    for name, period in fold.periods.items():
        times = record.times[period]
        ends = map(format_time, times[[0, -1]]) if len(times) else ("", "")
        found |= zip((f"{name}_start", f"{name}_end"), ends, strict=True)
    return found


def notes_table(notes: Sequence[Note]) -> pd.DataFrame:
    rows = [(note.level, note.text) for note in notes]
    return pd.DataFrame(rows, columns=["level", "text"], dtype="str")
