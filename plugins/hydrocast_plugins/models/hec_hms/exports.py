"""Tables saved from the results window of HEC-HMS, or exported from HEC-DSSVue."""

import re
from collections.abc import Collection
from dataclasses import replace

import pandas as pd

from hydrocast import HydrocastError, commonest_step, unknown
from hydrocast.sheets import (
    Dialect,
    Layout,
    Numbers,
    Sheet,
    date_position,
    parse_times,
    read_sheet,
    with_clock,
)
from hydrocast_plugins.models.hec_hms.hydrograph import DAY
from hydrocast_plugins.models.hec_hms.options import HmsOptions
from hydrocast_plugins.toolkit.io import dss
from hydrocast_plugins.toolkit.io.units import parse_unit

# The result of a subbasin, of a reach, junction or reservoir, and of a sink.
RESULT_COLUMNS = ("total flow", "outflow", "total outflow", "total inflow")
PLAIN_COLUMNS = ("flow", "discharge", "q", "value", "simulated")
ROW_NUMBERS = ("", "ordinate", "ordinal")


def read(options: HmsOptions) -> tuple[str, dss.DssSeries]:
    """The name of the chosen column, and its values."""
    layout = Layout("a date and a flow", date_position, lambda c: _label(c) in ("date", "type"))
    dialect = Dialect("model", options.sheet, options.date_order, options.decimal)
    sheet = read_sheet(options.path, layout, dialect)
    parts = {_label(row[0]): row for row in sheet.top if row}
    is_dssvue = {"b", "c", "units"} <= parts.keys()
    timing = _time_columns(sheet)
    # Rows of totals may follow the last date.
    dated = sheet.cells[timing[0]].str.contains(r"\d")
    sheet = replace(sheet, cells=sheet.cells[dated[::-1].cummax()[::-1]])
    filled = sheet.cells.drop(columns=timing).ne("").any()
    positions = [int(position) for position in filled.index[filled]]
    if is_dssvue:  # its first column holds the labels, then the row numbers
        position, name, unit, kind = _dssvue_column(options, parts, [p for p in positions if p])
    else:
        position, name, unit, kind = *_named_column(options, sheet, positions), "INST-VAL"
    text = sheet.cells[timing[0]]
    if len(timing) > 1:
        text = with_clock(text, sheet.cells[timing[1]])
    stamps, _ = parse_times(sheet, text)
    times = stamps["day"] + stamps["clock"]
    offset = None
    # Whole days keep their dates through summer time.
    if stamps["offset"].notna().all() and stamps["clock"].nunique() > 1:
        offset = float(stamps["offset"].min())
        times -= pd.to_timedelta(stamps["offset"] - offset, unit="h")
    if (step := commonest_step(times)) is None:
        raise HydrocastError(f"{options.path} has one time only. Export the whole run.")
    # HMS and DSS stamp a day at its end. In any other table, a bare date means that day.
    has_clock = stamps["clock"].any() or re.search(r"[A-Za-z]{3}.*\d:\d\d", text.iloc[0])
    if step == DAY and not (is_dssvue or has_clock or len(timing) > 1):
        times, kind = times + DAY, "PER-AVER"
    values = Numbers(sheet, [position]).require(position)
    series = dss.DssSeries.from_stamps(options.path, times.to_numpy(), values, step, unit, kind)
    return name, replace(series, utc_offset=offset)


def _label(cell: str) -> str:
    return cell.casefold().removeprefix("part").strip(" :#")


def _time_columns(sheet: Sheet) -> list[int]:
    """The position of the date, then that of the time of day if it has a column of its own."""
    first = sheet.cells.iloc[0].tolist()
    date = date_position(first) or 0
    clocks = (
        position
        for position, (header, cell) in enumerate(zip(sheet.header, first, strict=True))
        if position != date and cell and (_label(header) == "time" or re.match(r"\d+:\d\d", cell))
    )
    return [date, *clocks][:2]


def _dssvue_column(
    options: HmsOptions, parts: dict[str, list[str]], positions: list[int]
) -> tuple[int, str, str, str]:
    def part(label: str, position: int) -> str:
        return "".join(parts.get(label, [])[position : position + 1])

    names = [dss.Name(*(part(label, position) for label in "abcef")) for position in positions]
    name = chosen(options, names)
    position = positions[names.index(name)]
    return position, str(name), part("units", position), part("type", position)


def _named_column(options: HmsOptions, sheet: Sheet, positions: list[int]) -> tuple[int, str, str]:
    positions = [p for p in positions if _label(sheet.header[p]) not in ROW_NUMBERS]
    headers = {p: _name_and_unit(sheet.header[p]) for p in positions}
    names = [name for name, _ in headers.values()]
    labels = [name.casefold() for name in names]
    wanted = [(options.element or "").strip().casefold(), *RESULT_COLUMNS]
    if len(labels) == 1:
        wanted += labels if options.element is None else PLAIN_COLUMNS
    label = next((label for label in wanted if label and label in labels), None)
    if label is None and options.element is not None:
        raise HydrocastError(f"{options.path}: {unknown('element', options.element, names)}")
    if label is None:
        raise _listing(options, names)
    if labels.count(label) > 1:
        raise HydrocastError(f"{options.path} has several columns named '{label}'. Rename them.")
    position = positions[labels.index(label)]
    name, unit = headers[position]
    beside = (row[position] for row in sheet.beside_header if parse_unit("flow", row[position]))
    return position, f"'{name}'", unit or next(beside, "").strip("()[] ")


def _name_and_unit(header: str) -> tuple[str, str]:
    if match := re.fullmatch(r"(.+?)\s*[(\[]([^(\[]*)[)\]]", header):
        return match[1], match[2]
    match = re.fullmatch(r"(.+)[_ ,]+(\S+)", header)
    return (match[1], match[2]) if match and parse_unit("flow", match[2]) else (header, "")


def chosen(options: HmsOptions, names: Collection[dss.Name]) -> dss.Name:
    if options.element is None:
        elements = dss.elements(names, options.quantity)
        if names and not elements:
            quantities = {name.quantity for name in names}
            raise unknown(f"model.quantity of {options.path}:", options.quantity, quantities)
        raise _listing(options, elements)
    return dss.choose(options.path, names, options.element, options.quantity, options.run)


def _listing(options: HmsOptions, elements: list[str]) -> HydrocastError:
    if not elements:
        return HydrocastError(f"{options.path} holds no time series. Give the file of a run.")
    return HydrocastError(
        f"Set model.element to one of those in {options.path}: {', '.join(elements)}."
    )
