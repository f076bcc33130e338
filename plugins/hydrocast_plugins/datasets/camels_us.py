"""CAMELS-US (Newman et al. 2015; Addor et al. 2017)."""

from collections.abc import Mapping
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Any, Literal

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from hydrocast import FileDataset, Floats, HydrocastError, Loader, Record, unknown
from hydrocast.sheets import LineError, read_text
from hydrocast_plugins.toolkit.io.attribute_tables import read_attributes
from hydrocast_plugins.toolkit.io.units import M3_PER_FT3

DATE = [("year", "i4"), ("month", "i4"), ("day", "i4")]
FLOW_ROW = np.dtype([("id", "S1"), *DATE, ("cfs", "f8"), ("flag", "S1")])
WEATHER = {
    "prcp(mm/day)": "precip",
    "srad(w/m2)": "radiation",
    "tmin(c)": "tmin",
    "tmax(c)": "tmax",
    "vp(pa)": "vapour_pressure",
}
NUMBERS = WEATHER | {"dayl(s)": "daylight"}

Columns = dict[str, Floats]
Days = NDArray[np.datetime64]


@dataclass(frozen=True, kw_only=True)
class CamelsUs(FileDataset):
    """CAMELS-US in its original layout, with its attributes."""

    forcing: str | None = None
    """The folder under `basin_mean_forcing`: `nldas`, `daymet`, `maurer` or another in their
    layout. By default `nldas`, or the only one."""
    flow_attributes: bool = False
    """Whether to add `camels_hydro.txt`. It is computed from the flow, test years included."""
    radiation: Literal["24h", "daylight"] = "24h"
    """The hours that radiation is the mean of: the whole day, as in other datasets, or those of
    daylight, as in the files."""

    def loaders(self) -> Mapping[str, Loader]:
        # The download keeps the series one folder down, and the attributes beside that folder.
        root = next(self.path.glob("*/usgs_streamflow"), self.path / "usgs_streamflow").parent
        product = self._product(root / "basin_mean_forcing")
        flows = _by_basin(root / "usgs_streamflow", "*_streamflow_qc.txt")
        forcings = _by_basin(product, "*_forcing_leap.txt")
        tables = {
            file
            for folder in (root, root.parent)
            for file in folder.glob("camels_attributes*/camels_*.txt")
        } or set(root.glob("camels_*.txt"))
        used = (file for file in tables if self.flow_attributes or file.stem != "camels_hydro")
        attributes = read_attributes(used, self.wanted(flows))
        record = partial(_record, product=product, by_daylight=self.radiation == "daylight")
        return {
            b: partial(record, b, flows.get(b), forcings.get(b), attributes.get(b, {}))
            for b in flows | forcings
        }

    def _product(self, folder: Path) -> Path:
        products = sorted(path.name for path in folder.glob("[!.]*") if path.is_dir())
        if not products:
            raise HydrocastError(
                f"{self.path} has no forcing. Give as dataset.path the folder that holds "
                "basin_mean_forcing and usgs_streamflow."
            )
        name = self.forcing or (products[0] if len(products) == 1 else "nldas")
        if name not in products:
            raise unknown("dataset.forcing", name, products)
        return folder / name


def _by_basin(folder: Path, pattern: str) -> dict[str, Path]:
    files = sorted(folder.glob(f"**/[!.]{pattern}"))
    return {file.name.partition("_")[0]: file for file in files}


def _record(
    basin: str,
    flow: Path | None,
    forcing: Path | None,
    attributes: dict[str, Any],
    product: Path,
    by_daylight: bool,
) -> Record:
    if flow is None:
        folder = product.parents[1] / "usgs_streamflow"
        raise HydrocastError(f"{folder} has no {basin}_streamflow_qc.txt. Add that file.")
    if forcing is None:
        raise HydrocastError(
            f"{product} has no file for {basin}. Add it, or choose another dataset.forcing."
        )
    rows, days = _daily_rows(flow, read_text(flow).split("\n"), 0, FLOW_ROW)
    if not (rows["cfs"] >= 0).any():
        raise HydrocastError(f"Every flow in {flow} is missing.")
    flows = np.where(rows["cfs"] < 0, np.nan, rows["cfs"] * M3_PER_FT3)
    weather, weather_days, latitude, area_km2 = _forcing(forcing, by_daylight)
    note = f"Read flow in cfs, and weather from the {product.name} forcing."
    return Record.from_frame(
        basin,
        _joined(({"flow": flows}, days), (weather, weather_days)),
        pd.Timedelta(days=1),
        name=attributes.get("gauge_name", ""),
        area_km2=attributes.get("area_gages2", area_km2),
        latitude=attributes.get("gauge_lat", latitude),
        longitude=attributes.get("gauge_lon"),
        attributes=attributes,
        notes=(note,),
    )


