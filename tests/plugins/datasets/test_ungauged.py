"""A basin with no flow loads beside basins that have some, and is refused without them."""

from pathlib import Path

import numpy as np
import pandas as pd
import pytest
import xarray as xr

from hydrocast import HydrocastError
from support import load, river, save

GAUGED = river(40).rename(columns={"flow": "Q (l/s)"})
EMPTY = GAUGED.assign(**{"Q (l/s)": np.nan})
ABSENT = GAUGED.drop(columns="Q (l/s)")


def write(frame, name):
    Path(name).parent.mkdir(exist_ok=True)
    frame.to_parquet(name) if name.endswith("parquet") else frame.to_csv(name)


def assert_a_is_ungauged(records):
    assert records["a"].data["flow"].isna().all() and len(records["a"]) == 40
    assert records["a"].data["precip"].tolist() == GAUGED["precip"].tolist()
    assert records["a"].flow_unit == "m³/s"  # so that the run's scores keep their unit
    assert "It has no flow, and so is ungauged." in records["a"].notes
    assert records["b"].flow == pytest.approx(GAUGED["Q (l/s)"] / 1000)


@pytest.mark.parametrize("suffix", ["csv", "parquet"])
@pytest.mark.parametrize("ungauged", [EMPTY, ABSENT], ids=["empty", "absent"])
@pytest.mark.parametrize("columns", [{}, {"flow": "Q"}], ids=["found", "named"])
def test_in_a_folder(suffix, ungauged, columns):
    write(ungauged, f"rivers/a.{suffix}")
    write(GAUGED, f"rivers/b.{suffix}")
    assert_a_is_ungauged(load("table", path="rivers", columns=columns))


@pytest.mark.parametrize("name", ["long.csv", "long.parquet"])
def test_in_a_long_table(name):
    write(pd.concat({"a": EMPTY, "b": GAUGED}, names=["basin"]), name)
    assert_a_is_ungauged(load("table", path=name))


def test_in_netcdf():
    both = pd.concat({"a": EMPTY, "b": GAUGED}, names=["basin"]).rename(columns={"Q (l/s)": "q"})
    arrays = xr.Dataset.from_dataframe(both)
    arrays["q"].attrs["units"] = "l/s"
    arrays.to_netcdf("both.nc")
    assert_a_is_ungauged(load("table", path="both.nc"))


def test_an_empty_flow_in_mm_needs_no_area():
    save(river(40), "rivers/b.csv")
    save(pd.DataFrame({"Q (mm)": np.nan, "precip": 1.0}, GAUGED.index), "rivers/a.csv")
    assert load("table", path="rivers")["a"].data["flow"].isna().all()


def test_if_no_basin_has_flow_the_cause_is_named():
    for basin in "ab":
        save(ABSENT.assign(Pegel=1.5), f"unnamed/{basin}.csv")
    with pytest.raises(HydrocastError, match=r"is known as the flow.*dataset\.columns\.flow"):
        load("table", path="unnamed")
    write(pd.concat({"a": EMPTY, "b": EMPTY}, names=["basin"]), "long.csv")
    with pytest.raises(HydrocastError, match="every flow is missing"):
        load("table", path="long.csv")
