"""Tables with a row for each id, such as one of gauges or of their attributes."""

import re
import unicodedata
from collections.abc import Collection, Iterable, Sequence
from dataclasses import replace
from pathlib import Path

import pandas as pd

from hydrocast.sheets.errors import LineError
from hydrocast.sheets.layout import Layout, has_number
from hydrocast.sheets.numbers import MISSING_WORDS
from hydrocast.sheets.sheet import Dialect, Sheet, read_sheet


def read_keyed(path: Path, keys: Sequence[str], ends_in_comment: bool = False) -> tuple[Sheet, int]:
    """Read a table whose rows are known by an id, not by a date.

    Args:
        path: A text file or a workbook, perhaps with a title and a row of units.
        keys: The names that the column of ids may have, best first, as `plain_name` spells them.
        ends_in_comment: As for a `Layout`.

    Returns:
        The table, and the position of its ids.
    """
    layout = Layout(
        f"'{keys[0]}' and another column",
        lambda row: 0,
        lambda cell: plain_name(cell) in keys,
        is_keyed=True,
        ends_in_comment=ends_in_comment,
    )
    sheet = read_sheet(path, layout, Dialect())
    names = list(map(plain_name, sheet.header))
    if twice := [name for name in names if name and names.count(name) > 1]:
        raise LineError(
            path, sheet.header_line, f"two columns are called '{twice[0]}'. Rename one."
        )
    key = next(names.index(name) for name in keys if name in names)
    cells = sheet.cells[sheet.cells[key] != sheet.header[key]]  # joined files repeat their header
    if len(cells) and not cells[key].iloc[0] and not has_number(cells.iloc[0].tolist()):  # units
        cells = cells.iloc[1:]
    return replace(sheet, cells=cells), key


def plain_name(header: str) -> str:
    """A header in lower case and with underscores: `area_km2` for `Area (km²)`."""
    return "_".join(re.findall(r"[^\W_]+", unicodedata.normalize("NFKC", header).lower()))


def filled_cells(sheet: Sheet, position: int) -> pd.Series[str]:
    """A column's text by line number, without the empty cells and words such as NA."""
    cells = sheet.cells[position]
    return cells[~cells.str.lower().isin(MISSING_WORDS)]


def match_ids(written: Iterable[str], ids: Collection[str]) -> dict[str, str]:
    """Undo what saving does to ids: a spreadsheet drops leading zeros, and pandas may add `.0`.

    Args:
        written: The ids as a table has them.
        ids: The true ids.

    Returns:
        For each written id, the true one; or itself, if none or several could be meant.
    """
    texts, known = set(written), set(ids)
    by_digits: dict[str, list[str]] = {}
    for unlisted in known - texts:
        by_digits.setdefault(unlisted.lstrip("0"), []).append(unlisted)

    def match(text: str) -> str:
        whole = text.removesuffix(".0")
        if text in known or not whole.isdigit():
            return text
        matches = by_digits.get(whole.lstrip("0"), [])
        return matches[0] if len(matches) == 1 and whole not in known else whole

    return {text: match(text) for text in texts}
