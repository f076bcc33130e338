"""Weather forecasts in NetCDF and Zarr. xarray loads only when one is read."""

from dataclasses import dataclass
from importlib.util import find_spec
from pathlib import Path
from typing import Any, ClassVar

from hydrocast import Archive, HydrocastError, RowsLoader


@dataclass(frozen=True, kw_only=True)
class NetcdfArchive(Archive):
    """Weather forecasts in CF NetCDF: basin means, points or grids."""

    suffixes: ClassVar[tuple[str, ...]] = (".nc", ".nc4")

    def open(self, path: Path) -> dict[str, RowsLoader]:
        from hydrocast_plugins.toolkit.io.forecasts.arrays import ArrayFile

        return ArrayFile(path, self._dataset, self).loaders()

    def _dataset(self, path: Path) -> Any:
        import xarray

        return xarray.open_dataset(path, engine="netcdf4", decode_timedelta=True)


@dataclass(frozen=True, kw_only=True)
class ZarrArchive(NetcdfArchive):
    """Weather forecasts in Zarr, such as those of Caravan MultiMet."""

    suffixes = (".zarr",)

    def _dataset(self, path: Path) -> Any:
        import xarray

        if not find_spec("zarr"):
            raise HydrocastError(
                f"{path} needs Zarr. Install it with: pip install 'hydrocast[zarr]'"
            )
        return xarray.open_zarr(path, chunks=None, consolidated=False, decode_timedelta=True)


PLUGINS = {"netcdf_archive": NetcdfArchive, "zarr_archive": ZarrArchive}
