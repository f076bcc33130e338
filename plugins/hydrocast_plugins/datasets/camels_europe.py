"""CAMELS-CH, -DE and -GB, which each have a table for every basin and tables of attributes."""

import re
from collections.abc import Mapping
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Any, ClassVar

import pandas as pd

from hydrocast import FileDataset, HydrocastError, Loader, Record
from hydrocast_plugins.toolkit.io.attribute_tables import read_attributes
from hydrocast_plugins.toolkit.io.daily_tables import choose_columns, read_daily
from hydrocast_plugins.toolkit.io.folders import files_under

FROM_FLOW = ("hydrolog", "hydrometry")  # words in the names of such attribute tables
UNUSED = "_sim|groundwaterwell"  # of a model, and with a row for each well


@dataclass(frozen=True, kw_only=True)
class Camels(FileDataset):
    """A release whose flow is in m³/s, and whose weather is in the units of a record."""

    series_file: ClassVar[str]  # a pattern for the name of a basin's file; its group is the id
    example: ClassVar[str]
    variables: ClassVar[Mapping[str, list[str]]]  # each one's headers, best first

    flow_attributes: bool = False
    """Whether to add the hydrologic and hydrometric attributes. They are computed from the flow,
    test years included."""

    def loaders(self) -> Mapping[str, Loader]:
        paths = list(map(Path, files_under(self.path, (".csv",))))
        files = {
            match[1]: path
            for path in paths
            if (match := re.fullmatch(self.series_file, path.stem, re.IGNORECASE))
        }
        if not files:
            raise HydrocastError(
                f"{self.path} has no files such as {self.example}. Unzip the download, and give "
                "its folder as dataset.path."
            )
        attributes = read_attributes(filter(self._is_attributes, paths), self.wanted(files))
        return {
            basin: partial(self._record, basin, file, attributes.get(basin, {}))
            for basin, file in files.items()
            # A lake's gauge has levels only.
            if self.basins or attributes.get(basin, {}).get("water_body_type") != "lake"
        }

    def _is_attributes(self, path: Path) -> bool:
        name = path.stem.lower()
        is_from_flow = any(word in name for word in FROM_FLOW)
        is_observed = re.match("camels_.*_attributes", name) and not re.search(UNUSED, name)
        return bool(is_observed) and (self.flow_attributes or not is_from_flow)

    def _record(self, basin: str, path: Path, attributes: dict[str, Any]) -> Record:
        choose = partial(choose_columns, known=self.variables, asked=self.weather or ())
        frame = read_daily(path, choose)
        names = choose(list(frame.columns))
        frame = frame.rename(columns=names)
        is_lake = attributes.get("water_body_type") == "lake"
        if "flow" not in frame or (is_lake and frame["flow"].isna().all()):
            raise HydrocastError(
                f"{path} has no values of {self.variables['flow'][0]}. "
                "Leave the basin out with dataset.basins."
            )
        place = (attributes.get(key) for key in ("water_body_name", "gauge_name"))
        return Record.from_frame(
            basin,
            frame,
            pd.Timedelta(days=1),
            name=" at ".join(map(str, filter(None, place))),
            area_km2=attributes.get("area"),
            latitude=attributes.get("gauge_lat"),
            longitude=attributes.get("gauge_lon"),
            attributes=attributes,
            notes=(f"Read {', '.join(f'{header} as {n}' for header, n in names.items())}.",),
        )


class CamelsCh(Camels):
    """CAMELS-CH (Höge et al. 2023): its observed series, with its attributes."""

    series_file = r"CAMELS_CH_obs_based_(\d+)"
    example = "CAMELS_CH_obs_based_2034.csv"
    variables: ClassVar = {
        "flow": ["discharge_vol"],
        "precip": ["precipitation"],
        "temp": ["temperature_mean"],
        "tmin": ["temperature_min"],
        "tmax": ["temperature_max"],
    }


class CamelsDe(Camels):
    """CAMELS-DE (Loritz et al. 2024): its observed series, with its attributes."""

    series_file = r"CAMELS_DE_hydromet_timeseries_(DE\w+)"
    example = "CAMELS_DE_hydromet_timeseries_DE110010.csv"
    variables: ClassVar = {
        "flow": ["discharge_vol_obs", "discharge_vol"],
        "precip": ["precipitation_mean"],
        "temp": ["temperature_mean"],
        "tmin": ["temperature_min"],
        "tmax": ["temperature_max"],
        "radiation": ["radiation_global_mean"],
        "humidity": ["humidity_mean"],
    }


class CamelsGb(Camels):
    """CAMELS-GB (Coxon et al. 2020): its daily series, with its attributes."""

    series_file = r"CAMELS_GB_(?:v2_)?hydromet_(?:daily_)?timeseries_(\d+)(?:_[-\d]+)?"
    example = "CAMELS_GB_hydromet_timeseries_54001_19701001-20150930.csv"
    variables: ClassVar = {
        "flow": ["discharge_vol"],
        "precip": ["precipitation", "precipitation_haduk"],
        "temp": ["temperature", "temperature_haduk"],
        "pet": ["pet", "pet_hydrope"],
        "radiation": ["shortwave_rad"],
        "wind": ["windspeed"],
        "specific_humidity": ["humidity"],  # in g/kg, where other datasets give percent
    }


PLUGINS = {"camels_ch": CamelsCh, "camels_de": CamelsDe, "camels_gb": CamelsGb}
