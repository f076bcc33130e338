"""From a USGS site's readings, in whichever form they came, to its discharge."""

import re
from collections import Counter
from collections.abc import Collection
from pathlib import Path

import pandas as pd

from hydrocast import HydrocastError, commonest_step, format_step, format_time
from hydrocast_plugins.toolkit.io.clocks import between_steps
from hydrocast_plugins.toolkit.io.formats.series import TimeSeries
from hydrocast_plugins.toolkit.io.units import M3_PER_FT3, parse_unit

DISCHARGE, DAILY_MEAN = "00060", "00003"
MEAN_OR_INSTANT = ("", DAILY_MEAN, "00000", "00011")  # codes of statistics
NO_FLOW = ["dry", "zfl", "zeroflow"]

Readings = pd.DataFrame
"""Discharge as USGS gives it, with a row for each reading.

Its columns are `path` and `place` (for messages), `site`, `series`, `time`, `offset` (hours from
UTC, or NaN for a daily mean), `standard` (the same for the site's standard time), `unit`, and as
text `value` and `code` (its qualifiers).
"""


def discharge(
    rows: Readings, without: Collection[str] = (), series: str | None = None
) -> tuple[TimeSeries, pd.Timedelta]:
    """One site's discharge in cfs on distinct times, and its step.

    Args:
        rows: The site's readings, from one file or several.
        without: Qualifiers whose values count as missing.
        series: The series to take where several cover the same time.
    """
    site, source = rows["site"].iloc[0], ", ".join(rows["path"].unique()[:3])
    if rows["offset"].isna().nunique() > 1:
        raise HydrocastError(
            f"{source}: site {site} has both daily and sub-daily values. Keep each kind in "
            "a folder of its own."
        )
    rows = _one_series(rows.reset_index(drop=True), series)
    cfs, notes = _numbers(rows, without)
    if cfs.isna().all():
        raise HydrocastError(f"{source}: every discharge of site {site} is missing.")
    rows, step, offset = rows.assign(cfs=cfs), pd.Timedelta(days=1), None
    if rows["offset"].notna().all():
        rows, step, offset = _on_standard_time(rows, notes)
    rows = rows.drop_duplicates(["time", "cfs"])
    require(rows, ~rows["time"].duplicated(), "its time has another discharge above")
    flow = TimeSeries(
        path=Path(rows["path"].iloc[0]),
        station=site,
        parameter=DISCHARGE,
        values=rows.set_index("time")["cfs"],
        unit="cfs",
        variable="flow",
        utc_offset=offset,
        notes=tuple(notes),
    )
    return flow, step


def require(rows: pd.DataFrame, is_sound: pd.Series[bool], cause: str) -> None:
    """Refuse the first of the `rows` that is not sound, naming its `path` and `place`."""
    if not is_sound.all():
        row = rows[~is_sound].iloc[0]
        raise HydrocastError(
            f"{row['path']}, {row['place']}: {cause}. Correct the row, or download it again."
        )


def _one_series(rows: Readings, wanted: str | None) -> Readings:
    """Series that follow each other are joined. Of those that overlap in a file, one is chosen."""
    distinct = rows.drop_duplicates(["path", "time", "offset", "series"])
    rivals = distinct[distinct.duplicated(["path", "time", "offset"], keep=False)]
    if rivals.empty:
        return rows
    names = list(rivals["series"].unique())
    if wanted not in names:
        first = rivals.iloc[0]
        raise HydrocastError(
            f"{first['path']}: site {first['site']} has the discharge series {', '.join(names)}. "
            "Choose one with dataset=usgs dataset.series=NUMBER."
        )
    return rows[(rows["series"] == wanted) | ~rows["series"].isin(names)]


def _numbers(rows: Readings, without: Collection[str]) -> tuple[pd.Series[float], list[str]]:
    text = rows["value"]
    cfs = text.where(text.str.fullmatch(r"-?(\d+\.?\d*|\.\d+)([eE][-+]?\d+)?")).astype(float)
    worded = text[cfs.isna() & (text != "")].str.replace(r"^[-\d.]*_", "", regex=True)
    is_code = worded.str.fullmatch(r"#?[A-Za-z*/]+|-+")
    require(rows.loc[worded.index], is_code, "its discharge is neither a number nor a code")
    codes = {text: set(re.split("[: ,]", text)) - {""} for text in rows["code"].unique()}
    dry = [text for text, parts in codes.items() if {part.lower() for part in parts} & {*NO_FLOW}]
    is_dry = text.str.lower().isin(NO_FLOW) | ((text == "") & rows["code"].isin(dry))
    cfs = cfs.mask(cfs <= -999999).mask(is_dry, 0.0) * _to_cfs(rows)
    unwanted = [text for text, parts in codes.items() if parts & set(without)]
    counts = Counter(worded)
    for both, count in rows["code"].value_counts().items():
        counts.update(dict.fromkeys(codes[both] - {"A"}, count))
    notes = ["Read discharge in cfs; of its codes, Dry and ZFl are zero and the rest are gaps."]
    if counts:
        notes.append(f"Qualifiers: {', '.join(f'{n} {c}' for c, n in sorted(counts.items()))}.")
    return cfs.mask(rows["code"].isin(unwanted)), notes


def _to_cfs(rows: Readings) -> pd.Series[float]:
    units = {text: parse_unit("flow", text or "cfs") for text in rows["unit"].unique()}
    factors = rows["unit"].map(
        {
            text: unit.factor / unit.seconds / M3_PER_FT3
            for text, unit in units.items()
            if unit and unit.amount == "m3" and unit.seconds
        }
    )
    require(rows, factors.notna(), "its unit is no unit of flow")
    return factors


def _on_standard_time(rows: Readings, notes: list[str]) -> tuple[Readings, pd.Timedelta, float]:
    """Instants on the site's standard time, with their step and that clock's hours from UTC."""
    standard = float(rows["standard"].min())
    times = rows["time"] + pd.to_timedelta(standard - rows["offset"], unit="h")
    step = commonest_step(times) or pd.Timedelta("15min")
    between = between_steps(times, step)
    notes.append(f"Times are UTC{standard:+g} all year.")
    if between.any():
        first = format_time(times[between].min())
        notes.append(
            f"Left out {between.sum()} rows between the steps of {format_step(step)}, from {first}."
        )
    return rows.assign(time=times)[~between], step, standard
