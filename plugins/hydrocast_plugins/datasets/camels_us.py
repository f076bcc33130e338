from collections.abc import Mapping
from dataclasses import dataclass
from functools import partial
from pathlib import Path

import pandas as pd

from hydrocast import Dataset, Loader, Record


def _read(basin: str, flow_file: Path, forcing_file: Path) -> Record:
    flow = pd.read_csv(flow_file, sep=r"\s+", names=["id", "year", "month", "day", "cfs", "flag"])
    flow.index = pd.to_datetime(flow[["year", "month", "day"]])
    forcing = pd.read_csv(forcing_file, sep=r"\s+", skiprows=3)
    forcing.index = pd.to_datetime(forcing.iloc[:, :3].set_axis(["year", "month", "day"], axis=1))
    frame = pd.DataFrame(
        {
            "flow": flow["cfs"].where(flow["cfs"] >= 0) * 0.028316846592,
            "precip": forcing["PRCP(mm/day)"],
            "temp": (forcing["Tmax(C)"] + forcing["Tmin(C)"]) / 2,
            "radiation": forcing["SRAD(W/m2)"],
        }
    )
    latitude, _, area = map(float, forcing_file.read_text().split()[:3])
    return Record.from_frame(basin, frame, latitude=latitude, area_km2=area / 1e6)


@dataclass(frozen=True, kw_only=True)
class CamelsUs(Dataset):
    """CAMELS-US in its original layout."""

    def loaders(self) -> Mapping[str, Loader]:
        flows = {f.name.split("_")[0]: f for f in self.path.glob("usgs_streamflow/*/*_qc.txt")}
        forcing = {f.name.split("_")[0]: f for f in self.path.glob("basin_mean_forcing/nldas/*/*")}
        return {b: partial(_read, b, flows[b], forcing[b]) for b in flows if b in forcing}


PLUGINS = {"camels_us": CamelsUs}
