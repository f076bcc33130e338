"""What the headers of a table of flow forecasts mean."""

import re
from collections.abc import Sequence
from typing import NamedTuple

from hydrocast import unknown
from hydrocast_plugins.toolkit.io.column_names import tidy
from hydrocast_plugins.toolkit.io.flow_forecasts.settings import Imported
from hydrocast_plugins.toolkit.io.flow_forecasts.stated import names_flow, unit_in
from hydrocast_plugins.toolkit.io.forecasts.keys import key_of

MORE_KEYS = {
    "basin": r"(stream|feature|location|reach|river|com)_?id|location|feature_name",
    "quantile": r"quantile|percentile|(non_?)?exceedance(_probability)?",
    "valid_time": "value_time",
    "unit": "unit_name|flow_unit|measurement_unit",
}
QUANTILE = re.compile(
    r"(?i)(?:^|[_ ])(?:(?:q|p|pct|quantile|percentile)[_ ]?([\d.]*\d)|([\d.]*\d) ?%)"
)
NUMBER = re.compile(
    r"(?i)(?:^|[_ .:+-])((?:member|mem|ens|trace|lead|step|day|[mdfhe])?[_ ]?(\d+)[hd]?)"
    r"(?![^_ (\[])"
)


class Numbered(NamedTuple):
    """A column of a wide table."""

    position: int
    number: float
    text: str  # the part of its header that holds the number


def flow_key(header: str) -> str:
    """A key of the setting `columns`, or `time`, `unit` or `variable`; else ""."""
    own = (key for key, names in MORE_KEYS.items() if re.fullmatch(names, tidy(header)))
    return next(own, "") or key_of(header).replace("value", "")


def is_known(header: str) -> bool:
    return bool(flow_key(header) or names_flow(header) or QUANTILE.search(header))


def key_places(header: Sequence[str], settings: Imported) -> dict[str, int]:
    """The position of each key: where the user says, or else the first that is called so."""
    places = {flow_key(name): place for place, name in reversed([*enumerate(header)])}
    names = list(map(tidy, header))
    for key, name in settings.columns.items():
        if tidy(name) not in names:
            raise unknown(f"column for {settings.group}.columns.{key}:", name, header)
        place = names.index(tidy(name))
        places = {k: other for k, other in places.items() if other != place} | {key: place}
    places.pop("", None)
    return places


def quantile_columns(header: Sequence[str], places: Sequence[int]) -> list[Numbered]:
    """Two or more columns such as q05 or 90%. A count such as q1, q2, q3 is one of members."""
    found = [
        Numbered(place, float(match[1] or match[2]), match[0])
        for place in places
        if (match := QUANTILE.search(header[place])) and _is_only_flow(header[place], match[0])
    ]
    return found if len(found) > 1 else []


def numbered_columns(header: Sequence[str], places: Sequence[int]) -> list[Numbered]:
    """Columns such as member_7, 1961 or flow_day3."""
    return [
        Numbered(place, int(match[2]), match[1])
        for place in places
        if (match := NUMBER.search(header[place])) and _is_only_flow(header[place], match[0])
    ]


def is_count(columns: Sequence[Numbered]) -> bool:
    numbers = sorted(column.number for column in columns)
    return numbers[0] in (0, 1) and numbers[-1] - numbers[0] == len(numbers) - 1 < 98


def _is_only_flow(header: str, number: str) -> bool:
    rest = header.replace(number, "", 1)
    rest = re.sub(r"(?i)^ensemble", "", rest)
    return tidy(rest) in ("", unit_in(header)) or names_flow(rest)
