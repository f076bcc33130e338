"""A run and a list of runs, as Python's users get them.

Matplotlib, xarray and the report load on first use, as every worker process imports this module.
"""

from functools import cached_property
from typing import TYPE_CHECKING, Any, SupportsIndex, overload

import pandas as pd

from hydrocast.base.errors import unknown
from hydrocast.notebook.plots import Plots
from hydrocast.results import run_folder
from hydrocast.results.run_folder import SomeRuns, as_runs

if TYPE_CHECKING:
    import xarray as xr


class SeriesTable(pd.DataFrame):
    """A run's `series`. Calling it reads a part, as `Run.series_of` does."""

    _metadata = ["_run"]  # noqa: RUF012  (pandas' way to declare an attribute that is no column)
    _run: run_folder.Run

    def __call__(self, basin: str | None = None, columns: list[str] | None = None) -> pd.DataFrame:
        return self._run.series(basin, columns)


class Run(run_folder.Run, Plots):
    """The results of one experiment, as DataFrames, figures and arrays.

    `docs/run-folder.md` lists the tables' columns. A run can stand wherever its folder's path can.

    Attributes:
        path: The run folder, as a path or as text.
    """

    def __post_init__(self) -> None:
        super().__post_init__()
        object.__setattr__(self, "path", self.path.expanduser())

    def __fspath__(self) -> str:
        return str(self.path)

    def __str__(self) -> str:
        return str(self.path)

    @cached_property
    def series(self) -> SeriesTable:
        """The records as used, with the forecasts of every period by their valid time."""
        table = SeriesTable(self.series_of())
        table._run = run_folder.Run(self.path)
        return table

    def series_of(self, basin: str | None = None, columns: list[str] | None = None) -> pd.DataFrame:
        """A part of `series`, without the memory that the whole takes in a large run.

        Args:
            basin: The one basin to read. By default, all.
            columns: The columns to read. By default, all.

        Raises:
            HydrocastError: If the run has no such basin.
        """
        if basin is not None and (basin := str(basin)) not in set(self.basins["basin"]):
            raise unknown("basin", basin, self.basins["basin"])
        return super().series(basin, columns)

    def to_xarray(self) -> xr.Dataset:
        """The test's `forecasts` by `basin`, `issue_time` and `lead` (steps).

        Returns:
            A variable for each column of flows, with its `units` if the data stated them. A free
            run is by `basin` and `valid_time`. An ensemble adds `members`, by `member` too. The
            basins' places, and any `fold`, are coordinates.
        """
        from hydrocast.notebook.arrays import arrays_of

        (run,) = self._finished()
        return arrays_of(run)

    def _finished(self) -> list[run_folder.Run]:
        return as_runs(self)

    def _repr_html_(self) -> str:
        from hydrocast.notebook.overview import overview

        return overview([self])


class Runs(list[Run], Plots):
    """A list of runs that show themselves and plot together, as `sweep` returns it.

    Args:
        runs: Runs, run folders or sweep folders.
        are_trials: Whether they are a tuning's trials, the best in validation first. Only that one
            then shows its test scores, as a ranking would invite choosing by them.
    """

    def __init__(self, runs: SomeRuns = (), are_trials: bool = False) -> None:
        self.are_trials = are_trials
        super().__init__(run if isinstance(run, Run) else Run(run.path) for run in as_runs(runs))

    @overload
    def __getitem__(self, key: SupportsIndex) -> Run: ...
    @overload
    def __getitem__(self, key: slice) -> Runs: ...
    def __getitem__(self, key: Any) -> Run | Runs:
        found = super().__getitem__(key)
        return Runs(found) if isinstance(key, slice) else found

    def __add__(self, other: list[Run]) -> Runs:  # type: ignore[override]
        return Runs([*self, *other])

    def to_xarray(self) -> xr.Dataset:
        """As `Run.to_xarray`, with a dimension `model`, on the basins that all runs finished.

        Raises:
            HydrocastError: If the runs cannot be compared.
        """
        from hydrocast.notebook.arrays import joined_arrays

        return joined_arrays(self._finished())

    def _finished(self) -> list[run_folder.Run]:
        return as_runs(self)

    def _repr_html_(self) -> str | None:
        from hydrocast.notebook.overview import overview

        return overview(self[:1] if self.are_trials else self) if self else None


def find_runs(*folders: SomeRuns) -> Runs:
    """The runs with results in some run or sweep `folders`, each once. A run stands for its own.

    Raises:
        HydrocastError: If a folder holds none.
    """
    return Runs(run_folder.find_runs(*(run.path for given in folders for run in as_runs(given))))
