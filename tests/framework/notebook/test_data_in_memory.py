"""`data=` is read as a file is, and a run keeps what it needs of it."""

import shutil
import tempfile
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
import xarray as xr

import hydrocast
from hydrocast import HydrocastError
from hydrocast.cli import main
from support import QUIET, river, run, save

A, B = river(300), river(300, seed=1)
LONG = pd.concat({"007": A, "b": B}, names=["basin"])
FLAT = A.reset_index()


def read(data, *overrides, **settings):
    """The records as hydrocast read them, in one long table."""
    hydrocast.inspect(*overrides, data=data, out="read.parquet", **settings)
    return pd.read_parquet("read.parquet").astype({"time": "M8[us]"})


def arrays():
    found = xr.Dataset.from_dataframe(LONG)
    found["flow"].attrs = {"units": "l s-1", "checked": True, "source": None}
    return found.assign(area=("basin", [2e6, 5e6], {"units": "m2"})).assign_coords(
        lat=("basin", [50.0, 51.0]), lon=("basin", [9.0, 10.0]), slope=("basin", [0.1, 0.2])
    )


LONE = {
    "index": A,
    "unnamed index": A.rename_axis(None),
    "column": FLAT,
    "index and column": FLAT.set_index("time", drop=False),
    "shuffled rows": FLAT.sample(frac=1, random_state=0),
    "periods": A.to_period("D"),
    "zoned days": A.tz_localize("Europe/Berlin"),
    "dates": A.set_axis(A.index.date),
    "text": A.set_axis(list(A.index.strftime("%d.%m.%Y"))).astype(object),
    "nullable": A.convert_dtypes(),
    "arrow": FLAT.convert_dtypes(dtype_backend="pyarrow"),
    "odd columns": A.assign(remark=[[1], "x", None] * 100).join(A["temp"].rename(7)),
    "series": A["flow"].rename(None),
    "array": A["flow"].to_xarray(),
    "arrays": A.to_xarray(),
    "arrays of zoned days": A.tz_localize("Europe/Berlin").to_xarray(),
    "arrays of periods": A.to_period("D").to_xarray(),
}
SEVERAL = {
    "levels": LONG,
    "unnamed levels": LONG.rename_axis([None, None]),
    "time first": LONG.swaplevel().rename_axis([None, None]).sort_index(),
    "column": LONG.reset_index().astype({"basin": "category"}),
    "dict": {"007": A, "b": B},
    "groups": dict(list(LONG.reset_index().groupby("basin"))),
    "arrays": LONG.to_xarray(),
    "arrays by time first": LONG.to_xarray().rename(basin="river", time="date").transpose(),
}


@pytest.mark.parametrize("data", LONE.values(), ids=LONE)
def test_one_basin_in_any_shape(data):
    before = data.copy(deep=True)
    table = read(data)
    assert list(table["time"]) == list(A.index) and list(table["flow"]) == list(A["flow"])
    assert set(table["basin"]) == {"data"} and "flow_unit" not in table
    assert data.identical(before) if hasattr(data, "identical") else data.equals(before)


@pytest.mark.parametrize("data", SEVERAL.values(), ids=SEVERAL)
def test_several_basins_in_any_shape(data):
    pd.testing.assert_frame_equal(read(data), LONG.reset_index())


@pytest.mark.parametrize("convert", [lambda frame: frame, pd.DataFrame.to_xarray])
def test_hours_in_summer_time_are_put_on_standard_time(convert):
    hours = river(72, step="h")
    hours.index = pd.date_range("2021-03-27", periods=72, freq="h", tz="Europe/Berlin", name="time")
    assert list(read(convert(hours))["time"]) == list(pd.date_range("2021-03-27", None, 72, "h"))
    assert hydrocast.inspect(data=convert(hours)).basins["utc_offset"][0] == 1