def _joined(*parts: tuple[Columns, Days]) -> pd.DataFrame:
    """All columns on every day from the first to the last. pandas' own join is far slower."""
    first = min(days.min() for _, days in parts)
    every_day = np.arange(first, max(days.max() for _, days in parts) + np.timedelta64(1, "D"))
    joined = {}
    for columns, days in parts:
        for name, values in columns.items():
            joined[name] = np.full(len(every_day), np.nan)
            joined[name][(days - first).view(np.int64)] = values
    return pd.DataFrame(joined, every_day.astype("M8[us]"), copy=False)


def _forcing(path: Path, by_daylight: bool) -> tuple[Columns, Days, float, float]:
    """The weather and its days, and the latitude and area that head the file."""
    lines = read_text(path).split("\n")
    try:
        latitude, _, area_m2 = map(float, lines[:3])
        # Products differ in letter case, and some Maurer files do not name the date's columns.
        names = [n for n in lines[3].lower().split() if n not in ("year", "mnth", "day", "hr")]
        row = np.dtype([*DATE, *((n, "f8" if n in NUMBERS else "S1") for n in ["hr", *names])])
        row[list(WEATHER)]
    except ValueError, IndexError, KeyError:
        raise HydrocastError(
            f"{path} must start with a latitude, an elevation, an area and a line that names "
            f"{', '.join(WEATHER)}. Restore the original file."
        ) from None
    rows, days = _daily_rows(path, lines, 4, row)
    present = {key: name for key, name in NUMBERS.items() if key in names}
    values = {name: np.where(rows[key] <= -999, np.nan, rows[key]) for key, name in present.items()}
    values = {"precip": values["precip"], "temp": (values["tmin"] + values["tmax"]) / 2} | values
    if np.array_equal(values["tmin"], values["tmax"], equal_nan=True):  # both are the day's mean
        del values["tmin"], values["tmax"]
    daylight = values.pop("daylight", None)
    if not by_daylight:
        radiation = values.pop("radiation")
        if daylight is not None:
            values["radiation"] = radiation * daylight / 86400
    return values, days, latitude, area_m2 / 1e6


def _daily_rows(
    path: Path, lines: list[str], start: int, row: np.dtype[np.void]
) -> tuple[NDArray[np.void], Days]:
    def refusal(position: int, cause: str) -> HydrocastError:
        number = [n for n, line in enumerate(lines[start:], start + 1) if line.strip()][position]
        return LineError(path, number, f"{cause}. Restore the original file.")

    body = lines[start:]
    if not any(map(str.strip, body)):
        raise HydrocastError(f"{path} has no rows. Restore the original file.")
    try:
        rows = np.loadtxt(body, row, comments=None, ndmin=1)
    except ValueError:
        filled = enumerate(filter(str.strip, body))
        position = next(i for i, line in filled if not _is_row(line, row))
        raise refusal(position, "the row is cut short, or is unlike the others") from None
    days = _days(rows["year"], rows["month"], rows["day"])
    if (wrong := np.isnat(days) | pd.Index(days.view(np.int64)).duplicated()).any():
        raise refusal(int(wrong.argmax()), "the date is impossible, or is there twice")
    return rows, days


def _days(year: NDArray[Any], month: NDArray[Any], day: NDArray[Any]) -> Days:
    """The dates, with NaT for impossible ones. `pd.to_datetime` takes as long as the parsing."""
    months = (12 * (year - 1970) + month - 1).astype("M8[M]")
    days = months.astype("M8[D]") + (day - 1).astype("m8[D]")
    is_date = (days.astype("M8[M]") == months) & (month >= 1) & (month <= 12)
    is_date &= (year >= 1900) & (year <= 2100)
    return np.where(is_date, days, np.datetime64("NaT", "D"))


def _is_row(line: str, row: np.dtype[np.void]) -> bool:
    try:
        np.loadtxt([line], row, comments=None)
    except ValueError:
        return False
    return True


PLUGINS = {"camels_us": CamelsUs}
