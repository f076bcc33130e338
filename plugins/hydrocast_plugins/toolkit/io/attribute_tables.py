"""The tables of basin attributes that come with large-sample datasets."""

from collections.abc import Iterable
from pathlib import Path
from typing import Any

import numpy as np

from hydrocast.sheets import (
    LineError,
    Numbers,
    Sheet,
    filled_cells,
    first_line,
    match_ids,
    read_keyed,
)


def read_attributes(files: Iterable[Path], ids: list[str]) -> dict[str, dict[str, Any]]:
    """Join tables of attributes by their column `gauge_id`.

    Args:
        files: Tables with one row for each basin, with any separator, and perhaps a title.
        ids: The basins to keep. A row matches one even if it has lost its leading zeros.

    Returns:
        For each basin its numbers and texts by column, in the files' units. Gaps are left out.
    """
    basins: dict[str, dict[str, Any]] = {}
    for file in sorted(files):
        sheet, key = read_keyed(file, ["gauge_id"], ends_in_comment=True)  # CAMELS-GB v2 has some
        written = sheet.cells[key].tolist()
        spelt, wanted = match_ids(written, ids), set(ids)
        rows = {spelt[text]: row for row, text in enumerate(written) if spelt[text] in wanted}
        is_wanted = np.array([spelt[text] in wanted for text in written], bool)
        if line := first_line(sheet.cells[key].duplicated() & is_wanted):
            raise LineError(file, line, "this gauge_id is there twice. Restore the original file.")
        for name, column in _columns(sheet, key).items():
            for basin, row in rows.items():
                if (value := column[row]) == value:
                    basins.setdefault(basin, {})[name] = value
    return basins


def _columns(sheet: Sheet, key: int) -> dict[str, list[Any]]:
    """Each column's numbers or texts, with NaN for gaps."""
    is_recased = sheet.header[key] != "gauge_id"  # then so are all other names
    names = {
        i: h.lower() if is_recased else h for i, h in enumerate(sheet.header) if h and i != key
    }
    reader, columns = Numbers(sheet, list(names), codes=()), {}
    for position, name in names.items():
        values, unread = reader.read(position)
        # One stray word must not turn a column's numbers into text.
        allowed = 0 if name.endswith(("_id", "name")) else np.isfinite(values).sum() - 1
        if len(unread) > max(allowed, 0):
            columns[name] = filled_cells(sheet, position).reindex(sheet.cells.index).tolist()
        else:
            columns[name] = values.tolist()
    return columns
