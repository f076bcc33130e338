from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from hydrocast import HydrocastError
from support import load, save, shared

SERIES = pd.DataFrame(
    {
        "snow_depth_water_equivalent_mean": 7.0,
        "temperature_2m_mean": 4.0,
        "total_precipitation_sum": 2.5,
        "potential_evaporation_sum_ERA5_LAND": 9.0,
        "potential_evaporation_sum_FAO_PENMAN_MONTEITH": 1.5,
        "streamflow": [np.nan, 0.5, 2.0],
        "dis_efas5": 3.0,
    },
    pd.date_range("1951-01-01", periods=3, name="date"),
)
ATTRIBUTES = {
    "other": "gauge_id,gauge_name,country,gauge_lat,gauge_lon,area\n"
    'x_2,B,Chile,1,2,3\nx_01,"A, upper",Chile,-35.5,-71,172.8\n',
    "hydroatlas": "gauge_id,ele_mt_sav,dis_m3_pyr,run_mm_syr\nx_01,800,3,4\nx_2,5,6,7\n",
    "signatures": "gauge_id,q_mean\nx_01,1.2\n",
}


def caravan(kind="csv", series=SERIES):
    for folder in ["attributes/x", f"timeseries/{kind}/x"]:
        Path(folder).mkdir(parents=True, exist_ok=True)
    for name, text in ATTRIBUTES.items():
        Path(f"attributes/x/attributes_{name}_x.csv").write_text(text)
    path = Path(f"timeseries/{kind}/x/x_01.{'csv' if kind == 'csv' else 'nc'}")
    if kind == "csv":
        series.to_csv(path)
    else:
        series.astype("float32").to_xarray().to_netcdf(path)
    return path


def read(**settings):
    return load("caravan", path=".", **settings)["x_01"]


@pytest.mark.parametrize("kind", ["csv", "netcdf"])
def test_series_and_attributes(kind):
    caravan(kind)
    record = read()
    # 1 mm a day over 172.8 km² is 2 m³/s.
    assert record.data.loc["1951-01-03"].to_dict() == {
        "flow": 4,
        "precip": 2.5,
        "temp": 4,
        "pet": 1.5,
    }
    assert np.isnan(record.flow[0])
    assert (record.name, record.latitude, record.area_km2) == ("A, upper", -35.5, 172.8)
    assert record.attributes["ele_mt_sav"] == 800
    snow = "snow_depth_water_equivalent_mean"
    assert read(weather=["precip", snow]).inputs.iloc[0].to_dict() == {"precip": 2.5, snow: 7}


def test_attributes_from_the_flow_come_only_on_request():
    caravan()
    from_flow = {"dis_m3_pyr", "run_mm_syr", "q_mean"}
    assert not from_flow & set(read().attributes)
    assert from_flow <= set(read(flow_attributes=True).attributes)


def test_net_solar_radiation_is_weather_under_a_name_of_its_own():
    caravan(series=SERIES[["streamflow"]].assign(surface_net_solar_radiation_mean=120.0))
    assert read().weather.iloc[0].to_dict() == {"net_solar_radiation": 120}
    assert read(net_solar_as="radiation").weather.iloc[0].to_dict() == {"radiation": 120}
    (written,) = load("table", path=save(read().data)).values()
    assert written.weather.iloc[0].to_dict() == {"net_solar_radiation": 120}


def test_era5_lands_evaporation_is_pet_only_on_request():
    caravan(series=SERIES[["streamflow"]].assign(potential_evaporation_sum=[-0.1, 1, 2]))
    assert "pet" not in read().data
    assert read(era5_pet=True).data["pet"].tolist() == [0, 1, 2]


@pytest.mark.parametrize("kind", ["csv", "netcdf"])
def test_a_file_cut_short_is_refused(kind):
    path = caravan(kind)
    path.write_bytes(path.read_bytes()[:-12])
    with pytest.raises(HydrocastError, match=rf"{path.name} is cut short"):
        read()


def test_flow_in_mm_needs_an_area():
    caravan()
    Path("attributes/x/attributes_other_x.csv").unlink()
    with pytest.raises(HydrocastError, match=r"attributes_other_x.csv gives no area"):
        read()
    assert read(area_km2=86.4).flow[2] == 2


def test_a_real_early_release_has_no_pet():
    record = load("caravan", path=shared("cases/outside/caravan_old"))["xx_1"]
    assert list(record.inputs) == ["precip", "temp", "tmin", "tmax"]


def test_the_gauges_file_gives_the_area_for_the_flow():
    caravan()
    Path("gauges.csv").write_text("basin,area_km2\nx_01,86.4\n")
    assert read(gauges="gauges.csv").flow[2] == 2


def test_files_that_a_spreadsheet_has_saved():
    path = caravan()
    SERIES.rename(columns=str.upper).to_csv(path, sep=";", decimal=",", date_format="%d %b %Y")
    other = "attributes/x/attributes_other_x.csv"
    text = "GAUGE_ID;GAUGE_LAT;AREA\nx_2;#DIV/0!;3\nx_3;1;?\nx_01;-35,5;172,8\n"
    Path(other).write_text(text, encoding="utf-16")
    assert read().latitude == -35.5
    assert read().data.loc["1951-01-03", ["flow", "precip", "pet"]].tolist() == [4, 2.5, 1.5]
