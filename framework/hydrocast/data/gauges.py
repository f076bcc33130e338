"""The user's table of gauges, and what it adds to each basin's record."""

from collections.abc import Collection, Hashable, Mapping
from dataclasses import dataclass, field, replace
from pathlib import Path

import pandas as pd

from hydrocast.base.errors import HydrocastError
from hydrocast.base.notes import Note
from hydrocast.data.record import Record
from hydrocast.sheets import (
    LineError,
    Numbers,
    Sheet,
    filled_cells,
    first_line,
    match_ids,
    plain_name,
    read_keyed,
)

ID_HEADERS = ("basin", "basin_id", "gauge_id", "site_no", "station_id", "id", "station", "gauge")
OTHER_HEADERS = {
    "name": ("gauge_name", "station_name"),
    "latitude": ("lat", "gauge_lat"),
    "longitude": ("lon", "long", "gauge_lon"),
}
RANGES = {"area_km2": (1e-6, 1e7), "latitude": (-90, 90), "longitude": (-180, 360)}
UNKNOWN = (-999, -9999)  # not -99, which is a longitude


@dataclass(frozen=True)
class Gauge:
    """A row of `dataset.gauges`.

    Attributes:
        name: The gauge's name, for people.
        downstream: The id of the next gauge down the river, if any.
        is_linked: Whether the table or the dataset has that gauge.
        numbers: The row's numbers by column, the area and position among them.
    """

    name: str = ""
    downstream: str = ""
    is_linked: bool = True
    numbers: Mapping[str, float] = field(default_factory=dict)

    def describe(self, record: Record) -> Record:
        """The record with this row's facts in place of its source's."""
        link = {"downstream": self.downstream} if self.downstream else {}
        unlinked = Note(f"Its gauge downstream, {self.downstream}, is not known.", "warning")
        return replace(
            record,
            notes=record.notes if self.is_linked else (*record.notes, unlinked),
            name=self.name or record.name,
            area_km2=self.numbers.get("area_km2", record.area_km2),
            latitude=self.numbers.get("latitude", record.latitude),
            longitude=self.numbers.get("longitude", record.longitude),
            attributes={**record.attributes, **self.numbers, **link},
        )


def read_gauges(path: Path, basins: Collection[str]) -> dict[str, Gauge]:
    """Read a table with a row for each basin.

    Args:
        path: A text table or a workbook.
        basins: The dataset's ids. A row matches one even if it has lost its leading zeros.

    Returns:
        Every row, by its id as the dataset spells it.
    """
    if not path.is_file():
        raise HydrocastError(f"{path} is not a file. Check dataset.gauges.")
    sheet, key = read_keyed(path, ID_HEADERS)
    if empty := first_line(sheet.cells[key] == ""):
        cause = f"the row has no {sheet.header[key]}."
        raise LineError(path, empty, f"{cause} Add it, or delete the row.")
    columns = _columns(sheet, key)
    names, links = (
        filled_cells(sheet, columns.pop(fact)).to_dict() if fact in columns else {}
        for fact in ("name", "downstream")
    )
    numbers, ids = _numbers(sheet, columns), sheet.cells[key].to_dict()
    spelt = match_ids([*ids.values(), *links.values()], basins)
    known = {*basins, *(spelt[basin] for basin in ids.values())}
    gauges: dict[str, Gauge] = {}
    for line, basin in ids.items():
        facts = {fact: column[line] for fact, column in numbers.items() if line in column}
        name = " ".join(names.get(line, "").split())
        below = spelt.get(links.get(line, ""), "")
        gauge = Gauge(name, below, not below or below in known, facts)
        if gauges.setdefault(spelt[basin], gauge) != gauge:
            raise LineError(path, line, f"basin {basin} has another row above. Keep one.")
    return gauges


def _columns(sheet: Sheet, key: int) -> dict[str, int]:
    """The position of each column but the ids, by our name for it."""
    columns = {plain_name(h): i for i, h in enumerate(sheet.header) if plain_name(h) and i != key}
    for fact, others in OTHER_HEADERS.items():
        if header := next((name for name in (fact, *others) if name in columns), None):
            columns[fact] = columns.pop(header)
    return columns


def _numbers(sheet: Sheet, columns: dict[str, int]) -> dict[str, dict[Hashable, float]]:
    """The values by line, of each column that holds only numbers."""
    reader, numbers = Numbers(sheet, list(columns.values()), UNKNOWN), {}
    for name, position in columns.items():
        values, unread = reader.read(position)
        column = pd.Series(values, sheet.cells.index).dropna()
        if name in RANGES:
            for line in unread.index.union(column.index[~column.between(*RANGES[name])]):
                cause = f"'{sheet.cells[position][line]:.40}' cannot be the {name}."
                raise LineError(sheet.path, line, f"{cause} Correct it.")
        if unread.empty:
            numbers[name] = column.to_dict()
    return numbers
