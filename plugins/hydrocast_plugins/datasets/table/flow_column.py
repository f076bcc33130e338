"""Decide which column is the flow."""

import re
from dataclasses import replace

from hydrocast.sheets import LineError, Sheet, holds_numbers, no_header
from hydrocast_plugins.datasets.table.context import other_quantity
from hydrocast_plugins.toolkit.io.column_names import (
    BOOKKEEPING,
    NOT_OBSERVED,
    OTHER_QUANTITY,
    UNKNOWN,
    Column,
    is_value_name,
    split_unit,
    stated_unit,
    tidy,
)
from hydrocast_plugins.toolkit.io.units import UNITS, parse_unit

# Without brackets, at the end of a header: `Tmed ºC`.
OTHER_UNIT = re.compile(
    r"(?i)([°º] ?[cfk]?|%|[ _](deg ?[cf]|[hk]?pa|mbar|c?m|ft|m/s|km/h|w/m[2²]))$"
)


def with_one_flow(
    sheet: Sheet, columns: list[Column], is_chosen: bool, needs_flow: bool
) -> list[Column]:
    """Leave one column as the flow. `is_chosen` says that the user has named it."""
    named = [c for c in columns if c.variable == "flow" and not c.left_out]
    flows = [c for c in named if is_chosen or holds_numbers(sheet.cells[c.position])]
    flows = flows or _unnamed(sheet, columns, has_name=bool(named)) or named
    if not flows and not needs_flow and any(sheet.header):
        return columns
    best = [c for c in flows if _rank(c) == max(map(_rank, flows))]
    units = [parse_unit("flow", c.unit) for c in best]
    if len(set(map(_stem, best))) == 1 and all(units) and len(set(units)) == len(best):
        best = [max(best, key=lambda c: parse_unit("flow", c.unit) == UNITS["flow"][1]["m3s"])]
    if len(best) != 1:
        if not any(sheet.header):
            raise no_header(sheet.path, sheet.header_line)
        names = ", ".join(f"'{c.header:.30}'" for c in (best or columns)[:12])
        cause = f"each of {names} could be" if best else f"none of {names} is known as"
        remedy = "Name its column with dataset.columns.flow."
        raise LineError(sheet.path, sheet.header_line, f"{cause} the flow. {remedy}")
    changed = {c.position: replace(c, left_out=UNKNOWN) for c in named}
    changed[best[0].position] = replace(best[0], variable="flow", station="", left_out="")
    return [changed.get(column.position, column) for column in columns]


def _rank(column: Column) -> tuple[bool, ...]:
    unit, name = parse_unit("flow", column.unit), tidy(column.header)
    is_depth = unit.amount == "mm" if unit else "spec" in name
    is_extreme = re.search(r"(^|_)(max|min|maximum|minimum|0000[12])(_|$)", name)
    is_readable = bool(unit) or not column.unit  # unlike a sediment discharge in kg/s
    return is_readable, not is_extreme, not column.station, "obs" in name, not is_depth


def _stem(column: Column) -> str:
    """The name without its unit, which `q_cfs` and `q_cms` share."""
    return "_".join(split_unit("flow", tidy(stated_unit(column.header)[0]).split("_"))[0])


def _unnamed(sheet: Sheet, columns: list[Column], has_name: bool) -> list[Column]:
    """Columns that are the flow by their unit, or as the table's only values."""
    numeric = [
        column
        for column in columns
        if column.left_out == UNKNOWN
        and (column.header or not any(sheet.header) or column.position)
        and not BOOKKEEPING.search(tidy(column.header))
        and holds_numbers(sheet.cells[column.position])
    ]
    possible = [
        replace(c, unit=c.unit or split_unit("flow", tidy(c.header).split("_"))[1])
        for c in numeric
        if not NOT_OBSERVED.search(tidy(c.header)) and not OTHER_QUANTITY.search(tidy(c.header))
    ]
    by_unit = [c for c in possible if (unit := parse_unit("flow", c.unit)) and unit.amount == "m3"]
    is_only = len(numeric) == 1 and not any(c.variable in UNITS for c in columns)
    # In mm, a column with no telling name is more often rain or snow.
    plain = [
        column
        for column in possible
        if (is_value_name(column.header) or is_only)
        and (column in by_unit or not (column.unit or OTHER_UNIT.search(column.header)))
    ]
    if by_unit and not has_name:
        return by_unit
    if plain and (other := other_quantity(sheet)):
        cause = f"the file's values seem to be '{other}', not flow."
        remedy = "If they are flow, name their column in a header and in dataset.columns.flow."
        raise LineError(sheet.path, sheet.header_line, f"{cause} {remedy}")
    return plain
