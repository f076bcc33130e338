"""Tables saved from the results window of HEC-HMS, or exported from HEC-DSSVue."""

import re
from collections.abc import Collection

import pandas as pd

from hydrocast import HydrocastError, unknown
from hydrocast_plugins.models.hec_hms import HecHms
from hydrocast_plugins.toolkit import dss
from hydrocast_plugins.toolkit.sheets.dates import date_position, parse_times
from hydrocast_plugins.toolkit.sheets.numbers import Numbers
from hydrocast_plugins.toolkit.sheets.sheet import Layout, Sheet, read_sheet
from hydrocast_plugins.toolkit.units import parse_unit

# The result of a subbasin, of a reach, junction or reservoir, and of a sink.
RESULT_COLUMNS = ("total flow", "outflow", "total outflow", "total inflow")
PLAIN_COLUMNS = ("flow", "discharge", "q", "value", "simulated")
DAY = pd.Timedelta(days=1)


def read(model: HecHms) -> tuple[str, dss.Series]:
    try:
        return _read(model)
    except HydrocastError as error:  # the shared readers name the dataset's settings
        text = re.sub(r"dataset\.(sheet|date_order|decimal)", r"model.\1", str(error))
        text = re.sub(r", or [^.]*dataset(=|\.missing=\[\.\.\.\])", "", text)
        raise HydrocastError(text) from None


def _read(model: HecHms) -> tuple[str, dss.Series]:
    layout = Layout(
        "a date and a flow", date_position, lambda cell: _label(cell) in ("date", "type")
    )
    sheet = read_sheet(model.path, layout, model.sheet)
    parts = {_label(row[0]): row for row in sheet.top if row}
    is_dssvue = {"b", "c", "units"} <= parts.keys()
    text, values_start = _time_text(sheet)
    positions = [p for p in range(values_start, len(sheet.header)) if sheet.cells[p].ne("").any()]
    if is_dssvue:
        position, name, unit, kind = _dssvue_column(model, parts, positions)
    else:
        position, name, unit, kind = *_named_column(model, sheet, positions), "INST-VAL"
    stamps, _ = parse_times(model.path, text, model.date_order)
    times = stamps["day"] + stamps["clock"]
    spacings = times.drop_duplicates().sort_values().diff().dropna()
    if spacings.empty:
        raise HydrocastError(f"{model.path} has one time only. Export the whole run.")
    step = pd.Timedelta(spacings.mode().iloc[0])
    # Only in the style of HMS and DSS does midnight end a day. A bare date is the day itself.
    has_clock = stamps["clock"].any() or re.search(r"[A-Za-z]{3}.*\d:\d\d", text.iloc[0])
    if step == DAY and not (is_dssvue or has_clock or "time" in map(_label, sheet.header[1:])):
        times, kind = times + DAY, "PER-AVER"
    values = Numbers(sheet, [position], model.decimal).require(position)
    return name, dss.Series.from_stamps(model.path, times.to_numpy(), values, step, unit, kind)


def _label(cell: str) -> str:
    return cell.casefold().removeprefix("part").strip(" :#")


def _time_text(sheet: Sheet) -> tuple["pd.Series[str]", int]:
    """Each row's date and time, and the position of the next column."""
    date = date_position(sheet.cells.iloc[0].tolist()) or 0
    text = sheet.cells[date]
    if date + 1 < len(sheet.header):
        clock = sheet.cells[date + 1].replace("1 day, 0:00:00", "24:00")  # as a workbook holds it
        if _label(sheet.header[date + 1]) == "time" or ":" in clock.iloc[0]:
            return text + " " + clock.str.zfill(4), date + 2
    return text, date + 1


def _dssvue_column(
    model: HecHms, parts: dict[str, list[str]], positions: list[int]
) -> tuple[int, str, str, str]:
    def part(label: str, position: int) -> str:
        return "".join(parts.get(label, [])[position : position + 1])

    names = [dss.Name(*(part(label, position) for label in "abcef")) for position in positions]
    name = chosen(model, names)
    position = positions[names.index(name)]
    return position, str(name), part("units", position), part("type", position)


def _named_column(model: HecHms, sheet: Sheet, positions: list[int]) -> tuple[int, str, str]:
    headers = {p: _name_and_unit(sheet.header[p]) for p in positions}
    labels = [name.casefold() for name, _ in headers.values()]
    wanted = [(model.element or "").strip().casefold(), *RESULT_COLUMNS]
    if len(labels) == 1:
        wanted += labels if model.element is None else PLAIN_COLUMNS
    label = next((label for label in wanted if label and label in labels), None)
    names = [name for name, _ in headers.values()]
    if label is None and model.element is not None:
        raise HydrocastError(f"{model.path}: {unknown('element', model.element, names)}")
    if label is None:
        raise _listing(model, names)
    if labels.count(label) > 1:
        raise HydrocastError(f"{model.path} has several columns named '{label}'. Rename them.")
    position = positions[labels.index(label)]
    name, unit = headers[position]
    beside = (row[position] for row in sheet.beside_header if parse_unit("flow", row[position]))
    return position, f"'{name}'", unit or next(beside, "").strip("()[] ")


def _name_and_unit(header: str) -> tuple[str, str]:
    if match := re.fullmatch(r"(.+?)\s*[(\[]([^(\[]*)[)\]]", header):
        return match[1], match[2]
    match = re.fullmatch(r"(.+)[_ ,]+(\S+)", header)
    return (match[1], match[2]) if match and parse_unit("flow", match[2]) else (header, "")


def chosen(model: HecHms, names: Collection[dss.Name]) -> dss.Name:
    if model.element is None:
        raise _listing(model, dss.elements(names, model.quantity))
    return dss.choose(model.path, names, model.element, model.quantity, model.run)


def _listing(model: HecHms, elements: list[str]) -> HydrocastError:
    if not elements:
        return HydrocastError(f"{model.path} holds no time series. Give the file of a run.")
    return HydrocastError(
        f"Set model.element to one of those in {model.path}: {', '.join(elements)}."
    )
