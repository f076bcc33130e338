"""Time series in the Published Interface XML of Delft-FEWS."""

from pathlib import Path
from xml.etree.ElementTree import Element

import numpy as np
import pandas as pd

from hydrocast import HydrocastError
from hydrocast.sheets import stated_number
from hydrocast_plugins.toolkit.io.clocks import fixed_offset, is_zone
from hydrocast_plugins.toolkit.io.formats.series import TimeSeries, numbers, times
from hydrocast_plugins.toolkit.io.formats.xml_tree import read_xml, text_at

UNRELIABLE = ("6", "7", "8", "9")  # flags of values that FEWS itself treats as missing
SUMMER_ZONES = {"WET": "Europe/Lisbon", "CET": "Europe/Paris", "EET": "Europe/Athens"}
SUMMER_ZONES |= {"EST": "America/New_York", "CST": "America/Chicago", "MST": "America/Denver"}
SUMMER_ZONES |= {"PST": "America/Los_Angeles", "AET": "Australia/Sydney"}
SUMMER_ZONES |= {"MET": "Europe/Paris", "NET": "Asia/Yerevan", "CNT": "America/St_Johns"}
SUMMER_ZONES |= {"IET": "America/Indiana/Indianapolis", "BET": "America/Sao_Paulo"}
SUMMER_ZONES |= {"AGT": "America/Argentina/Buenos_Aires"}


def read(path: Path) -> list[TimeSeries]:
    """Each `series` of the file, forecasts included."""
    root = read_xml(path)
    if root.find("series/event") is None and (binary := path.with_suffix(".bin")).exists():
        raise HydrocastError(
            f"{path} keeps its values in {binary.name}, which is not read. Export them as XML."
        )
    offset, zone = _clock(path, root)
    return [_series(path, series, offset, zone) for series in root.iterfind("series[header]")]


def _clock(path: Path, root: Element) -> tuple[float | None, str | None]:
    if name := text_at(root, "daylightSavingObservingTimeZone"):
        return None, name if is_zone(name) else SUMMER_ZONES.get(name)
    if not (stated := text_at(root, "timeZone")):
        return 0.0, None  # the format's default
    hours = stated_number(stated)
    offset = fixed_offset(stated) if hours is None else hours
    if offset is None or abs(offset) > 14:
        raise HydrocastError(f"{path}: timeZone cannot be '{stated}'. Give the hours from UTC.")
    return offset, None


def _series(path: Path, series: Element, offset: float | None, zone: str | None) -> TimeSeries:
    station = text_at(series, "header/locationId") or path.stem
    # Version 1.1 has `parameter`. The order of the qualifiers means nothing.
    name = text_at(series, "header/parameterId") or text_at(series, "header/parameter")
    qualifiers = sorted((one.text or "").strip() for one in series.iterfind("header/qualifierId"))
    parameter = " ".join([name, *qualifiers])
    place, events = f"{parameter} at {station}", series.findall("event")
    stamps = _times(path, events, place)
    texts = [event.get("value", "") for event in events]
    values = numbers(path, texts, [place] * len(events), [text_at(series, "header/missVal")])
    values[np.isin([event.get("flag", "") for event in events], UNRELIABLE)] = np.nan
    issued = _times(path, series.findall("header/forecastDate"), place)
    member = text_at(series, "header/ensembleMemberIndex") or text_at(
        series, "header/ensembleMemberId"
    )
    return TimeSeries(
        path=path,
        station=station,
        parameter=parameter,
        values=pd.Series(values, stamps),
        unit=text_at(series, "header/units"),
        utc_offset=offset,
        zone=zone,
        name=text_at(series, "header/stationName"),
        latitude=stated_number(text_at(series, "header/lat")),
        longitude=stated_number(text_at(series, "header/lon")),
        issued=issued[0] if len(issued) else None,
        member=member if member and text_at(series, "header/ensembleId") != "main" else None,
        kind=text_at(series, "header/type"),
    )


def _times(path: Path, elements: list[Element], place: str) -> pd.DatetimeIndex:
    texts = [
        f"{one.get('date')} {one.get('time', '00:00:00').split('.')[0][:8]}" for one in elements
    ]
    return times(path, texts, [place] * len(texts), "%Y-%m-%d %H:%M:%S")
