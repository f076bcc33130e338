from collections.abc import Mapping
from dataclasses import dataclass

import pandas as pd

from hydrocast import Dataset, Loader, Record

NAMES = {"q": "flow", "q_m3s": "flow", "prec": "precip", "precip_mm": "precip"}
NAMES |= {"tmean": "temp", "temp_c": "temp"}


@dataclass(frozen=True, kw_only=True)
class Table(Dataset):
    """A CSV file with time, flow and any weather columns."""

    def loaders(self) -> Mapping[str, Loader]:
        return {self.path.stem: self._read}

    def _read(self) -> Record:
        frame = pd.read_csv(self.path, comment="#", index_col=0).rename(columns=str.lower)
        frame.index = pd.to_datetime(frame.index, dayfirst="." in frame.index[0])
        return Record.from_frame(self.path.stem, frame.rename(columns=NAMES))


PLUGINS = {"table": Table}
