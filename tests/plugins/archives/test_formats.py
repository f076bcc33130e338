"""Weather forecasts in NetCDF, Zarr and Open-Meteo's JSON."""

import json
import shutil
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
import shapely
import xarray as xr

from forecasting import record_with, said
from hydrocast import HydrocastError
from support import load, shared

ISSUES = pd.to_datetime(["2000-01-02", "2000-01-03"])
RAIN = np.array([[5.0, 1], [0, 7]])
TWO_RUNS = {"02 00": {"02 00": 5, "03 00": 1}, "03 00": {"03 00": 0, "04 00": 7}}


def netcdf(rain, dims, units="mm", **coords):
    coords = {"issue_time": ISSUES, "lead_time": pd.to_timedelta([1, 2], "D"), **coords}
    array = xr.DataArray(rain, coords, ("issue_time", "lead_time", *dims), attrs={"units": units})
    array.to_dataset(name="precipitation").to_netcdf("runs.nc")
    return "runs.nc"


def at(latitude, longitude):
    Path("gauges.csv").write_text(f"basin,latitude,longitude\nriver,{latitude},{longitude}\n")
    return {"gauges": "gauges.csv"}


def test_basin_means_as_amounts_or_rates():
    both = np.stack([9 * RAIN, RAIN], axis=-1)
    for factor, units in [(1, "mm"), (1 / 86400, "kg m-2 s-1")]:
        path = netcdf(factor * both, ["basin"], units, basin=["other", "river"])
        assert said(record_with(path)) == TWO_RUNS


def test_points_and_grids_give_the_nearest_place():
    places = {"lat": ("point", [50.0, 52]), "lon": ("point", [359.0, 1])}
    path = netcdf(np.stack([RAIN, 9 * RAIN], axis=-1), ["point"], **places)
    assert said(record_with(path, **at(50.2, -0.8))) == TWO_RUNS
    with pytest.raises(HydrocastError, match="holds many places, and names no basin"):
        record_with(path)
    with pytest.raises(HydrocastError, match="no forecast within 1,112 km of basin river"):
        record_with(path, **at(40, -1))
    grid = RAIN[..., None, None] * [[9, 9], [1, 9]]
    path = netcdf(grid, ["lat", "lon"], lat=[52.0, 50], lon=[359.0, 1])
    assert said(record_with(path, **at(50.2, -0.8))) == TWO_RUNS


def test_a_grid_is_averaged_over_the_basins_polygon():
    path = netcdf(
        RAIN[..., None, None] * [[0.5, 2.5], [9, 9]], ["lat", "lon"], lat=[0.0, 2], lon=[0.0, 2]
    )

    def over(*bounds):
        shape = shapely.geometry.mapping(shapely.box(*bounds))
        feature = {"properties": {"basin": "river"}, "geometry": shape}
        Path("basins.geojson").write_text(json.dumps({"features": [feature]}))
        return record_with(path, forecast_boundaries="basins.geojson")

    assert said(over(-0.5, 0, 1.5, 1)) == TWO_RUNS  # three quarters at 0.5, and one at 2.5
    with pytest.raises(HydrocastError, match="covers 50% of basin river"):
        over(2, 0, 4, 1)


def test_what_cannot_be_placed_or_opened_is_refused():
    with pytest.raises(HydrocastError, match="has the dimension 'height'"):
        record_with(netcdf(np.ones((2, 2, 3)), ["height"]))
    Path("runs.nc").write_bytes(Path("runs.nc").read_bytes()[:2000])
    with pytest.raises(HydrocastError, match=r"runs\.nc cannot be read"):
        record_with("runs.nc")


@pytest.mark.parametrize("name", ["19970901_ecmwf_original.nc", "run.nc"])
def test_ecmwfs_own_file_agrees_with_the_table_made_from_it(name):
    shutil.copy(shared("data/exmoor/19970901_ecmwf_original.nc"), name)
    runs = load("table", path=shared("data/exmoor/observed.csv"), weather_forecasts=name)[
        "observed"
    ].weather_runs
    table = pd.read_csv(shared("data/exmoor/weather_forecasts.csv")).query(
        "issue_time == '1997-09-01'"
    )
    assert runs.released == runs.first_valid == np.datetime64("1997-09-01")
    assert runs.values.shape == (1, 215, 25, 2)
    expected = table[["precip_mm", "temp_c"]].to_numpy().reshape(14, 25, 2)
    assert runs.values[0, :14] == pytest.approx(expected, abs=0.06)


