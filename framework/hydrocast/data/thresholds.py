"""The user's table of each gauge's thresholds, such as its levels of flood warning."""

from collections.abc import Collection
from pathlib import Path
from typing import NamedTuple

import numpy as np

from hydrocast.base.errors import HydrocastError
from hydrocast.data.gauges import ID_HEADERS
from hydrocast.data.record import Record
from hydrocast.sheets import LineError, Numbers, match_ids, plain_name, read_keyed

Thresholds = dict[str, float]  # flows by name, the lowest first

FLOW_HEADERS = {"flow": 1.0, "flow_m3s": 1.0, "flow_m3_s": 1.0, "flow_cfs": 0.028316846592}
FAR_ABOVE = 10  # times the highest flow on record


class GivenThresholds(NamedTuple):
    flows: Thresholds
    has_unit: bool = False  # if so they are in m³/s, and else in the record's unit


def read_thresholds(
    path: Path, basins: Collection[str], takes_any_id: bool
) -> dict[str, GivenThresholds]:
    """Read a table of `basin`, `name` and `flow`.

    Args:
        path: A text table or a workbook.
        basins: The dataset's ids.
        takes_any_id: Whether the dataset is one basin, whose id is only its file's name.
    """
    if not path.is_file():
        raise HydrocastError(f"{path} is not a file. Check the setting thresholds.")
    sheet, key = read_keyed(path, ID_HEADERS)
    places = {plain_name(header): place for place, header in enumerate(sheet.header)}
    header = next((name for name in FLOW_HEADERS if name in places), None)
    if header is None or "name" not in places:
        cause = "it needs the columns basin, name and flow (in m³/s) or flow_cfs. Add them."
        raise LineError(path, sheet.header_line, cause)
    flows = FLOW_HEADERS[header] * Numbers(sheet, [places[header]]).require(places[header])
    ids = match_ids(sheet.cells[key], basins)
    if takes_any_id and len(ids) == 1:
        ids = dict.fromkeys(ids, min(basins))
    found: dict[str, Thresholds] = {}
    rows = zip(sheet.cells.index, sheet.cells[key], sheet.cells[places["name"]], flows, strict=True)
    for line, basin, name, flow in sorted(rows, key=lambda row: row[-1]):
        if not (basin and name and np.isfinite(flow)):
            raise LineError(path, line, "a cell is empty. Fill it in, or delete the row.")
        if found.setdefault(ids[basin], {}).setdefault(name, float(flow)) != flow:
            raise LineError(path, line, f"basin {basin} has another '{name}'. Keep one.")
    if found.keys().isdisjoint(basins):
        raise HydrocastError(
            f"{path} has no row for any basin of the dataset, such as {min(basins)}. "
            "Give each row its basin's id."
        )
    return {basin: GivenThresholds(flows, header != "flow") for basin, flows in found.items()}


def checked_flows(given: GivenThresholds, record: Record) -> Thresholds:
    """The thresholds, unless they are most likely in another unit than the record."""
    thresholds = given.flows
    if given.has_unit and not record.flow_unit:
        raise HydrocastError(
            "Its thresholds state a unit, and its flow does not. Give dataset.units.flow."
        )
    highest = np.nanmax(record.flow, initial=0)
    if thresholds and min(thresholds.values()) > FAR_ABOVE * highest > 0:
        raise HydrocastError(
            f"Its lowest threshold is {min(thresholds.values()):,.4g}, and its highest flow "
            f"{highest:,.4g} {record.flow_unit or ''}. Give thresholds in that unit or as flow_cfs."
        )
    return thresholds
