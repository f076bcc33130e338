"""The forecasts of runs as labelled arrays."""

import pandas as pd
import xarray as xr

from hydrocast.notebook.all_basins import AllBasins
from hydrocast.results.run_folder import Run
from hydrocast.results.units import common_unit

KEYS = ["basin", "issue_time", "lead", "valid_time", "fold"]
PLACE = {"area_km2": "km2", "latitude": "degrees_north", "longitude": "degrees_east"}
SHARED = ["observed", "reference"]  # the same in all runs that may be compared


def arrays_of(run: Run) -> xr.Dataset:
    comparison, table = AllBasins(run), run.forecasts
    time = ["basin", "valid_time" if comparison.is_free_run else "issue_time"]
    dims = time if comparison.is_free_run else [*time, "lead"]
    flows = [column for column in table.columns if column not in KEYS]
    arrays = _unstacked(table, dims, flows)
    if run.members is not None:
        arrays["members"] = _unstacked(run.members, [*dims, "member"], ["flow"])["flow"]
    places = comparison.places.loc[arrays["basin"].to_numpy()]
    if common_unit(places):
        for column, variable in arrays.data_vars.items():
            variable.attrs["units"] = "1" if str(column).startswith("p_above_") else "m3 s-1"
    if "fold" in table:  # a basin's step is tested in one fold only
        folds = _unstacked(table.drop_duplicates(time), time, ["fold"])["fold"]
        arrays.coords["fold"] = folds
    if not comparison.is_free_run:
        arrays["lead"].attrs["long_name"] = "steps from the issue time"
        seconds = places["step_seconds"].to_numpy().astype("m8[s]")
        step = seconds[0] if len(set(seconds)) == 1 else xr.DataArray(seconds, dims="basin")
        arrays.coords["valid_time"] = (arrays["issue_time"] + arrays["lead"] * step).drop_attrs()
    for name, unit in PLACE.items():
        arrays.coords[name] = "basin", places[name].to_numpy(float), {"units": unit}
    arrays.coords["utc_offset"] = "basin", places["utc_offset"].to_numpy(float)
    arrays.coords["name"] = "basin", places["name"].to_numpy(str)
    weather = ", ".join(sorted(run.weather_sources))
    return arrays.assign_attrs(
        model=run.label, reference=run.manifest["reference"], weather_ahead=weather
    )


def joined_arrays(runs: list[Run]) -> xr.Dataset:
    """A variable that only some models give, such as a quantile, is NaN for the others."""
    comparison = AllBasins(runs)
    parts = [
        arrays_of(run).sel(basin=sorted(comparison.basins)) for run in comparison.runs.values()
    ]
    joined = xr.concat(
        [part.drop_vars(SHARED) for part in parts],
        xr.DataArray(list(comparison.runs), dims="model", name="model"),
        data_vars="all",
        coords="minimal",
        compat="override",
        join="outer",
        combine_attrs="drop_conflicts",
    )
    return joined.assign({name: parts[0][name].reset_coords(drop=True) for name in SHARED})


def _unstacked(table: pd.DataFrame, dims: list[str], columns: list[str]) -> xr.Dataset:
    arrays = xr.Dataset.from_dataframe(table.set_index(dims)[columns])
    return arrays.assign_coords(basin=arrays["basin"].to_numpy().astype(str)).sortby(dims)
