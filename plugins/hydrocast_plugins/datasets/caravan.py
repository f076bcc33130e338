"""Caravan (Kratzert et al. 2023) and its extensions."""

from collections.abc import Mapping
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Any, Literal

import numpy as np
import pandas as pd

from hydrocast import FileDataset, HydrocastError, Loader, Record
from hydrocast_plugins.toolkit.io.attribute_tables import read_attributes
from hydrocast_plugins.toolkit.io.daily_tables import Chooser, choose_columns, read_daily
from hydrocast_plugins.toolkit.io.units import flow_per_mm

DAY = pd.Timedelta(days=1)
COLUMNS = {
    "flow": ["streamflow"],
    "precip": ["total_precipitation_sum"],
    "temp": ["temperature_2m_mean"],
    "tmin": ["temperature_2m_min"],
    "tmax": ["temperature_2m_max"],
    "pet": ["potential_evaporation_sum_fao_penman_monteith"],
}
NET_SOLAR = "surface_net_solar_radiation_mean"  # Caravan has no downward radiation
ERA5_PET = "potential_evaporation_sum"  # all that releases before 1.5 have
# HydroATLAS takes these from a model that was tuned to the world's gauges.
FROM_FLOW = ("dis_m3_", "run_mm_")


@dataclass(frozen=True, kw_only=True)
class Caravan(FileDataset):
    """Caravan and its extensions, as CSV or NetCDF, with their attributes.

    `dataset.weather` may also name any other column of the files, in lower case.
    """

    flow_attributes: bool = False
    """Whether to add the discharge and runoff of HydroATLAS, and an extension's own attribute
    tables. They may be computed from the flow, test years included."""
    era5_pet: bool = False
    """Whether a release without FAO's evaporation gives ERA5-Land's as `pet`. It is often more
    than twice as high."""
    net_solar_as: Literal["net_solar_radiation", "radiation"] = "net_solar_radiation"
    """The name of the net solar radiation. In other datasets, `radiation` is the downward one."""

    def loaders(self) -> Mapping[str, Loader]:
        files = {
            file.stem: file
            for pattern in ("netcdf/*/[!.]*.nc", "csv/*/[!.]*.csv")
            for file in self.path.glob(f"timeseries/{pattern}")
        }
        if not files:
            raise HydrocastError(
                f"{self.path} has no Caravan files. Give as dataset.path the folder that holds "
                "timeseries and attributes."
            )
        wanted = self.wanted(files)
        kinds = ["*"] if self.flow_attributes else ["caravan", "hydroatlas", "other"]
        tables = (
            table
            for source in {files[basin].parent.name for basin in wanted}
            for kind in kinds
            for table in (self.path / "attributes" / source).glob(f"attributes_{kind}_*.csv")
        )
        attributes, areas = read_attributes(tables, wanted), self.areas(files)
        return {
            b: partial(
                self._record, b, files[b], attributes.get(b, {}), areas.get(b), len(files) == 1
            )
            for b in files
        }

    def _record(
        self,
        basin: str,
        path: Path,
        attributes: dict[str, Any],
        given_area: float | None,
        is_alone: bool,
    ) -> Record:
        area = given_area or attributes.get("area")
        if not isinstance(area, int | float) or area <= 0:
            source = path.parent.name
            raise HydrocastError(
                f"{self.path / 'attributes' / source / f'attributes_other_{source}.csv'} gives no "
                f"area for {basin}, whose flow is in mm/day. Add it, or set dataset.area_km2."
            )
        frame = (read_daily if path.suffix == ".csv" else _from_netcdf)(path, self._columns)
        names = self._columns(list(frame.columns))
        frame = frame[list(names)].rename(columns=names).astype(float)
        frame["flow"] = frame.get("flow", float("nan"))
        if is_alone and not (frame["flow"] >= 0).any():  # beside others, it is ungauged
            raise HydrocastError(f"{path} has no streamflow values.")
        frame["flow"] = frame["flow"].where(frame["flow"] >= 0) * flow_per_mm(area, DAY)
        if "pet" in frame:
            frame["pet"] = frame["pet"].clip(lower=0)  # ERA5-Land counts dew as negative
        read = ", ".join(f"{column} as {name}" for column, name in names.items() if name != "flow")
        if not self.flow_attributes:
            attributes = {k: v for k, v in attributes.items() if not k.startswith(FROM_FLOW)}
        return Record.from_frame(
            basin,
            frame,
            DAY,
            name=str(attributes.get("gauge_name", "")),
            area_km2=area,
            latitude=attributes.get("gauge_lat"),
            longitude=attributes.get("gauge_lon"),
            attributes=attributes,
            notes=(f"Read streamflow as flow in mm/day over the basin's area; {read}.",),
        )

    def _columns(self, available: list[str]) -> dict[str, str]:
        """The file's columns to read, each with its name in the record."""
        columns = COLUMNS | {self.net_solar_as: [NET_SOLAR]}
        if self.era5_pet:
            columns["pet"] = [*COLUMNS["pet"], ERA5_PET]
        return choose_columns(available, columns, self.weather or ())


def _from_netcdf(path: Path, choose: Chooser) -> pd.DataFrame:
    import netCDF4

    from hydrocast_plugins.toolkit.io.cf_time import decode_times

    try:
        with netCDF4.Dataset(path) as file:
            days = decode_times(file["date"][:], file["date"].units)
            names = choose(list(file.variables))
            columns = {n: np.ma.filled(file[n][:].astype(float), np.nan) for n in names}
            return pd.DataFrame(columns, days)
    except (ValueError, OSError, LookupError, OverflowError, AttributeError) as error:
        raise HydrocastError(
            f"{path} is cut short, or is no Caravan series ({error!s:.150}). Restore it."
        ) from None


PLUGINS = {"caravan": Caravan}
