"""The columns or axes that tell one forecast value from another."""

import re
from collections.abc import Mapping
from pathlib import Path

import pandas as pd

from hydrocast_plugins.toolkit.io.column_names import recognise, tidy

_WHEN = r"_?(time|date|datetime|timestamp)?(_utc)?"
KEYS = {
    "issue_time": r"(model_)?(issued?(_at)?|init|initial|initiali[sz]ation|run|analysis|base|made"
    rf"|(forecast_)?(reference|ref)){_WHEN}|forecast_date|t0",
    "valid_time": rf"(model_output_|forecast_)?(valid|validity|target|verification){_WHEN}",
    "lead": r"(lead|(forecast_)?(step|horizon)|forecast_period|prediction_timedelta)(_?time)?"
    r"(_in)?(_(d|days?|h|hr|hours?|steps?))?|forecast_(hour|day)|fhr|fhour",
    "member": r"(ens|ensemble)?_?(member|number|reali[sz]ation)(_(id|no|index))?|ens|ensemble",
    "variable": r"variable|parameter|param|var",
    "unit": r"units?",
    "value": r"values?",
}
HOUR, DAY = pd.Timedelta(hours=1), pd.Timedelta(days=1)
NAMED_TIME = re.compile(
    r"(?<!\d)((?:19|20)\d\d)-?([01]\d)-?([0-3]\d)(?:[T_ -]?([0-2]\d)(?:[:-]?([0-5]\d))?)?", re.I
)


def key_of(header: str) -> str:
    """One of `KEYS`; `basin`, `latitude` or `longitude`; `time` if it says no more; or else ""."""
    name = tidy(header)
    if key := next((key for key, names in KEYS.items() if re.fullmatch(names, name)), None):
        return key
    known = recognise(header).variable
    return known if known in ("time", "basin", "latitude", "longitude") else ""


def has_leads(keys: Mapping[str, int]) -> bool:
    """Whether a table's rows differ by valid time, so that its numbered columns are members."""
    return bool(keys.keys() & {"valid_time", "lead"}) or keys.keys() >= {"issue_time", "time"}


def lead_unit(text: str) -> pd.Timedelta | None:
    """The unit in a name such as `lead_hours` or `24h`; None if it counts the record's steps."""
    words = re.findall(r"[a-z]+", text.lower())
    if {"h", "hr", "hour", "hours", "fhr", "fhour", "f"}.intersection(words):
        return HOUR
    return DAY if {"d", "day", "days"}.intersection(words) else None


def time_in_name(path: Path) -> pd.Timestamp | None:
    """The time that a file, or else its folder, is named after, as in `gfs_2024060106.nc`."""
    for name in (path.name, path.parent.name):
        if match := NAMED_TIME.search(name):
            digits = "".join(part or "00" for part in match.groups())
            time = pd.to_datetime(digits, format="%Y%m%d%H%M", errors="coerce")
            if pd.notna(time):
                return time
    return None
