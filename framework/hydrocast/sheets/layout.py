"""Find a table's separator, header and first row among the first lines of a text."""

import csv
import re
from collections import Counter
from collections.abc import Callable, Collection
from dataclasses import dataclass
from itertools import groupby, islice
from pathlib import Path

from hydrocast.sheets.errors import LineError, no_header, uneven

TOP_LINES = 500  # the table must start within these
LONG_RUN = 20  # metadata may have dated rows too, but not so many in a row
SEPARATORS = "\t;,| "  # a later one may also stand within a cell
SHEET_ERROR = "#[A-Z/0]+[!?]?$"  # such as #N/A, which starts no comment
REMARK = "#( |$)"  # in a keyed table, where #12 is an id
NUMBER = r"[-+−]?\d[\d.,]*"

Row = list[str]


@dataclass(frozen=True)
class Layout:
    """How to tell a table's rows from the text around it.

    Attributes:
        content: What a row of data holds, for messages: "a date and a value".
        anchor: Gives the position of that content in a row, or None if the row lacks it.
        known: Whether a cell is a column name.
        is_loose: Whether the header may be absent, and rows may leave off their last cells.
        is_keyed: Whether rows may hold anything, so that only the header shows where they start.
            It is the first row with a known name and another cell.
        ends_in_comment: Whether a last column of comments may hold separators without quotes.
        needed: Given the header, names the only columns that will be read. The sheet may then
            lack the cells of others, which saves time in a wide table.
    """

    content: str
    anchor: Callable[[Row], int | None]
    known: Callable[[str], bool]
    is_loose: bool = False
    is_keyed: bool = False
    ends_in_comment: bool = False
    needed: Callable[[Row], Collection[str]] | None = None

    def is_header(self, row: Row) -> bool:
        """Whether a row may head a keyed table."""
        return sum(map(bool, row)) > 1 and any(map(self.known, row))


@dataclass(frozen=True)
class Outline:
    """Where a table lies in its text. Rows are counted from 0.

    Attributes:
        head: The header's row, or `start` if there is none.
        start: The first row of data.
        names: The row above the header, the header, and any rows below it, all of one width.
        anchor: The position of the layout's content in a row of data.
        usual: The number of cells in most rows.
        fewest: The number of cells that a row must have.
    """

    separator: str
    head: int
    start: int
    names: list[Row]
    anchor: int
    usual: int
    fewest: int

    @property
    def width(self) -> int:
        return len(self.names[1])


def split_line(line: str, separator: str) -> Row:
    line = " ".join(line.split()).replace("# ", "#") if separator == " " else line
    cells = csv.reader([line[:100_000]], delimiter=separator, skipinitialspace=True)
    return list(map(str.strip, next(cells, [])))


def split_top(text: str, layout: Layout) -> tuple[str, list[Row]]:
    """The separator under which the first lines hold rows of data, and those lines' cells."""
    lines = [m[0] for m in islice(re.finditer(r".*\n|.+", text), TOP_LINES)]
    separator = (_separator_of_header if layout.is_keyed else _separator_of_rows)(lines, layout)
    return separator, [split_line(line, separator) for line in lines] if separator else []


def _separator_of_header(lines: list[str], layout: Layout) -> str:
    ways = ((line, separator) for line in lines for separator in SEPARATORS.strip(" "))
    return next((mark for line, mark in ways if layout.is_header(split_line(line, mark))), "")


