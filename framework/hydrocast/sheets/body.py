"""The cells of a table's rows of data, without empty rows, comments and remarks."""

import re
from pathlib import Path

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.csv

from hydrocast.sheets.errors import LineError, cut_short, first_line, uneven
from hydrocast.sheets.layout import (
    REMARK,
    SHEET_ERROR,
    Layout,
    Outline,
    Row,
    has_number,
    has_room,
    split_line,
)

PADDING = ' \t\xa0"'


def read_body(path: Path, content: bytes, outline: Outline, layout: Layout) -> pd.DataFrame:
    """The cells as text, by line number and position."""
    cells, others = _parse(path, content, outline, _kept(content, outline, layout))
    last = outline.start + len(cells) + len(others)
    open_line = 0 if content.endswith(b"\n") else last
    if b'"' in content:
        _refuse_open_quote(path, cells, outline.separator)
    del content
    for position in cells:
        if _is_padded(cells[position]):
            cells[position] = cells[position].str.strip(PADDING)
    if open_line and open_line not in others:
        _refuse_cut_number(path, cells[outline.usual - 1].tail(50))
    cells = _without_comments(cells, outline, layout)
    rows = _rows_of_data(others, cells, outline, layout)
    if layout.ends_in_comment and "comment" in outline.names[1][-1].lower():
        rows = {line: _with_whole_comment(row, outline) for line, row in rows.items()}
    _refuse_uneven(path, rows, cells, outline, open_line)
    for position in range(outline.usual, outline.width):
        cells[position] = ""
    if not rows:
        return cells
    padded = [(row + [""] * outline.width)[: outline.width] for row in rows.values()]
    return pd.concat(
        [cells, pd.DataFrame(padded, list(rows), dtype="str")], join="inner"
    ).sort_index()


def _kept(content: bytes, outline: Outline, layout: Layout) -> list[int]:
    """The columns to parse. Those at both ends, and any with a quote, show damage."""
    positions, header = list(range(outline.usual)), outline.names[1]
    if layout.needed is None or outline.anchor or b'"' in content:
        return positions
    needed = layout.needed(header)
    return [i for i in positions if i in (0, positions[-1]) or header[i] in needed]


def _parse(
    path: Path, content: bytes, outline: Outline, kept: list[int]
) -> tuple[pd.DataFrame, dict[int, str]]:
    """The rows of the usual width, and the text of the others."""
    others: dict[int, str] = {}

    def set_aside(row: pa.csv.InvalidRow) -> str:
        others[row.number] = row.text
        return "skip"

    names, start = list(map(str, range(outline.usual))), outline.start
    block = min(2**16 * outline.usual, 2**20)  # larger ones leave more memory taken
    try:
        table = pa.csv.read_csv(
            pa.py_buffer(content),
            pa.csv.ReadOptions(
                column_names=names, skip_rows=start, use_threads=False, block_size=block
            ),
            pa.csv.ParseOptions(
                delimiter=outline.separator,
                newlines_in_values=True,
                ignore_empty_lines=False,
                invalid_row_handler=set_aside,
            ),
            pa.csv.ConvertOptions(
                column_types=dict.fromkeys(names, pa.large_string()),
                include_columns=list(map(str, kept)),
                check_utf8=False,
            ),
        )
    except pa.ArrowInvalid:
        line = min(others, default=start + 1)
        raise LineError(
            path, line, "the rows from here on are uneven, or a quote is open."
        ) from None
    lines: pd.Index = pd.RangeIndex(start + 1, start + 1 + len(table) + len(others))
    if others:
        lines = lines.delete([line - start - 1 for line in others])
    return table.to_pandas().set_axis(kept, axis=1).set_axis(lines), others


def _is_padded(column: pd.Series[str]) -> bool:
    """Asked piece by piece, which spares a large table a copy of itself."""
    for piece in pa.chunked_array(column).chunks:
        characters = bytes(piece.buffers()[2] or b"")
        may_be = any(byte in characters for byte in PADDING.encode())
        if may_be and not pc.utf8_trim(piece, PADDING).equals(piece):
            return True
    return False


