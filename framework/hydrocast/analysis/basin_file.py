"""Read a run's large tables one basin at a time."""

from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any

import pyarrow.parquet as pq
from numpy.typing import NDArray

from hydrocast.interfaces.metric import Sample

Columns = dict[str, NDArray[Any]]


class BasinFile:
    """A Parquet file of a run. No row group holds two basins."""

    def __init__(self, path: Path) -> None:
        # Not kept open: a large sweep has more files than a process may hold.
        self._path, self._layout = path, pq.read_metadata(path)
        self.columns: list[str] = self._layout.schema.names
        self._groups: dict[str, list[int]] = {}
        for group in range(self._layout.num_row_groups):
            basin = self._layout.row_group(group).column(self.columns.index("basin")).statistics.min
            self._groups.setdefault(basin, []).append(group)

    def __contains__(self, basin: str) -> bool:
        return basin in self._groups

    def read(self, basin: str, columns: Sequence[str]) -> Columns:
        """Those of the columns that the file has."""
        present = [name for name in columns if name in self.columns]
        with pq.ParquetFile(self._path, metadata=self._layout) as file:
            table = file.read_row_groups(self._groups[basin], present, use_threads=False)
        return {name: table[name].to_numpy() for name in present}


class ForecastFile(BasinFile):
    """A run's `forecasts.parquet`, which has a row for every lead of each issue time.

    An ensemble's has one more column, `members`, of shape (rows, members).
    """

    def __init__(self, folder: Path) -> None:
        super().__init__(folder / "forecasts.parquet")
        members = folder / "members.parquet"
        self._members = BasinFile(members) if members.exists() else None

    @property
    def levels(self) -> dict[str, float]:
        """The columns that hold quantiles, with their levels."""
        names = (name for name in self.columns if name.startswith("q"))
        return dict(sorted(((name, float(name[1:]) / 100) for name in names), key=lambda q: q[1]))

    def read(self, basin: str, columns: Sequence[str]) -> Columns:
        found = super().read(basin, [*{*columns, "lead"}])
        if "members" in columns and self._members and basin in self._members:
            flows = self._members.read(basin, ["flow"])["flow"]
            found["members"] = flows.reshape(len(found["lead"]), -1)
        return {name: found[name] for name in columns if name in found}

    def samples(self, basin: str, column: str, leads: Sequence[int]) -> Iterator[Sample]:
        """The forecast in a `column`, at each lead. Only `predicted` has a mean and a spread."""
        levels = self.levels if column == "predicted" else {}
        spread = ["mean", "members", *levels] if column == "predicted" else []
        found = self.read(basin, ["lead", "valid_time", "observed", "reference", column, *spread])
        whole = Sample(
            found["observed"],
            found[column],
            found["reference"],
            found["valid_time"],
            found.get("mean"),
            {level: found[name] for name, level in levels.items()},
            members=found.get("members"),
        )
        return (whole.take(found["lead"] == lead) for lead in leads)
