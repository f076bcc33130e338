"""Basin means with xarray: python nldas_peer.py FOLDER WEIGHTS.npz OUT.npy plain|tuned

Both set-ups compare nothing between files, drop the unused variables, decode nothing, and get
their weights ready-made, as a sparse matrix that leaves out the water cells. `plain` opens all
files in one call. `tuned` is the fastest that we found: a call for each day's files, which then
stay open between variables, on all cores. dask's own process scheduler was slower, and its
threads crash the NetCDF library.
"""

import sys
from concurrent.futures import ProcessPoolExecutor
from functools import partial
from pathlib import Path

import dask
import loky
import numpy as np
import xarray as xr
from scipy import sparse

USED = ["Rainf", "Tair", "PotEvap", "SWdown"]


def basin_means(weights, unused, files):
    with xr.open_mfdataset(
        files,
        engine="netcdf4",
        combine="nested",
        concat_dim="time",
        data_vars="minimal",
        coords="minimal",
        compat="override",
        join="override",
        drop_variables=unused,
        decode_cf=False,
        create_default_indexes=False,
    ) as data:
        grids = dask.compute(*(data[name].data for name in USED), scheduler="synchronous")
    return np.stack([weights @ grid.reshape(len(files), -1).T for grid in grids])


def main(folder, weights, out, set_up):
    files = sorted(Path(folder).rglob("*.nc"))
    with xr.open_dataset(files[0]) as first:
        unused = [name for name in first.data_vars if name not in USED]
    average = partial(basin_means, sparse.load_npz(weights), unused)
    if set_up == "plain":
        np.save(out, average(files))
        return
    with ProcessPoolExecutor(loky.cpu_count()) as pool:
        days = pool.map(average, [files[start : start + 24] for start in range(0, len(files), 24)])
        np.save(out, np.concatenate(list(days), axis=2))


if __name__ == "__main__":
    main(*sys.argv[1:])