def test_multimets_first_lead_is_its_date_and_its_reanalysis_is_no_forecast():
    root, basin = shared("formats/multimet"), "hysets_01075000"
    record = load("caravan", path=root, weather_forecasts=root / "GRAPHCAST")[basin]
    store = xr.open_zarr(root / "GRAPHCAST/timeseries.zarr", chunks=None, decode_timedelta=True)
    rain = store.graphcast_total_precipitation.sel(basin=basin)
    assert (record.weather_runs.first_valid == rain.date).all()
    assert record.weather_runs.values[..., 0, 0] == pytest.approx(
        rain.to_numpy().clip(min=0), abs=1e-5, nan_ok=True
    )
    with pytest.raises(HydrocastError, match="has no issue times, so it holds no forecasts"):
        load("caravan", path=root, weather_forecasts=root / "ERA5_LAND")


def reply(step, times, units=None, offset=0, **series):
    place = {"latitude": 50.0, "longitude": 9.0, "utc_offset_seconds": offset}
    return {**place, f"{step}_units": units or {}, step: {"time": list(times), **series}}


def saved(content, name="reply.json"):
    Path(name).write_text(json.dumps(content))
    return name


HOURS = pd.date_range("2000-01-02", periods=72, freq="h")
STAMPS = HOURS.strftime("%Y-%m-%dT%H:%M")


def test_open_meteos_hours_end_at_their_stamps_and_its_members_are_kept_apart():
    rain = [9.0] + [0.1] * 24 + [0.0] * 47  # the first hour is the day before's last
    series = {"precipitation": rain, "precipitation_member01": [0.0] * 30 + [1] + [0] * 41}
    series |= {"precipitation_probability": [80] * 72, "temperature_2m": [41] * 72}
    units = {"precipitation": "inch", "precipitation_member01": "inch", "temperature_2m": "°F"}
    for times in (STAMPS, HOURS.as_unit("s").astype(int)):
        record = record_with(saved(reply("hourly", times, units, **series)))
        assert said(record) == {"02 00": {"02 00": 60.96, "03 00": 0}}
        assert said(record, member=1) == {"02 00": {"02 00": 0, "03 00": 25.4}}
        assert said(record, "temp", 1) == {"02 00": {"02 00": 5, "03 00": 5}}


def test_a_reply_is_issued_when_it_or_its_name_says_and_loses_earlier_days():
    days = ["2000-01-01", "2000-01-02", "2000-01-03", "2000-01-04"]
    series = {
        "precipitation_sum": [3, 2, 1, None],
        "temperature_2m_min": [0] * 4,
        "temperature_2m_max": [8] * 4,
    }
    content = reply("daily", days, offset=3600, **series)
    berlin = {"timezone": "Europe/Berlin"}
    record = record_with(saved(content, "2000-01-02.json"), **berlin)
    assert said(record) == {"02 00": {"02 00": 2, "03 00": 1}}
    assert said(record, "temp")["02 00"]["04 00"] == 4
    assert said(record_with(saved(content, "2000-01-02T0500Z.json"), **berlin)) == {
        "02 06": {"02 00": 2, "03 00": 1}
    }
    content["current"] = {"time": "2000-01-02T07:00"}
    assert said(record_with(saved(content), **berlin)) == {"02 07": {"02 00": 2, "03 00": 1}}


def test_an_hourly_reply_from_the_morning_keeps_its_whole_day_in_its_own_zone():
    content = reply("hourly", STAMPS, offset=13 * 3600, precipitation=[0, 1] * 36)
    record = record_with(saved(content | {"current": {"time": "2000-01-02T07:15"}}))
    assert said(record) == {"02 07": {"02 00": 12, "03 00": 12}}


def test_of_several_locations_the_nearest_is_taken():
    far, near = (reply("daily", ["2000-01-02"], precipitation_sum=[rain]) for rain in (9, 4))
    path = saved([far, near | {"latitude": 51.0, "longitude": 0.0}])
    assert said(record_with(path, **at(51, 0.1))) == {"02 00": {"02 00": 4}}


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (
            '{"error": true, "reason": "Too many requests"}',
            "Open-Meteo's error 'Too many requests'",
        ),
        ('{"latitude": 50, "hourly": {"ti', "is not a whole reply from Open-Meteo"),
        (
            json.dumps(reply("hourly", STAMPS, cloud_cover=[0] * 72)),
            "no weather that is known by name",
        ),
    ],
)
def test_a_bad_reply_is_refused(text, message):
    Path("reply.json").write_text(text)
    with pytest.raises(HydrocastError, match=message):
        record_with("reply.json")
