from pathlib import Path

import numpy as np
import pytest

from hydrocast import HydrocastError
from support import load, shared


def write(name, text):
    Path(name).parent.mkdir(parents=True, exist_ok=True)
    Path(name).write_text(text)


def test_the_swiss_sample():
    record = load("camels_ch", path=shared("formats/camels-ch"))["2034"]
    first = {"flow": 5.593, "precip": 1.03, "temp": 1.49, "tmin": -2.42, "tmax": 3.19}
    assert record.data.loc["1981-01-01"].to_dict() == first
    assert record.area_km2 == pytest.approx(5.593 * 86.4 / 1.162, rel=1e-3)  # by its mm/day
    assert "aridity" in record.attributes
    assert "q_mean" not in record.attributes


def test_the_german_sample():
    path = shared("formats/camels-de")
    record = load("camels_de", path=path)["DE110010"]
    first = {"flow": 14.9, "precip": 0.76, "temp": -0.17, "tmin": -2.61, "tmax": 0.92}
    assert record.data.loc["2000-01-01"].to_dict() == first | {
        "radiation": 16.02,
        "humidity": 96.36,
    }
    assert (record.name, record.area_km2) == ("Donau at Möhringen", 831.29)
    assert "q_mean" not in record.attributes
    assert (
        load("camels_de", path=path, flow_attributes=True)["DE110010"].attributes["q_mean"] == 0.67
    )


def test_the_british_layout():
    write(
        "gb/data/timeseries/CAMELS_GB_hydromet_timeseries_54001_19701001-20150930.csv",
        "date,precipitation,pet,temperature,discharge_spec,discharge_vol,peti,humidity,"
        "shortwave_rad,longwave_rad,windspeed\n"
        "1970-10-01,0.8,1.7,11.2,0.1,5.5,2,6.3,64.7,340,8.1\n1970-10-02,0,2,9,NaN,NaN,2,5,99,296,9\n",
    )
    tables = {"topographic": "area", "hydrogeology": "low_nsig_perc"}
    for kind, name in (tables | {"hydrologic": "q_mean", "hydrometry": "q5_uncert_lower"}).items():
        write(
            f"gb/data/CAMELS_GB_{kind}_attributes.csv", f"gauge_id,{name}\n5400,1\n54001,4329.9\n"
        )
    record = load("camels_gb", path="gb")["54001"]
    first = {"flow": 5.5, "precip": 0.8, "temp": 11.2, "pet": 1.7, "radiation": 64.7, "wind": 8.1}
    assert record.data.iloc[0].to_dict() == first | {"specific_humidity": 6.3}
    assert np.isnan(record.flow[1])
    assert (record.area_km2, set(record.attributes)) == (4329.9, set(tables.values()))
    assert list(load("camels_gb", path="gb", weather=["peti"])["54001"].inputs) == ["peti"]


def test_the_second_british_release_with_its_wells_and_loose_commas():
    header = "date,precipitation_cehgear,precipitation_haduk,discharge_spec,discharge_vol\n"
    for step in ("daily", "hourly"):
        name = f"gb/{step}/camels_gb_v2_hydromet_{step}_timeseries_27038_19701001-20220930.csv"
        write(name, f"{header}1970-10-01,1,2,3,4\n1970-10-02,1,2,3,4\n" if step == "daily" else "")
    write("gb/camels_gb_v2_groundwaterwell_attributes.csv", "gw_well_id,aquifer\nSU1,Chalk\n")
    rows = "gauge_id,bankfull_flow,comments\n1001,5,\n27038,7.5,Weir, rebuilt\n2001,6,Good\n"
    write("gb/camels_gb_v2_hydrometry_attributes.csv", rows)
    record = load("camels_gb", path="gb", flow_attributes=True)["27038"]
    assert record.data.iloc[0].to_dict() == {"flow": 4, "precip": 2}
    assert record.attributes == {"bankfull_flow": 7.5, "comments": "Weir, rebuilt"}
    write("gb/camels_gb_v2_hydrometry_attributes.csv", rows.replace("7.5,Weir", "7,5"))
    with pytest.raises(HydrocastError, match="line 3: the row has 4 cells"):
        load("camels_gb", path="gb", flow_attributes=True)


def test_simulations_and_lakes_are_left_out():
    header = "date;discharge_vol(m3/s);precipitation(mm/d)\n"
    for basin, flow in {"2034": 5.5, "2004": "NaN"}.items():
        rows = f"1981-01-01;{flow};1.5\n1981-01-02;{flow};0\n"
        write(f"ch/timeseries/observation_based/CAMELS_CH_obs_based_{basin}.csv", header + rows)
    write(
        "ch/timeseries/simulation_based/CAMELS_CH_sim_based_2034.csv", f"{header}1981-01-01;9;9\n"
    )
    kinds = "# Topography\ngauge_id;water_body_type\n2004;lake\n2034;stream\n"
    write("ch/static_attributes/CAMELS_CH_topographic_attributes.csv", kinds)
    write("ch/static_attributes/CAMELS_CH_climate_attributes_sim.csv", "gauge_id;p_mean\n2034;3\n")
    ((basin, record),) = load("camels_ch", path="ch").items()
    assert (basin, record.data.iloc[0].tolist()) == ("2034", [5.5, 1.5])
    assert "p_mean" not in record.attributes
    with pytest.raises(HydrocastError, match=r"2004\.csv has no values of discharge_vol"):
        load("camels_ch", path="ch", basins=["2004"])
    with pytest.raises(HydrocastError, match="has no files such as CAMELS_DE_hydromet"):
        load("camels_de", path="ch")