@pytest.mark.parametrize("convert", [lambda frame: frame, pd.DataFrame.to_xarray])
def test_names_and_units_follow_the_rules_of_a_file(convert):
    frame = pd.DataFrame({"Pegel": A["flow"], "T (K)": A["temp"] + 273.15, "snow": 1.0, "x": 2.0})
    dataset = {"columns": {"flow": "Pegel", "swe": "snow"}, "units": {"flow": "l/s"}}
    table = read(convert(frame), dataset=dataset)
    assert list(table.columns) == ["basin", "time", "flow", "temp", "swe", "flow_unit"]
    np.testing.assert_allclose(table[["flow", "temp"]], A[["flow", "temp"]] / [1000, 1], atol=1e-9)


def test_a_wide_table_with_ids_that_are_numbers():
    wide = pd.DataFrame({1: A["flow"], 2: B["flow"], 3: B["flow"]})
    gauges = pd.DataFrame({"area_km2": [3, 4]}, [1, 2])
    for table in (gauges, gauges.rename_axis("river").to_xarray()):
        found = hydrocast.inspect(
            data=dict(wide.items()), dataset={"gauges": table, "basins": {1, 2}}
        )
        assert found.basins[["basin", "area_km2"]].to_numpy().tolist() == [["1", 3], ["2", 4]]


def test_any_text_may_be_a_basins_id():
    ids = ["Rhein/Köln", "readme", ".a", "A", "a", "x" * 300, 12]
    assert set(read(dict.fromkeys(ids, A))["basin"]) == set(map(str, ids))


@pytest.mark.parametrize("ungauged", [A.assign(flow=np.nan), A.drop(columns="flow")])
def test_an_ungauged_basin_loads(ungauged):
    long = pd.concat({"a": ungauged, "b": B}, names=["basin"])
    for data in ({"a": ungauged, "b": B}, long, long.to_xarray()):
        assert read(data).groupby("basin")["flow"].count().to_dict() == {"a": 0, "b": 300}


def attributes(result):
    dataset = {k: result.path / result.config["dataset"][k] for k in ("path", "gauges")}
    loaders = hydrocast.plugin("dataset", "table", **dataset).open()
    return {basin: load().attributes for basin, load in loaders.items()}


def test_arrays_give_units_places_and_attributes():
    result = run(data=arrays(), model="persistence")
    places = result.basins[["basin", "area_km2", "latitude", "longitude", "flow_unit"]]
    assert places.to_numpy().tolist() == [["007", 2, 50, 9, "m³/s"], ["b", 5, 51, 10, "m³/s"]]
    assert list(result.series_of("b")["flow"]) == pytest.approx(list(B["flow"] / 1000))
    assert attributes(result)["b"]["slope"] == 0.2
    lone = hydrocast.inspect(data=arrays().sel(basin="b")).basins
    assert (lone["basin"][0], lone["area_km2"][0]) == ("b", 5)


def test_the_users_gauges_go_before_what_arrays_say():
    gauges = pd.DataFrame({"area_km2": [9.0], "forest": [0.5], "name": "Upper"}, ["007"])
    result = run(data=arrays(), dataset={"gauges": gauges}, model="persistence")
    assert result.basins[["name", "area_km2"]].to_numpy().tolist() == [["Upper", 9], ["", 5]]
    assert {"forest": 0.5, "slope": 0.1}.items() <= attributes(result)["007"].items()


def test_tables_stand_for_files_beside_a_file_of_records():
    issues = pd.DataFrame({"issue_time": A.index + pd.Timedelta("1D")})
    ahead = issues.assign(valid_time=issues["issue_time"], precip=A["precip"].shift(-1).to_numpy())
    gauges = pd.DataFrame({"basin": ["river"], "area_km2": [70]})
    dataset = {"path": save(A), "gauges": gauges, "weather_forecasts": ahead}
    result = run(dataset=dataset, model="persistence")
    assert result.basins["area_km2"][0] == 70
    assert (result.path / "inputs/dataset.weather_forecasts.parquet").exists()
    assert "weather forecasts that were out by 2000-10-27" in hydrocast.forecast(result).reason[0]


