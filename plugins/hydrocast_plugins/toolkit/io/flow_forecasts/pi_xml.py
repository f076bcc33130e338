"""Flow forecasts in the Published Interface XML of Delft-FEWS."""

from dataclasses import replace
from datetime import timedelta, timezone
from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd

from hydrocast import HydrocastError
from hydrocast_plugins.toolkit.io.flow_forecasts.settings import Imported
from hydrocast_plugins.toolkit.io.flow_forecasts.stated import Reading, StatedFlows, names_flow
from hydrocast_plugins.toolkit.io.forecasts.keys import time_in_name
from hydrocast_plugins.toolkit.io.formats import pi_xml
from hydrocast_plugins.toolkit.io.formats.series import TimeSeries

VALUES = {"instantaneous": "instants", "mean": "means_to", "accumulative": "means_to"}


def open_pi_xml(path: Path, settings: Imported) -> dict[str, Reading]:
    found = [series for series in pi_xml.read(path) if len(series.values)]
    names = list(dict.fromkeys(series.parameter for series in found))
    named = settings.columns.get("flow")
    flows = [name for name in names if (name == named if named else names_flow(name))]
    if len(flows) != 1:
        raise HydrocastError(
            f"{path}: which of {', '.join(flows or names):.200} is the forecast flow? Name it with "
            f"{settings.group}.columns.flow."
        )
    by_gauge: dict[str, list[TimeSeries]] = {}
    for series in found:
        if series.parameter == flows[0]:
            by_gauge.setdefault(series.station or "", []).append(series)
    return {gauge: partial(replace, _stated(path, parts)) for gauge, parts in by_gauge.items()}


def _stated(path: Path, parts: list[TimeSeries]) -> StatedFlows:
    first, tables = parts[0], []
    for series in parts:
        if (issued := series.issued or time_in_name(path)) is None:
            raise HydrocastError(f"{path} has no forecastDate, so it holds no forecasts. Add one.")
        times = {"issue_time": issued, "valid_time": series.values.index}
        tables.append(pd.DataFrame({**times, "label": series.member or "0"}))
    keys = pd.concat(tables)
    zone = first.zone or timezone(timedelta(hours=first.utc_offset or 0))
    for name in ("issue_time", "valid_time"):
        keys[name] = keys[name].dt.tz_localize(zone, ambiguous=np.ones(len(keys), bool))
    flows = np.concatenate([series.values.to_numpy() for series in parts], dtype=float)[:, None]
    keys = keys.set_axis(np.zeros(len(keys), int))
    return StatedFlows(path, keys, flows, unit=first.unit, values=VALUES.get(first.kind))
