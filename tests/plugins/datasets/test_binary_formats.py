"""Parquet and NetCDF, found from the file."""

from pathlib import Path

import numpy as np
import pandas as pd
import pytest
import xarray as xr

from hydrocast import HydrocastError
from hydrocast.cli import main
from support import load, river, save, shared

CFS, NAN = 0.3048**3, np.nan
DAYS = pd.date_range("2020-01-01", periods=3, name="date")


@pytest.mark.parametrize(
    "dates",
    [DAYS, DAYS.tz_localize("Asia/Tokyo"), pd.Index(DAYS.date), DAYS.strftime("%d %b %Y")],
    ids=["times", "local midnights", "dates", "text"],
)
def test_parquet_reads_as_the_same_table_would(dates):
    frame = pd.DataFrame({"Q (cfs)": [1.234, -999.9, 3], "rain": [1, 0, 2]}, dates)
    frame.astype({"Q (cfs)": "float32"}).to_parquet("a.parquet")
    for path in ("a.parquet", "."):
        record = load("table", path=path)["a"]
        np.testing.assert_allclose(record.data, [[1.234 * CFS, 1], [NAN, 0], [3 * CFS, 2]], 1e-6)
        assert (record.times[0], record.flow_unit) == (DAYS[0], "m³/s")


@pytest.mark.parametrize("ids", [["01", "02"], [1, 2]])
def test_a_long_parquet_table(ids):
    frame = pd.DataFrame({"basin": ids * 3, "date": DAYS.repeat(2), "flow": np.arange(6.0)})
    frame.to_parquet("a.parquet")
    records = load("table", path="a.parquet")
    assert [(b, list(r.flow), r.flow_unit) for b, r in records.items()] == [
        (str(ids[0]), [0, 2, 4], None),
        (str(ids[1]), [1, 3, 5], None),
    ]


def test_estimates_that_were_written_out_are_gaps_again():
    frame = river(50)
    frame.iloc[20, 0] = NAN
    assert main(["data", f"dataset.path={save(frame)}", "clean.max_gap=1", "out=a.parquet"]) == 0
    np.testing.assert_allclose(load("table", path="a.parquet")["river"].data, frame)


def test_parquet_that_is_refused():
    pd.DataFrame({"issue_time": DAYS, "time": DAYS, "flow": 1.0}).to_parquet("a.parquet")
    with pytest.raises(HydrocastError, match=r"holds forecasts.*'issue_time'"):
        load("table", path="a.parquet")
    pd.DataFrame({"time": DAYS[[0, 1, 1]], "flow": [1.0, 2, 3]}).to_parquet("a.parquet")
    with pytest.raises(HydrocastError, match=r"a\.parquet, row 3: 2020-01-02 is on row 2 too"):
        load("table", path="a.parquet")
    pd.DataFrame({"time": DAYS[:3], "flow": ["1", "line 7", "3"]}).to_parquet("a.parquet")
    with pytest.raises(HydrocastError, match=r"a\.parquet, row 2: 'line 7' in column 'flow'"):
        load("table", path="a.parquet")
    Path("a.parquet").write_bytes(Path("a.parquet").read_bytes()[:-20])
    with pytest.raises(HydrocastError, match="not a whole Parquet file"):
        load("table", path="a.parquet")


def test_real_rivers_in_mm_take_their_areas_from_the_gauges():
    path, gauges = shared("data/rivers/gb.parquet"), shared("data/rivers/gb_basins.csv")
    record = load("table", path=path, gauges=gauges, basins=["10002"])["10002"]
    depths = pd.read_parquet(path, filters=[("basin", "==", "10002")])["flow_mm"]
    np.testing.assert_allclose(record.flow, depths * 324.312 / 86.4, 1e-6)


def netcdf(variables, coordinates, **options):
    xr.Dataset(variables, coordinates, {"Conventions": "CF-1.8"}).to_netcdf("a.nc", **options)
    return load("table", path="a.nc")


