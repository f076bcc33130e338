"""What a reader should know before trusting the scores: failures, gaps and the runs' notes."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from operator import itemgetter
from pathlib import Path
from typing import NamedTuple

import pandas as pd

from hydrocast.analysis.comparison import Comparison
from hydrocast.base.files import read_csv, text_columns
from hydrocast.base.notes import Note
from hydrocast.report.wording import counted, listed
from hydrocast.results.comparable import common_basins, ungauged
from hydrocast.results.run_folder import Run

MOST_NOTES = 100
MOST_WARNINGS = 8
NoteRow = tuple[str, str, Note]  # with its run and its basin


class NoteLine(NamedTuple):
    """A note as the page shows it. `runs` or `basins` is empty if the note holds for all."""

    runs: str
    basins: str
    text: str


def notes_of(run: Run) -> list[tuple[str, Note]]:
    """A run's notes, each with its basin."""
    rows = run.notes[["basin", "text", "level"]].to_numpy()
    return [(basin, Note(text, level)) for basin, text, level in rows]


def gather(rows: Iterable[NoteRow]) -> list[tuple[Note, list[str], list[str]]]:
    """Each note once, with its runs and basins. That of the most basins comes first."""
    runs: dict[Note, dict[str, None]] = defaultdict(dict)
    basins: dict[Note, dict[str, None]] = defaultdict(dict)
    for run, basin, note in rows:
        runs[note][run] = basins[note][basin] = None
    commonest = sorted(basins, key=lambda note: -len(basins[note]))
    return [(note, list(runs[note]), list(basins[note])) for note in commonest]


def notes(comparison: Comparison, level: str, most: int = MOST_NOTES) -> list[NoteLine]:
    """The notes of one level on the compared basins."""
    compared = set(comparison.basins)
    rows = (
        (label, basin, note)
        for label, run in comparison.runs.items()
        for basin, note in sorted(notes_of(run), key=itemgetter(0))
        if basin in compared and note.level == level
    )
    return _lines(rows, most, len(comparison.runs), len(compared))


def failures(comparison: Comparison) -> list[NoteLine]:
    rows = (
        (label, basin, Note(reason))
        for label, seeds in comparison.seeds.items()
        for run in seeds
        for basin, reason in run.failures.to_numpy()
    )
    return _lines(rows, MOST_NOTES)


def uncompared(comparison: Comparison) -> list[str]:
    """The basins that some run was given, but not every run finished."""
    runs = [run for seeds in comparison.seeds.values() for run in seeds]
    given = {
        basin for run in runs for table in (run.basins, run.failures) for basin in table["basin"]
    }
    return sorted(given.difference(common_basins(runs), *map(ungauged, runs)))


def failed_jobs(runs: Sequence[Run], report: Path) -> list[NoteLine]:
    """The jobs of the runs' sweeps that gave no result. A job's own report leaves them out."""
    sweeps = {run.path.parent for run in runs if run.path.resolve() != report.parent.resolve()}
    failed = []
    for sweep in sorted(sweep for sweep in sweeps if (sweep / ".hydra").exists()):
        jobs = (Run(file.parent) for file in sweep.glob("*/run.json"))
        finished = {run.label for run in jobs if run.has_results}
        if (file := sweep / "failures.csv").exists():
            rows = read_csv(file, text_columns("job", "basin", "reason")).to_numpy()
            failed += [(job, basin, Note(why)) for job, basin, why in rows if job not in finished]
    return _lines(failed, MOST_WARNINGS)


def gaps(comparison: Comparison) -> str:
    columns = ["missing_flow", "missing_weather", "filled"]
    counts = pd.concat(run.basins.set_index("basin")[columns] for run in comparison.runs.values())
    most = counts.groupby("basin").max().loc[comparison.basins]
    flow, weather, filled = map(int, most.sum())
    if not flow + weather + filled:
        return "No value was missing, and none was filled."
    where = f" in {counted(int(most.any(axis=1).sum()), 'basin')}" if len(most) > 1 else ""
    return (
        f"The records have gaps{where}. Cleaning filled {counted(filled, 'value')}, which left "
        f"{counted(flow, 'flow')} and {counted(weather, 'weather value')} missing. "
        "Models got gaps in their inputs closed from the past. Only observed flows are scored."
    )


def _lines(rows: Iterable[NoteRow], most: int, runs: int = 0, basins: int = 0) -> list[NoteLine]:
    """The first `most` notes. A list that would name all the `runs` or `basins` is left empty."""

    def named(names: list[str], total: int) -> str:
        return "" if len(names) == total else listed(names, 12)

    lines = [NoteLine(named(r, runs), named(b, basins), note.text) for note, r, b in gather(rows)]
    rest = f"And {len(lines) - most:,} more, in the files basins.csv and failures.csv of the runs."
    return lines if len(lines) <= most else [*lines[:most], NoteLine("", "", rest)]
