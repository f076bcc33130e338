"""Text to numbers, with either decimal mark and the usual codes for a missing value."""

import re
from collections.abc import Sequence
from contextlib import suppress

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from hydrocast.sheets.errors import LineError
from hydrocast.sheets.sheet import Sheet

MISSING_WORDS = ["", "na", "n/a", "n.a.", "#n/a", "#nv", "<na>", "nan", "null", "none", "nd"]
MISSING_WORDS += ["missing", "nodata", "-", "--", "---", "–", "—", ".", "?", "inf", "-inf"]
MISSING_WORDS += ["lücke", "lacune"]
MISSING_NUMBERS = [-99, -99.9, -99.99, -999, -999.9, -999.99, -9999, -9999.9, -9999.99]
MISSING_NUMBERS += [-99999, -999999, -32768]
FILL_VALUE = 1e19  # and beyond: what NetCDF and DSS exports put in gaps
SAMPLE = 1000  # rows that nearly always show the decimal mark
EITHER_WAY = r"[-+]?[1-9]\d{0,2}[.,]\d{3}"


def _spelt_with(mark: str) -> str:
    group = "[,' ]" if mark == "." else "[.' ]"
    whole = rf"(\d+|[1-9]\d{{0,2}}({group}\d{{3}})+)"
    number = rf"[-+]?({whole}([{mark}]\d*)?|[{mark}]\d+)(e[-+]?\d+)?"
    return number.replace(r"\d", "[0-9]")  # not the digits of other scripts


