"""Find the table in a text file or a workbook, and give its cells as text."""

import re
from dataclasses import dataclass
from pathlib import Path

import pandas as pd

from hydrocast.base.errors import HydrocastError, unknown
from hydrocast.base.text import read_text
from hydrocast.sheets.body import read_body
from hydrocast.sheets.layout import (
    TOP_LINES,
    Layout,
    Row,
    find_outline,
    has_number,
    split_top,
)

WORKBOOKS = {".xlsx", ".xlsm", ".xls", ".ods"}
SUFFIXES = {".csv", ".tsv", ".txt", ".dat", *WORKBOOKS}
MAX_TEXT_MB, MAX_WORKBOOK_MB, MAX_COLUMNS = 1000, 100, 2000


@dataclass(frozen=True)
class Dialect:
    """The user's settings for what a file leaves open. Errors name them as the remedy.

    Attributes:
        group: Their prefix, such as `dataset`. It is empty for a reader without such settings.
        sheet: The sheet of a workbook.
        date_order: `dmy`, `mdy` or `ymd`.
        decimal: `point` or `comma`.
        missing: More codes for a gap, or None for a reader without that setting.
    """

    group: str = ""
    sheet: str | None = None
    date_order: str | None = None
    decimal: str | None = None
    missing: tuple[str, ...] | None = None


@dataclass(frozen=True)
class Sheet:
    """A table's cells as text.

    Attributes:
        header_line: The header's line number, from 1. With no header, that of the first row.
        beside_header: The row above the header, then any between it and the data.
        cells: The data, with columns by position and rows by line number.
        top: Every row above the data.
    """

    path: Path
    dialect: Dialect
    separator: str
    header_line: int
    header: Row
    beside_header: list[Row]
    cells: pd.DataFrame
    top: list[Row]


def read_sheet(path: Path, layout: Layout, dialect: Dialect) -> Sheet:
    """Find the table in a text file or a workbook.

    Args:
        path: The file, with any separator and encoding.
        layout: How to tell the header and the data from titles and remarks.
        dialect: The user's settings. The result keeps them, for reading dates and numbers.

    Returns:
        The cells, without empty rows and comments.
    """
    is_workbook = path.suffix.lower() in WORKBOOKS
    limit = MAX_WORKBOOK_MB if is_workbook else MAX_TEXT_MB
    if path.stat().st_size > limit * 1e6:
        raise HydrocastError(f"{path} is over {limit} MB. Split it into a file for each basin.")
    return find_sheet(
        path,
        _from_workbook(path, layout, dialect) if is_workbook else read_text(path),
        layout,
        dialect,
    )


def find_sheet(path: Path, text: str, layout: Layout, dialect: Dialect) -> Sheet:
    """As `read_sheet`, for the `text` of a file that is already read."""
    separator, rows = split_top(text, layout)
    if not separator and layout.is_keyed:
        raise HydrocastError(f"{path} has no header with {layout.content}. Add that line.")
    if not separator:
        raise HydrocastError(
            f"{path} has no rows with {layout.content} in its first {TOP_LINES} lines. "
            "Give a CSV, TSV or Excel table of daily or finer steps"
            + (", or choose another dataset=." if dialect.group == "dataset" else ".")
        )
    outline = find_outline(path, separator, rows, layout)
    if outline.width > MAX_COLUMNS:
        raise HydrocastError(f"{path} has {outline.width} columns; the limit is {MAX_COLUMNS}.")
    if separator == " ":
        text = re.sub(r"(?m)^ | $", "", re.sub(r"[ \t]+", " ", text))
    content = [text.encode()]
    del text  # neither is kept here, or a large file would be in memory three times
    cells = read_body(path, content.pop(), outline, layout)
    above, header, *below = outline.names
    top = rows[: outline.start]
    return Sheet(path, dialect, separator, outline.head + 1, header, [above, *below], cells, top)


def _from_workbook(path: Path, layout: Layout, dialect: Dialect) -> str:
    from hydrocast.sheets.workbook import sheets_as_text

    sheets, wanted, setting = sheets_as_text(path), dialect.sheet, f"{dialect.group}.sheet"
    if wanted is not None:
        if wanted not in sheets:
            raise unknown(f"{setting} of {path}:", wanted, sheets)
        return sheets[wanted]
    if layout.is_keyed:
        return next((text for text in sheets.values() if split_top(text, layout)[0]), "")
    sizes = {name: _rows_with_values(text, layout) for name, text in sheets.items()}
    # A sheet of notes may have a date or two.
    tables = [name for name, size in sizes.items() if size > 2] or [n for n in sizes if sizes[n]]
    if len(tables) > 1:
        raise HydrocastError(
            f"{path} has data on the sheets {', '.join(tables)}. Choose one with {setting}."
        )
    return sheets[tables[0]] if tables else ""


def _rows_with_values(text: str, layout: Layout) -> int:
    anchored = ((row, layout.anchor(row)) for row in split_top(text, layout)[1] if row)
    return sum(at is not None and has_number(row[:at] + row[at + 1 :]) for row, at in anchored)
