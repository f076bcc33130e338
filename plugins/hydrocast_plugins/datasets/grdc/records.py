"""Join a gauge's flows and weather into its record."""

from collections.abc import Callable

import pandas as pd

from hydrocast import HydrocastError, Record, format_time
from hydrocast_plugins.datasets.grdc.nldas import Hours, local_days, standard_offset
from hydrocast_plugins.datasets.grdc.station import Station


def read_record(
    station: Station, read_hours: Callable[[], Hours] | None, utc_offset: int | None
) -> Record:
    flows = station.read()
    frame, notes = flows.values.to_frame("flow"), flows.notes
    if read_hours:
        frame, more = _with_weather(station, frame, read_hours(), utc_offset)
        notes += more
    facts = ("river", "country", "area_km2", "altitude_m", "latitude", "longitude")
    return Record.from_frame(
        station.id,
        frame,
        pd.Timedelta(days=1),
        name=" at ".join(filter(None, (station.river, station.name))),
        area_km2=station.area_km2,
        latitude=station.latitude,
        longitude=station.longitude,
        attributes={f: value for f in facts if (value := getattr(station, f)) not in (None, "")},
        notes=notes,
    )


def _with_weather(
    station: Station, flow: pd.DataFrame, hours: Hours, utc_offset: int | None
) -> tuple[pd.DataFrame, tuple[str, ...]]:
    """The record keeps to the weather's span, since flows often start decades before NLDAS-2."""
    if utc_offset is None:
        if station.longitude is None:
            raise HydrocastError(
                f"{station.file} gives no longitude, so the gauge's clock is unknown. Set "
                "dataset.utc_offset."
            )
        utc_offset = standard_offset(station.longitude)
    days = local_days(hours.values, utc_offset)
    measured = flow.dropna().index
    days = days.dropna(axis=1, how="all").loc[days.first_valid_index() : days.last_valid_index()]
    if days.loc[measured[0] : measured[-1]].count().sum() == 0:
        raise HydrocastError(
            f"The NLDAS-2 files give {len(hours.values):,} hours from {_span(hours.values.index)} "
            f"UTC, which make no whole day among the flows of {_span(measured)}. Add hourly files "
            "to dataset.nldas."
        )
    clock = (
        f"weather: days run from midnight at UTC{utc_offset:+d} (dataset.utc_offset); "
        f"{days.isna().any(axis=1).sum():,} lack an hour and are missing"
    )
    span = f"the record keeps to the weather's span, {_span(days.index)}"
    is_cut = measured[0] < days.index[0] or measured[-1] > days.index[-1]
    return days.join(flow), (*hours.notes, clock, *[span] * is_cut)


def _span(times: pd.Index) -> str:
    return f"{format_time(times[0])} to {format_time(times[-1])}"