class Numbers:
    """Reads columns of a sheet as numbers, in the file's units and with NaN for gaps.

    Args:
        sheet: The table.
        positions: All columns that will be read. One's decimal mark can settle another's.
        codes: The negative numbers that mark a gap.
    """

    def __init__(
        self, sheet: Sheet, positions: list[int], codes: Sequence[float] = MISSING_NUMBERS
    ) -> None:
        self.sheet, self.decimal, self.codes = sheet, sheet.dialect.decimal, codes
        self.marks = {"point": {"."}, "comma": {","}, None: set()}[self.decimal]
        columns = [sheet.cells[position] for position in positions]
        for rows in (SAMPLE, None):
            if columns and not self.marks:
                self.marks = _marks_shown(pd.concat([column.iloc[:rows] for column in columns]))

    def read(self, position: int) -> tuple[NDArray[np.float64], pd.Series[str]]:
        """A column's values, and those of its cells that are neither a number nor missing."""
        cells, missing = self.sheet.cells[position], self.sheet.dialect.missing or ()
        words = [*MISSING_WORDS, *(code.lower() for code in missing)]
        values, unread = self._plain(cells, words), cells.iloc[:0]
        if values is None:
            text = cells.str.lower()
            text = text.mask(text.isin(words))
            values = self._spelt(text) if holds_numbers(cells) else np.full(len(cells), np.nan)
            unread = cells[np.isnan(values) & text.notna().to_numpy()]
        is_gap = values > FILL_VALUE
        for code in pd.to_numeric(list(missing), errors="coerce") if missing else ():
            is_gap |= values == code
        low = np.flatnonzero(values <= max(self.codes, default=-FILL_VALUE))
        is_gap[low] |= np.isin(values[low], self.codes) | (values[low] < -FILL_VALUE)
        return np.where(is_gap, np.nan, values), unread

    def require(self, position: int) -> NDArray[np.float64]:
        """A column's values. A cell that is neither a number nor missing is an error."""
        values, unread = self.read(position)
        if len(unread):
            dialect, header = self.sheet.dialect, self.sheet.header[position]
            cause = f"'{unread.iloc[0]:.40}' in column '{header}' is not a number"
            remedy = "Correct it"
            if dialect.missing is not None:
                remedy += f", or if it marks a gap, add it to {dialect.group}.missing=[...]"
            raise LineError(self.sheet.path, unread.index[0], f"{cause}. {remedy}.")
        return values

    def _plain(self, cells: pd.Series[str], words: list[str]) -> NDArray[np.float64] | None:
        """The quick way, for a column that has only numbers with a point, and words for a gap."""
        if self.marks != {"."} and cells.str.contains(".", regex=False).any():
            return None
        with suppress(pa.ArrowInvalid):
            is_empty = cells == ""
            return _floats(cells.mask(is_empty) if is_empty.any() else cells)
        with suppress(pa.ArrowInvalid):
            return _floats(cells.mask(cells.str.lower().isin(words)))
        return None

    def _spelt(self, text: pd.Series[str]) -> NDArray[np.float64]:
        text = text.str.replace("−", "-").str.replace("[\xa0\u202f’]", " ", regex=True)
        first = self._mark(text)
        plain = pd.Series(None, text.index, dtype="str")
        for mark in [first] if self.decimal else [first, *{".", ","} - {first}]:
            digits = text.str.replace(f"[^-+e0-9{mark}]", "", regex=True).str.replace(",", ".")
            plain = plain.fillna(digits.where(text.str.fullmatch(_spelt_with(mark))))
        return _floats(plain)

    def _mark(self, text: pd.Series[str]) -> str:
        """The mark to go by in a cell such as 1,234."""
        either = text[text.str.fullmatch(EITHER_WAY)]
        marks = self.marks
        if not self.decimal:
            marks = _marks_shown(text) or (marks if len(marks) == 1 else set())
        if len(marks) == 1 or either.empty:
            return max(marks, default=".")
        # With fixed decimals every value has the mark; with grouped thousands, small ones lack it.
        used = set(either.str[-4])
        is_fixed = not text.str.fullmatch(r"-?[1-9]\d*").any()
        # Nor is a 0 at the end written unless the decimals are fixed.
        is_free = not either.str.endswith("0").any() and not text.str.fullmatch(r"\d{3}").any()
        if (
            not marks
            and len(used) == 1
            and used <= self._customary_marks()
            and (is_fixed or is_free)
        ):
            return used.pop()
        cause = f"'{either.iloc[0]}' could have decimals or thousands."
        remedy = "Write it as 1234 or as 1.2340."
        if group := self.sheet.dialect.group:
            remedy = f"Set {group}.decimal=point or {group}.decimal=comma."
        raise LineError(self.sheet.path, either.index[0], f"{cause} {remedy}")

    def _customary_marks(self) -> set[str]:
        """The decimal marks that go with the file's separator and its way of writing times."""
        row, separator = " ".join(self.sheet.cells.iloc[0]), self.sheet.separator
        has_dotted_dates = re.search(r"\d\.\d\d?\.\d{4}", row)
        has_point = separator == "," or re.search(r":\d\d\.\d", row)
        if separator == ";" or (has_dotted_dates and separator != ","):
            return {",", "."} if has_point else {","}
        return {"."}


def holds_numbers(cells: pd.Series[str]) -> bool:
    """Whether any of a column's cells is a number."""
    number = r"[-+−]?[.,]?\d[\d.,'’ \xa0]*([eE][-+]?\d+)?"
    return any(cells.iloc[:rows].str.fullmatch(number).any() for rows in (SAMPLE, None))


def stated_number(value: object) -> float | None:
    """A number from a file's metadata, or None if it is no number or is a code for unknown."""
    try:
        number = float(str(value).replace(",", "."))
    except ValueError:
        return None
    return number if np.isfinite(number) and number not in (-999, -9999) else None


def _marks_shown(text: pd.Series[str]) -> set[str]:
    """The decimal marks of the cells that can be read in one way only."""
    distinct = text.drop_duplicates()
    point, comma = (distinct.str.fullmatch(_spelt_with(mark)) for mark in ".,")
    return {m for m, only in {".": point & ~comma, ",": comma & ~point}.items() if only.any()}


def _floats(text: pd.Series[str]) -> NDArray[np.float64]:
    return np.asarray(pc.cast(pa.array(text), pa.float64()))