def _separator_of_rows(lines: list[str], layout: Layout) -> str:
    filled = [line for line in lines if re.match(r"(?!#(?!\w[\w -]*[,;\t|])).*?\d", line)]
    sample = filled[:: len(filled) // 20 + 1]

    def rows_of_data(separator: str) -> int:
        rows = (split_line(line, separator) for line in sample)
        return sum(len(row) > 1 and layout.anchor(row) is not None for row in rows)

    counts = {separator: rows_of_data(separator) for separator in SEPARATORS}
    return next((mark for mark, count in counts.items() if count > max(counts.values()) / 2), "")


def find_outline(path: Path, separator: str, rows: list[Row], layout: Layout) -> Outline:
    """Tell the header and the data from the rest of a text's first `rows`."""
    if layout.is_keyed:
        return _below_header(path, separator, rows, layout)
    anchors = {i: layout.anchor(row) for i, row in enumerate(rows) if any(row)}
    anchor = Counter(a for a in anchors.values() if a is not None).most_common(1)[0][0]
    dated = [i for i in anchors if anchors[i] == anchor]
    ids = Counter(rows[i][0] for i in dated if anchor and separator != " ")
    is_plain = re.compile(f"(?!#)|{SHEET_ERROR}" if anchor else "(?!#)").match
    data = [i for i in dated if is_plain(rows[i][0]) or ids[rows[i][0]] > 1] or dated
    head, start = _locate(rows, data, layout)
    if head == start and not layout.is_loose:
        raise no_header(path, start + 1)
    body = [rows[i] for i in data if i >= start]
    usual = Counter(map(len, body)).most_common(1)[0][0]
    first = next(row for row in body if len(row) == usual)
    above, header, *below = map(_names, [*[[], *rows][head : start + 1], [""] * usual])
    if separator == " " and len(header) > usual:  # `Q (m3/s)` is one name
        header = re.split(r" (?![(\[])", " ".join(header))
    # R gives its row names no heading, and spaces split a date from its clock.
    is_shifted = (
        len(header) == usual - 1
        and first[-1] != ""
        and (separator == " " or not re.search("(?i)dat|time", header[0]))
    )
    top = [[""] * is_shifted + row for row in [above, header, *below[:-1]]]
    longest = max(body, key=len)
    fewest = 1 if layout.is_loose else usual
    if layout.is_loose and separator == " ":  # spaces do not show which number is absent
        fewest = max((i + 1 for i, c in enumerate(longest) if re.search(r"\d", c)), default=1)
    if (separator == " " or not layout.is_loose) and any(top[1][len(longest) :]):
        if layout.is_loose:
            cause = f"the header has {len(top[1])} names, but the rows have {len(longest)} cells."
            raise LineError(path, head + 1, f"{cause} Give each column one name, without spaces.")
        raise uneven(path, start + 1, len(longest), len(top[1]))
    if any(first[len(top[1]) :]) and not has_room(top[1], first):
        raise uneven(path, rows.index(first) + 1, usual, len(top[1]))
    width = max(usual, len(top[1]) * layout.is_loose)
    names = [(row + [""] * width)[:width] for row in top]
    return Outline(separator, head, start, names, anchor, usual, fewest)


def _below_header(path: Path, separator: str, rows: list[Row], layout: Layout) -> Outline:
    head = next(i for i, row in enumerate(rows) if layout.is_header(row))
    header, width = _names(rows[head]), len(rows[head])
    body = (row for row in rows[head + 1 :] if any(row) and not re.match(REMARK, row[0]))
    widths = Counter(map(len, body))
    if not widths:
        raise LineError(path, head + 1, "the table has no rows. Add them.")
    usual = width if width in widths else widths.most_common(1)[0][0]
    if usual > width:
        line, row = next(r for r in enumerate(rows, 1) if r[0] > head and len(r[1]) == usual)
        if any(row[width:]):
            raise uneven(path, line, usual, width)
        header += [""] * (usual - width)
    return Outline(separator, head, head + 1, [[""] * len(header), header], 0, usual, 1)


def has_room(header: Row, row: Row) -> bool:
    """Whether a row keeps to the named columns, but for a remark that stands apart."""
    width = len(header)
    if len(row) <= width or (width == 2 and not re.search(r"\d", "".join(row[2:]))):  # a flag
        return True
    named = max((i + 1 for i, name in enumerate(header) if name), default=width)
    return not row[named] and (named < width or any(row[named:]))


def has_number(row: Row) -> bool:
    return any(re.fullmatch(NUMBER, cell) for cell in row)


def _locate(rows: list[Row], data: list[int], layout: Layout) -> tuple[int, int]:
    """The positions of the header and of the first row of data. With no header, they are equal."""

    def likeness(i: int) -> tuple[int, int]:
        names = _names(rows[i])
        return sum(map(layout.known, names)), sum(map(bool, names))

    # A title may hold a date too, so the header is sought above a row well into the data.
    inside = data[min(len(data) - 1, 5)]
    above = [i for i in reversed(range(inside)) if any(rows[i]) and i not in data]
    if layout.is_loose and not any(likeness(i)[0] > 1 and not _is_fact(rows[i]) for i in above):
        inside = _first_long_run(rows, data)
        texts = [i for i in reversed(range(inside)) if any(rows[i]) and i not in data]
        last_fact = next((i for i in texts if _is_fact(rows[i])), -1)
        inside = next(i for i in data if i > last_fact)
        above = [
            i
            for i in texts
            if last_fact < i < inside
            and (likeness(i)[0] or (likeness(i)[1] > 1 and rows[i][0][:1] != "#"))
            and len(rows[i]) >= len(rows[inside]) - 1
        ]
    head = max(above, key=likeness, default=None)
    if head is None:
        return (inside, inside) if layout.is_loose else (data[0], data[0])
    if layout.is_loose and likeness(head)[0] > 1:  # joined files repeat their header
        head = min(i for i in above if (rows[i][0], likeness(i)) == (rows[head][0], likeness(head)))
    numbered = (
        i
        for i in range(head + 1, inside)
        if i in data or (has_number(rows[i]) and rows[i][0][:1] != "#")
    )
    return head, next(numbered, inside)


def _is_fact(row: Row) -> bool:
    """Whether a row is metadata, such as `Unit:;m³/s` or `data,first,2011-03-05`."""
    is_fact = (re.search(r":$|^\d{4}-\d\d-\d\d|^\d\d?[./]\d\d?[./]\d{4}", cell) for cell in row)
    return row[0][:1] != "#" and any(is_fact)


def _first_long_run(rows: list[Row], data: list[int]) -> int:
    in_data = set(data)
    filled = (i for i, row in enumerate(rows) if i in in_data or (any(row) and row[0][:1] != "#"))
    runs = [list(run) for is_data, run in groupby(filled, in_data.__contains__) if is_data]
    return max(runs, key=lambda run: min(len(run), LONG_RUN))[0]


def _names(row: Row) -> Row:
    return [" ".join(cell.lstrip("#").split()) for cell in row]