TWICE = pd.concat([A, A.iloc[[4]] + 1])
BAD = [
    ({"data": TWICE}, r"data, row 301: 2000-01-05 is on row 5 too"),
    ({"data": {"a": TWICE}}, r"data\['a'\], row 301: "),
    ({"data": A.assign(flow=["Ice", *A["flow"][1:]])}, r"data, row 1: .*Ice"),
    ({"data": A.reset_index(drop=True)}, r"data, row 1: no column holds dates"),
    ({"data": A.rename(columns={"flow": "Pegel"})}, r"data: none of .* dataset\.columns\.flow"),
    ({"data": A.iloc[:0]}, "data has no rows"),
    ({"data": A.to_xarray().isel(time=slice(0))}, "data has no values"),
    ({"data": A[["flow", "flow"]]}, "data has two columns called 'flow'"),
    ({"data": LONG.unstack(0)}, "data has several levels of columns"),
    ({"data": A.to_numpy()}, "data is of type ndarray"),
    ({"data": {"flow": [1, 2]}}, r"data\['flow'\] is of type list"),
    ({"data": {}}, "data needs an id"),
    ({"data": A[["temp"]].to_xarray()}, "data: none of 'temp' is known as an observed flow"),
    ({"data": arrays().assign(area=("basin", [1, 2], {"units": "acre"}))}, "unknown unit 'acre'"),
    ({"data": A, "dataset": {"path": "river.csv"}}, "Give data= or dataset.path, not both"),
    ({"data": A, "dataset": "camels_us"}, "Leave out dataset=camels_us"),
    (
        {"data": LONG, "dataset": {"gauges": pd.DataFrame({"area_km2": [1, -1]}, ["007", "b"])}},
        r"dataset\.gauges, row 2: '-1' cannot be the area_km2",
    ),
]


@pytest.mark.parametrize(("settings", "message"), BAD, ids=[message for _, message in BAD])
def test_errors_name_the_argument_and_its_row(settings, message):
    with pytest.raises(HydrocastError, match=message) as caught:
        run(model="persistence", **settings)
    assert tempfile.gettempdir() not in str(caught.value)


def test_a_run_names_no_scratch_file():
    result = run(data={"a": A, "b": TWICE}, model="persistence", out="first")
    assert result.failures["reason"][0].startswith("data['b'], row 301")
    files = [file for file in result.path.rglob("*") if file.is_file()]
    assert not [file for file in files if b".hydrocast-" in file.read_bytes()]
    mended = run(data={"b": B, "a": A}, model="persistence", out="first")
    assert mended.failures.empty and len(list(Path("first/inputs/data").iterdir())) == 2


def test_a_moved_run_resumes_on_the_same_data_only_and_forecasts():
    first = run(data=A, model="persistence", out="first")
    made = first.manifest["id"]
    shutil.move("first", "moved")
    with pytest.raises(HydrocastError, match="holds results from other data"):
        run(data=B, model="persistence", out="moved")
    assert main(["forecast", "moved", "out=next.csv"]) == 0
    assert pd.read_csv("next.csv")["predicted"][0] == A["flow"].iloc[-1]
    assert run(data=A.copy(), model="persistence", out="moved").manifest["id"] == made
    assert hydrocast.forecast("moved", data=B)["predicted"][0] == B["flow"].iloc[-1]


def test_a_run_on_a_file_forecasts_from_a_table():
    result = run(dataset={"path": save(A)}, model="persistence")
    table = hydrocast.forecast(result, data=B)
    assert (table["basin"][0], table["predicted"][0]) == ("river", B["flow"].iloc[-1])


def test_each_run_of_a_sweep_stands_alone():
    runs = hydrocast.sweep(*QUIET, data=LONG, model=["persistence", "climatology"], out="both")
    shutil.move(runs[0], "alone")
    shutil.rmtree("both")
    assert set(hydrocast.forecast("alone")["predicted"]) == {A["flow"].iloc[-1], B["flow"].iloc[-1]}


def test_worker_processes_read_it():
    result = run("workers=2", data={"a": A, "b": TWICE}, model="persistence")
    assert list(result.basins["basin"]) == ["a"] and "data['b']" in result.failures["reason"][0]
