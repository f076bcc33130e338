"""Errors that name a line of a file."""

from pathlib import Path

import pandas as pd

from hydrocast.base.errors import HydrocastError


class LineError(HydrocastError):
    """A fault at a place in a file, which a caller may name in its own terms.

    Args:
        path: The file.
        line: The line's number, from 1; or 0 for the file as a whole.
        text: The cause and the remedy. In it, `{other}` stands for the place `other`.
        other: The number of a second line that takes part in the fault.
    """

    def __init__(self, path: Path, line: object, text: str, other: int = 0) -> None:
        super().__init__(path, line, text, other)
        self.path, self.line, self.text, self.other = path, line, text, other

    def __str__(self) -> str:
        return self.worded("line")

    def worded(self, place: str) -> str:
        """The message, with a word such as `row` for what the numbers count."""
        text = self.text.replace("{other}", f"{place} {self.other}") if self.other else self.text
        return f"{self.path}, {place} {self.line}: {text}" if self.line else f"{self.path}: {text}"


def first_line(where: pd.Series[bool]) -> int:
    """The line number of the first true value, or 0 if there is none."""
    return int(where.index[int(where.argmax())]) if where.any() else 0


def cut_short(path: Path, line: object) -> LineError:
    """The error for a file that seems to stop within its last line."""
    return LineError(path, line, "the file is cut short here. Get it again, or end the line.")


def uneven(path: Path, line: int, found: int, expected: int) -> LineError:
    """The error for a row with too few or too many cells."""
    cause = "Is the file cut short?" if found < expected else "Is a separator inside a value?"
    return LineError(
        path, line, f"the row has {found} cells, not {expected}. {cause} Mend the row."
    )


def no_header(path: Path, line: int) -> LineError:
    """The error for a table whose columns cannot be told apart without names."""
    return LineError(path, line, "the table has no header. Add a line of column names.")
