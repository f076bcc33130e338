"""What a file says of its columns outside their names: in a title, metadata or a unit column."""

import re
from pathlib import Path

from hydrocast.sheets import LineError, Sheet, unpacked
from hydrocast_plugins.datasets.table.agencies import convention
from hydrocast_plugins.datasets.table.kinds import first_filled, is_unit_column, other_kind
from hydrocast_plugins.datasets.table.options import unit_choices
from hydrocast_plugins.toolkit.io.column_names import (
    NAMES,
    OTHER_QUANTITY,
    Column,
    names_flow,
    recognise,
    tidy,
)
from hydrocast_plugins.toolkit.io.units import UNITS, parse_unit

VOLUME_RATE = re.compile(
    r"(?<![^\W_])(?<!/)(k?cfs|cumecs?|cusecs?|cms|[мл]3?/с|"
    r"((m|ft)(\^|\*\*)?[3³]|cu\.? ?ft|cubic (met(er|re)s?|feet|foot)|m?l|(mega)?lit(er|re)s?)"
    r"(( ?/ ?| per )(s|sec|second|min|h|hour|d|day)|[ .·]?[sd]\^?(-1|⁻¹))( ?/ ?km[2²])?)(?![\w/])",
    re.IGNORECASE,
)
# Words that put the usual unit in doubt without giving another.
UNCLEAR = {
    "flow": r"\b(mgd|gpm|gallons|acre.f(ee)?t|ac.?ft|cubic feet|ft[3³]|hm[3³])\b",
    "precip": r"\binch(es)?\b",
    "temp": r"\bfahrenheit\b",
}
RIVER = r"_(river|creek|brook)(_|$)"
UNIT_LABEL = r"(?i)(?:units?(?:symbol|name)?|einheit|unité|unidad)\b[\s:=,;]+([^,;]+)"


def unit_around(sheet: Sheet, column: Column, is_alone: bool, default: str) -> str:
    """A column's unit, if the file states or implies it elsewhere than in the column's name.

    Args:
        sheet: The table.
        column: A column of one of the variables that have a unit.
        is_alone: Whether no other variable is read, so that any unit is this one's.
        default: The user's unit for a file that states none.
    """
    return (
        _from_unit_column(sheet, column, is_alone)
        or _from_title(sheet, column, is_alone)
        or _implied(sheet, column, default)
        or default
    )


def other_quantity(sheet: Sheet) -> str:
    """What a column with no telling name holds, if the file says that it is no flow."""
    lines = _title(sheet)
    text = "\n".join(lines)
    for about in [line for line in lines if "paramet" in tidy(line)] + [text]:
        other = OTHER_QUANTITY.search(tidy(about))
        if other and not names_flow(about) and not VOLUME_RATE.search(about):
            return tidy(about)[other.start() :].lstrip("_").partition("_")[0]
    units = [unit.strip() for unit in re.findall(UNIT_LABEL, text.replace("\n", ";"))]
    lengths = [unit for unit in units if re.fullmatch(r"(?i)c?m|ft|feet|met(er|re)s?|°.", unit)]
    if stated := other_kind(sheet) or "".join(lengths[:1]):
        return stated
    about = "\n".join([text, *sheet.cells.iloc[0]])  # a column may give the unit or the quantity
    return "" if names_flow(about) or VOLUME_RATE.search(about) else _in_file_name(sheet.path)


def _in_file_name(path: Path) -> str:
    """A word such as `tmax` or `level`, unless it names a river or the name speaks of flow too."""
    name = tidy(unpacked(path).stem)
    if (
        names_flow(name) or VOLUME_RATE.search(name) or re.search(RIVER, name) or name == "temp"
    ):  # a scratch file
        return ""
    words = (word for word in name.split("_") if len(word) > 3)  # shorter ones mean anything
    return next(
        (
            w
            for w in words
            if OTHER_QUANTITY.fullmatch(w) or NAMES.get(w) in UNITS.keys() - {"flow"}
        ),
        "",
    )


def _title(sheet: Sheet) -> list[str]:
    """The lines above the header, and names in it that stand over no values."""
    rows = sheet.top[: sheet.header_line - 1]
    joint = " " if sheet.separator == " " else ", "
    sample = sheet.cells.iloc[:1000]
    notes = [
        name
        for position, name in enumerate(sheet.header)
        if re.search(": | in ", name) and (sample[position] == "").all()
    ]
    return [joint.join(filter(None, row)) for row in rows] + notes


def _from_unit_column(sheet: Sheet, column: Column, is_alone: bool) -> str:
    for position, header in enumerate(sheet.header):
        if not is_unit_column(header) or not (unit := first_filled(sheet, position)):
            continue
        owner = recognise(tidy(header).rpartition("_")[0]).variable
        known = parse_unit(column.variable, unit)
        is_next = known and (position == column.position + 1 or known.amount == "m3")
        if owner == column.variable or (not owner and (is_alone or is_next)):
            return unit
    return ""


def _from_title(sheet: Sheet, column: Column, is_alone: bool) -> str:
    variable, text = column.variable, "\n".join(_title(sheet))
    phrases = re.split(r"[\n;]|\.\s|\band\b|,(?! *(?:mm|in|inches)\b)", text)
    meanings = [
        recognise(re.sub(r"(?i)\bunits?\b|[#:=]", " ", phrase).strip())
        for phrase in phrases
        if re.search(r"(?i)\bin\b|[(\[:=,]", phrase)
    ]
    units = [m.unit for m in meanings if m.variable == variable and not m.station[-1:].isdigit()]
    if is_alone:
        units += re.findall(UNIT_LABEL, text.replace("\n", ";"))
    if is_alone or (variable in ("flow", "precip", "pet") and re.search(r"(?i)\ball\b", text)):
        lines = [line for line in text.split("\n") if not OTHER_QUANTITY.search(tidy(line))]
        units += re.findall(r"(?i)(?:\bin |[(\[])(mm(?:/\w+)?)\b", "\n".join(lines))
    doubts: list[str] = []
    for match in VOLUME_RATE.finditer(text if variable == "flow" else ""):
        # "Converted from cfs", "in 1000 cfs" and "the record is 900 cfs" give no column's unit.
        before = text[: match.start()].rpartition("\n")[2]
        is_aside = re.search(r"(?i)(\bfrom|original\w*( in)?|thousands?( of)?|\d) ?$", before)
        (doubts if is_aside else units).append(match[0])
    known = {unit: name.strip() for name in units if (unit := parse_unit(variable, name))}
    if len(known) == 1:
        return known.popitem()[1]
    if variable in UNCLEAR:
        doubts += [match[0] for match in re.finditer(UNCLEAR[variable], text, re.IGNORECASE)]
    if mentioned := " and ".join(f"'{unit}'" for unit in [*known.values()] or doubts[:1]):
        cause = f"column '{column.header}' has no unit, but the file mentions {mentioned}."
        raise LineError(sheet.path, sheet.header_line, f"{cause} {unit_choices(variable)}")
    return ""


def _implied(sheet: Sheet, column: Column, default: str) -> str:
    for header in [column.header, *sheet.header] if column.variable == "flow" else []:
        agency = convention(header, sheet.header)
        if agency and (agency.code or header == column.header):
            is_hint = agency.beside and not agency.code  # the user may have converted the column
            return default if default and is_hint else agency.unit
    return ""
