"""The daily tables of large-sample datasets, whose columns are known by name."""

from collections.abc import Callable, Collection, Mapping, Sequence
from pathlib import Path

import pandas as pd

from hydrocast import HydrocastError
from hydrocast.sheets import (
    Dialect,
    Layout,
    LineError,
    Numbers,
    date_position,
    find_sheet,
    first_line,
    parse_times,
    read_text,
)

Chooser = Callable[[list[str]], dict[str, str]]
"""Given a file's headers, says which to read, and under what names."""


def choose_columns(
    headers: list[str], known: Mapping[str, Sequence[str]], asked: Collection[str]
) -> dict[str, str]:
    """Pick a file's columns, whatever their letter case and any unit in brackets.

    Args:
        headers: The file's headers.
        known: For each variable its headers in lower case, best first.
        asked: Other columns to read, under their own names in lower case.

    Returns:
        Each chosen header, with its name in the record.
    """
    plain = {"_".join(header.partition("(")[0].lower().split()): header for header in headers}
    wanted = {**known, **{name: [name] for name in asked if name not in known}}
    found = {name: [plain[h] for h in listed if h in plain] for name, listed in wanted.items()}
    return {matches[0]: name for name, matches in found.items() if matches}


def read_daily(path: Path, choose: Chooser) -> pd.DataFrame:
    """The chosen columns of a table with a column `date`, by day and under the file's headers."""
    text = read_text(path)
    layout = Layout(
        "a date and a value",
        date_position,
        _is_date_header,
        needed=lambda header: [*choose(header), *filter(_is_date_header, header)],
    )
    above, _, last = text[-20_000:].rpartition("\n")
    previous = above.rpartition("\n")[2]
    if last[:1].isdigit() and any(last.count(mark) < previous.count(mark) - 1 for mark in ",;\t"):
        raise HydrocastError(f"{path} is cut short. Restore the original file.")
    sheet = find_sheet(path, text, layout, Dialect())
    names = [header.lower() for header in sheet.header]
    if "date" not in names:
        raise LineError(path, sheet.header_line, "no column is called date. Restore the header.")
    days = parse_times(sheet, sheet.cells[names.index("date")])[0]["day"]
    positions = {header: sheet.header.index(header) for header in choose(sheet.header)}
    numbers = Numbers(sheet, list(positions.values()))
    table = pd.DataFrame({h: numbers.require(p) for h, p in positions.items()}, days.index)
    rows = table.assign(date=days).drop_duplicates()
    if line := first_line(rows["date"].duplicated() | ~rows["date"].dt.year.between(1800, 2100)):
        raise LineError(path, line, "the date is impossible, or is there twice. Correct it.")
    return rows.set_index("date")


def _is_date_header(cell: str) -> bool:
    return cell.lower() == "date"
