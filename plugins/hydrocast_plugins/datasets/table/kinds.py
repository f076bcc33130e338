"""Tables in which a column says what each row holds: keep the rows of flow."""

import re
from collections.abc import Callable
from dataclasses import replace

from hydrocast.sheets import LineError, Sheet, first_line
from hydrocast_plugins.datasets.table.agencies import convention
from hydrocast_plugins.datasets.table.options import Options
from hydrocast_plugins.toolkit.io.column_names import names_flow, recognise, tidy
from hydrocast_plugins.toolkit.io.units import parse_unit

QUANTITY = (
    r"(param|paramet(er|re|ro)|variable|quantity|grandeur|measure)(_?name|_?type|_parametre)?"
    r"|sensor_type|observed_property"
)
STATISTIC = r"statistic(_id)?|stat(_cd)?"
UNIT = r"(\w+_)?(units?|uom|unite|unidad)(_of_measure(ment)?|_name|_symbol|_unite)?|\w*einheit"


def rows_of_flow(sheet: Sheet, options: Options) -> tuple[Sheet, list[str]]:
    """The sheet without its rows of level and the like, and a note of what was left out."""
    notes = []
    by_units_last = sorted(enumerate(sheet.header), key=lambda c: is_unit_column(c[1]))
    for position, header in by_units_last:
        if header in options.columns.get("basin", ()) or not (is_flow := _test(sheet, header)):
            continue
        kinds = sheet.cells[position]
        found = [kind for kind in kinds.unique() if kind]
        flows = [kind for kind in found if is_flow(kind)]
        if not flows and found and convention(header, sheet.header):
            cause = f"{header} '{found[0]}' is not the flow, nor is any other row."
            raise LineError(
                sheet.path, kinds.index[0], f"{cause} Download the daily or finer flow."
            )
        if flows and (others := [kind for kind in found if kind not in flows]):
            if is_unit_column(header) and any(map(_is_flow_name, sheet.header)):
                flows = found  # the column is all flow, so these are units that are not known
            else:
                sheet = replace(sheet, cells=sheet.cells[~kinds.isin(others)])
                listed = ", ".join(f"'{kind}'" for kind in others[:5])
                notes.append(f"Left out the rows whose '{header}' is {listed}.")
        if len(flows) > 1:
            _refuse_mixture(sheet, position, options)
    return sheet, notes


def is_unit_column(header: str) -> bool:
    return bool(re.fullmatch(UNIT, tidy(header)))


def other_kind(sheet: Sheet) -> str:
    """What the rows hold, if a column says that it is no flow."""
    for position, header in enumerate(sheet.header):
        is_flow = None if re.fullmatch(STATISTIC, tidy(header)) else _test(sheet, header)
        if is_flow and (kind := first_filled(sheet, position)) and not is_flow(kind):
            return kind
    return ""


def first_filled(sheet: Sheet, position: int) -> str:
    return str(next(filter(None, sheet.cells[position]), ""))


def _code(kind: str) -> str:
    """A code, whatever a spreadsheet made of it: `00060` and `60.0` are both `60`."""
    return tidy(re.sub(r"^0+(?=\d)|\.0+$", "", kind))


def _is_flow_name(header: str) -> bool:
    return recognise(header).variable == "flow"


def _test(sheet: Sheet, header: str) -> Callable[[str], object] | None:
    """How to tell a row of flow by this column, if it is one that tells."""
    if (agency := convention(header, sheet.header)) and agency.code:
        return lambda kind: re.fullmatch(agency.code, _code(kind))
    if re.fullmatch(QUANTITY, tidy(header)):
        return names_flow
    if re.fullmatch(STATISTIC, tidy(header)):
        return lambda kind: re.fullmatch("3|11|mean", _code(kind))  # USGS's mean and instant
    if is_unit_column(header) and recognise(header.rpartition("_")[0]).variable in ("", "flow"):
        return lambda unit: parse_unit("flow", unit)
    return None


def _refuse_mixture(sheet: Sheet, position: int, options: Options) -> None:
    header, kinds = sheet.header[position], sheet.cells[position]
    kinds = kinds[kinds != ""]
    names = options.columns.get("basin") or [
        name for name in sheet.header if recognise(name).variable == "basin"
    ]
    spelt = {kind: str(parse_unit("flow", kind) or _code(kind)) for kind in kinds.unique()}
    meant = kinds.map(spelt)
    if names and names[0] in sheet.header and not is_unit_column(header):
        basins = sheet.cells[sheet.header.index(names[0])]
        differs = meant != meant.groupby(basins).transform("first")
    else:
        differs = meant != meant.iloc[0]
    if line := first_line(differs):
        cause = f"'{header}' changes to '{kinds[line]}', so the rows are not one series."
        raise LineError(sheet.path, line, f"{cause} Give each its own file.")
