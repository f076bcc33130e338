"""WaterML 1.0 and 1.1, as USGS and CUAHSI's services give it."""

from collections.abc import Iterator
from pathlib import Path
from xml.etree.ElementTree import Element

import numpy as np
import pandas as pd

from hydrocast.sheets import stated_number
from hydrocast_plugins.toolkit.io.clocks import fixed_offset
from hydrocast_plugins.toolkit.io.formats.series import TimeSeries, numbers, on_one_clock, times
from hydrocast_plugins.toolkit.io.formats.usgs_flow import DISCHARGE, MEAN_OR_INSTANT
from hydrocast_plugins.toolkit.io.formats.xml_tree import read_xml, text_at


def read(path: Path) -> list[TimeSeries]:
    """Each block of `values` in the file."""
    return [one for series in read_xml(path).iter("timeSeries") for one in _blocks(path, series)]


def _blocks(path: Path, series: Element) -> Iterator[TimeSeries]:
    station = text_at(series, "sourceInfo/siteCode") or path.stem
    code = text_at(series, "variable/variableCode")
    option = series.find("variable/options/option[@name='Statistic']")
    statistic = "" if option is None else option.get("optionCode", "")
    variable = "flow" if code == DISCHARGE else ""
    if statistic not in MEAN_OR_INSTANT:
        variable = "other"
    label = code if code.isdigit() else text_at(series, "variable/variableName") or code
    blocks = [block for block in series.iterfind("values") if block.find("value") is not None]
    for number, block in enumerate(blocks, 1):
        # A site with several sensors has a block for each.
        parts = label, statistic, str(number) if len(blocks) > 1 else ""
        parameter, rows = "_".join(filter(None, parts)), block.findall("value")
        places = [f"{parameter} at {station}"] * len(rows)
        stamps, offset = _times(path, rows, places)
        texts = [row.text or "" for row in rows]
        missing = [text_at(series, f"variable/{tag}") for tag in ("noDataValue", "NoDataValue")]
        yield TimeSeries(
            path=path,
            station=station,
            parameter=parameter,
            values=pd.Series(numbers(path, texts, places, missing), stamps),
            unit=_unit(series) or ("cfs" if code == DISCHARGE else ""),
            variable=variable,
            utc_offset=offset,
            name=text_at(series, "sourceInfo/siteName"),
            latitude=stated_number(text_at(series, "sourceInfo//latitude")),
            longitude=stated_number(text_at(series, "sourceInfo//longitude")),
        )


def _unit(series: Element) -> str:
    if (old := series.find("variable/units")) is not None:  # version 1.0
        return old.get("unitsAbbreviation") or (old.text or "").strip()
    texts = (text_at(series, f"variable/unit/unit{t}") for t in ("Abbreviation", "Code", "Name"))
    return next((text for text in texts if text and not text.isdigit()), "")


def _times(
    path: Path, rows: list[Element], places: list[str]
) -> tuple[pd.DatetimeIndex, float | None]:
    stamps = [row.get("dateTime", "") for row in rows]
    zones = [
        stamp[19:].lstrip(".0123456789") or row.get("timeOffset", "")
        for stamp, row in zip(stamps, rows, strict=True)
    ]
    hours = {zone: fixed_offset(zone) for zone in set(zones)}
    wall = times(path, [stamp[:19] for stamp in stamps], places, "ISO8601")
    return on_one_clock(wall, np.array([hours[zone] for zone in zones], float))
