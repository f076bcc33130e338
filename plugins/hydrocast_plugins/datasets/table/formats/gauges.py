"""Decide which series is each gauge's flow, and which go with it."""

import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from pathlib import Path

from hydrocast import HydrocastError
from hydrocast_plugins.datasets.table.options import Options
from hydrocast_plugins.toolkit.io.column_names import recognise, tidy
from hydrocast_plugins.toolkit.io.formats.series import TimeSeries, not_a_record
from hydrocast_plugins.toolkit.io.units import parse_unit

# Words in a parameter's name, such as FEWS's Q.sim and Q_fs, or the Weather Service's SQIN.
SIMULATED = r"(^|_)([qpt]?(sim\w*|fcst|forecast\w*|mod|model\w*)|fs|fc|sqin|sqme)(_|$)"


@dataclass(frozen=True)
class GaugeSeries:
    """One station's series by parameter, each in one piece or several."""

    flow: str
    series: dict[str, list[TimeSeries]]
    left_out: dict[str, str]  # for each parameter, the reason


def by_station(found: Iterable[TimeSeries]) -> dict[str, list[TimeSeries]]:
    """Each station's series, and the weather that its files give for all their stations."""
    stations: dict[str, list[TimeSeries]] = {}
    shared: dict[Path, list[TimeSeries]] = {}
    for series in found:
        if series.station is None:
            shared.setdefault(series.path, []).append(series)
        elif len(series.values):
            stations.setdefault(series.station, []).append(series)
    for listed in stations.values():
        listed += [
            s for path in dict.fromkeys(s.path for s in listed) for s in shared.get(path, [])
        ]
    return stations


def has_flow(found: Sequence[TimeSeries], options: Options) -> bool:
    """Whether any of a station's series may be its observed flow."""
    return any(_is_flow(series, options) and not series.is_forecast for series in found)


def is_gauged(found: Sequence[TimeSeries], options: Options) -> bool:
    """Whether such a series has any value."""
    return has_flow([series for series in found if series.values.notna().any()], options)


def no_flow(source: Path, found: Sequence[TimeSeries]) -> HydrocastError:
    """The error for series of which none is an observed flow."""
    for series in found:
        if series.is_forecast:
            sign = f"was issued on {series.issued}" if series.issued else "is an ensemble"
            return not_a_record(series.path, f"{series.parameter} at {series.station} {sign}")
    if not found:
        return HydrocastError(f"{source} holds no series of flow at a gauge. Check dataset.path.")
    names = ", ".join(list(dict.fromkeys(f"'{header(series)}'" for series in found))[:12])
    return HydrocastError(
        f"{source}: none of {names} is known as an observed flow. "
        "If one is, name it with dataset.columns.flow."
    )


def sort_series(found: Sequence[TimeSeries], options: Options) -> GaugeSeries:
    """The flow among the series of a station that `has_flow`, and those that may be inputs."""
    series: dict[str, list[TimeSeries]] = {}
    left_out = {}
    for one in found:
        if one.is_forecast:
            left_out[f"the forecasts of {one.parameter}"] = "they are not observed"
        else:
            series.setdefault(one.parameter, []).append(one)
    flows = [name for name, parts in series.items() if _is_flow(parts[0], options)]
    best = max(flows, key=lambda name: _rank(series[name][0]))
    if len(rivals := [n for n in flows if _rank(series[n][0]) == _rank(series[best][0])]) > 1:
        raise HydrocastError(
            f"{found[0].path}: each of {', '.join(map(repr, rivals))} could be the flow. "
            "Name one with dataset.columns.flow."
        )
    for name, (first, *_) in list(series.items()):
        is_named = any(is_called(first, headers) for headers in options.columns.values())
        if name != best and not is_named and (_is_simulated(first) or first.variable == "other"):
            left_out[f"'{name}'"] = (
                "it is not observed weather. To use it, name it in dataset.columns"
            )
            del series[name]
    return GaugeSeries(best, series, left_out)


def header(series: TimeSeries) -> str:
    """The series' name as a table would have it."""
    name = re.sub(r"\s*[()\[\]{},]\s*", " ", series.parameter).strip() or "value"
    return f"{name} ({series.unit})" if series.unit else name


def is_called(series: TimeSeries, names: Iterable[str]) -> bool:
    return not {tidy(series.parameter), tidy(header(series))}.isdisjoint(map(tidy, names))


def _is_flow(series: TimeSeries, options: Options) -> bool:
    if "flow" in options.columns:
        return is_called(series, options.columns["flow"])
    if _is_simulated(series) or series.variable not in ("", "flow"):
        return False
    unit = parse_unit("flow", series.unit)
    names = series.parameter, series.parameter.partition(" ")[0]
    return (
        series.variable == "flow"
        or any(recognise(f"{name} ({series.unit})").variable == "flow" for name in names)
        or (unit.amount == "m3" if unit else not series.unit and not series.parameter)
    )


def _is_simulated(series: TimeSeries) -> bool:
    return bool(re.search(SIMULATED, tidy(series.parameter)))


def _rank(series: TimeSeries) -> tuple[bool, ...]:
    unit, name = parse_unit("flow", series.unit), tidy(series.parameter)
    is_extreme = re.search("(^|_)q?(max|min)", name)
    return series.variable == "flow", not is_extreme, "obs" in name, not unit or unit.amount == "m3"