@pytest.mark.parametrize("kind", ["NETCDF4", "NETCDF3_CLASSIC"])
def test_netcdf_stations(kind):
    flow = {"units": "ft3 s-1", "standard_name": "water_volume_transport_in_river_channel"}
    rain = {"units": "kg m-2 s-1", "standard_name": "precipitation_flux"}
    cold = {"units": "K", "standard_name": "air_temperature", "cell_methods": "time: minimum"}
    variables = {
        "a": (("site", "time"), [[1, 2, 3], [4, NAN, 6]], flow),
        "b": (("time", "site"), np.full((3, 2), 2 / 86400), rain),
        "c": (("time", "site"), np.full((3, 2), 270.15), cold),
        "lat": ("site", [50, 51]),
    }
    record = netcdf(variables, {"site": ["01", "02"], "time": DAYS.values}, format=kind)["02"]
    np.testing.assert_allclose(record.data, [[4 * CFS, 2, -3], [NAN, 2, -3], [6 * CFS, 2, -3]])
    assert (list(record.data), record.latitude) == (["flow", "precip", "tmin"], 51)


@pytest.mark.parametrize(
    "owners",
    [
        ("station", [2, 3], {"sample_dimension": "obs"}),
        ("obs", [0, 0, 1, 1, 1], {"instance_dimension": "station"}),
    ],
)
def test_ragged_netcdf(owners):
    variables = {"q": ("obs", [1.0, 2, 3, 4, 5]), "time": ("obs", DAYS[[1, 2, 0, 1, 2]].values)}
    variables |= {"code": ("station", ["x", "y"], {"cf_role": "timeseries_id"}), "n": owners}
    records = netcdf(variables, {})
    assert {b: (r.times[0].day, list(r.flow), r.flow_unit) for b, r in records.items()} == {
        "x": (2, [1, 2], None),
        "y": (1, [3, 4, 5], None),
    }


@pytest.mark.parametrize(
    ("units", "first", "offset"),
    [
        ("days since 2020-01-01 00:00:00 +10:00", "2020-01-02", None),
        ("hours since 2020-01-01 00:00:00.0 -0600", "2020-01-01 01:00", -6),
        ("hours since 2020-01-01", "2020-01-01 01:00", 0),
    ],
)
def test_netcdf_times_stay_on_their_clock(units, first, offset):
    record = netcdf({"flow": ("time", [1.0, 2])}, {"time": ("time", [1, 2], {"units": units})})["a"]
    assert (record.times[0], record.utc_offset) == (pd.Timestamp(first), offset)


def test_a_day_stamped_at_the_end_of_its_bounds():
    time = ("time", [1, 2], {"units": "days since 2020-01-01", "bounds": "edges"})
    variables = {"flow": ("time", [1.0, 2]), "edges": (("time", "side"), [[0, 1], [1, 2]])}
    assert netcdf(variables, {"time": time})["a"].times[0] == DAYS[0]


def test_netcdf_that_is_refused():
    for extra in ("realization", "lead_time"):
        with pytest.raises(HydrocastError, match="holds forecasts"):
            netcdf({"flow": ((extra, "time"), np.ones((2, 3)))}, {"time": DAYS.values})
    with pytest.raises(HydrocastError, match="no series of flow at a gauge"):
        netcdf({"flow": (("x", "y", "time"), np.ones((2, 2, 3)))}, {"time": DAYS.values})
    time = ("time", [1, 2], {"units": "days since 2020-01-01", "calendar": "360_day"})
    with pytest.raises(HydrocastError, match="calendar 360_day"):
        netcdf({"flow": ("time", [1.0, 2])}, {"time": time})
    river(300).to_xarray().to_netcdf("a.nc", format="NETCDF3_CLASSIC")
    Path("a.nc").write_bytes(Path("a.nc").read_bytes()[:-16])
    with pytest.raises(HydrocastError, match="cut short"):
        load("table", path="a.nc")


def test_the_netcdf_of_delft_fews():
    path = shared("formats/fews/Q_m_externalhistorical_nonequidistant.nc")
    record = load("table", path=path)["H-RN-0001"]
    expected = xr.load_dataset(path)["Q_m"][:, 0].to_series()
    np.testing.assert_array_equal(record.data["flow"][expected.index], expected)
    assert (record.name, record.utc_offset, record.flow_unit) == ("Lobith", 0, "m³/s")
    with pytest.raises(HydrocastError, match=r"holds forecasts.*issued on 2024-11-10 08:00"):
        load("table", path=next(path.parent.glob("20241110_08*")))
