"""A workbook's sheets as tab-separated text, so that one reader serves both kinds of file."""

from collections.abc import Sequence
from pathlib import Path

from python_calamine import CalamineError, CalamineWorkbook

from hydrocast.base.errors import HydrocastError


def sheets_as_text(path: Path) -> dict[str, str]:
    """Each sheet of an Excel or OpenDocument file, by name."""
    try:
        with CalamineWorkbook.from_path(path) as book:
            sheets = (book.get_sheet_by_name(n, load_merged_cells=False) for n in book.sheet_names)
            return {s.name: "".join(map(_line, s.to_python(skip_empty_area=False))) for s in sheets}
    except CalamineError as error:
        raise HydrocastError(f"{path} is not a whole workbook ({error}). Save it again.") from None


def _line(row: Sequence[object]) -> str:
    return "\t".join(map(_text, row)) + "\n"


def _text(cell: object) -> str:
    if isinstance(cell, float):
        # A fourth decimal keeps 1.234 from being taken for a thousand and more.
        text = repr(cell).removesuffix(".0")
        return text + "0" if text[-4:-3] == "." else text
    return " ".join(str(cell).replace('"', "").split())