def _without_comments(cells: pd.DataFrame, outline: Outline, layout: Layout) -> pd.DataFrame:
    is_doubtful = cells[0] < "$"  # it is empty, or may start with `#`
    if not is_doubtful.any():
        return cells
    doubtful = cells[is_doubtful]
    first = doubtful[0]
    is_comment = first.str.startswith("#") & ~first.str.match(SHEET_ERROR)
    if layout.is_keyed:
        is_comment = first.str.match(REMARK)
    elif outline.anchor and is_comment.any():
        # `#12` on many dated rows is an id, but `#Upper` beside `Upper` is a row commented out.
        present = set(cells[0].unique())
        for name, rows in doubtful[is_comment & first.duplicated(keep=False)].groupby(0):
            is_dated = layout.anchor(rows.iloc[0].tolist()) == outline.anchor
            if is_dated and str(name).lstrip("# ") not in present:
                is_comment[rows.index] = False
    return cells.drop(doubtful.index[is_comment | (doubtful == "").all(axis=1)])


def _rows_of_data(
    others: dict[int, str], cells: pd.DataFrame, outline: Outline, layout: Layout
) -> dict[int, Row]:
    """Those rows of another width that are no remark or footer."""
    if not others:
        return {}
    rows, last_line, last_opening = {}, cells.index[-1], cells[0].iloc[-1]
    ids = set(cells[0].unique()) if outline.anchor else set()
    for line, text in others.items():
        row = split_line(text.replace("\n", " "), outline.separator)
        if not any(row) or (row[0][:1] == "#" and row[0] not in ids):
            continue
        if (
            row[0][:1].isdigit()
            or (line < last_line and len(row) > 1 and re.search(r"\d", text))
            or (row[0] and last_opening.startswith(row[0]))
            or (len(row) > 1 and layout.anchor(row) == outline.anchor)
        ):
            rows[line] = row
    return rows


def _with_whole_comment(row: Row, outline: Outline) -> Row:
    cells, comment = row[: outline.width - 1], row[outline.width - 1 :]
    return [*cells, f"{outline.separator} ".join(comment)] if not has_number(comment[:1]) else row


def _refuse_uneven(
    path: Path, rows: dict[int, Row], cells: pd.DataFrame, outline: Outline, open_line: int
) -> None:
    widths = np.array([len(row) for row in rows.values()])
    for line, row in rows.items():
        is_cut = line == open_line and len(row) < widths[:-1].min(initial=outline.usual)
        # In an otherwise full table, one short row may have lost any of its cells.
        is_damaged = (
            len(rows) == 1
            and line < cells.index[-1]
            and outline.anchor + 1 < len(row) < outline.usual
            and cells[outline.usual - 1].str.contains(r"\d").all()
        )
        if is_cut or is_damaged or len(row) < outline.fewest or not has_room(outline.names[1], row):
            raise uneven(path, line, len(row), outline.width)


def _refuse_open_quote(path: Path, cells: pd.DataFrame, separator: str) -> None:
    """A quote that is not closed swallows the rows after it."""
    row = rf"\n.*\d.*[{separator}].*\d"
    for _, column in cells.items():
        if line := first_line(column[column.str.contains("\n", regex=False)].str.contains(row)):
            raise LineError(path, line, "a quote is opened and not closed. Remove it.")


def _refuse_cut_number(path: Path, last: pd.Series[str]) -> None:
    """If all other numbers have the same decimals, a last one with fewer has been cut."""
    decimals = last.str.extract(r"[.,](\d+)$", expand=False).str.len().fillna(0).to_numpy()
    if len(decimals) > 10 and decimals[-1] < decimals[:-1].min() == decimals.max():
        raise cut_short(path, last.index[-1])
