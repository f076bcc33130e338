"""Agencies' own files, as they come."""

import re

import numpy as np
import pandas as pd
import pytest
import xarray as xr

from importing import paired
from support import run, shared


def judge(folder, name):
    files = shared(f"data/{folder}")
    return run("model=external", f"model.path={files / name}", f"dataset.path={files}/observed.csv")


def errors_of_persistence(result, leads):
    rows = result.reference_scores.query("metric == 'mae' and band == 'all'")
    return list(rows[rows.period == "test"].set_index("lead").value[leads])


def steady(start, flow, step):
    times = pd.date_range(start, periods=200, freq=step, name="time", tz="UTC")
    return pd.DataFrame({"flow_m3s": flow}, times)


def test_the_national_water_model_has_the_errors_that_plain_pandas_finds():
    result, leads = judge("nwm", "forecasts.csv.gz"), [4, 24, 72]  # of 15 minutes
    assert list(result.medians()["mae"][leads]) == pytest.approx([0.656, 1.787, 5.680], abs=6e-4)
    assert errors_of_persistence(result, leads) == pytest.approx([0.218, 0.980, 1.848], abs=6e-4)
    assert "10,371 that are repeats" in " ".join(result.notes.text)


def test_so_has_the_ensemble_for_folsom_lake():
    result, leads = judge("folsom", "hefs_m3s.csv"), [1, 3, 7, 14]
    found = result.medians().loc[leads]
    assert list(found["mae"]) == pytest.approx([45.07, 58.07, 85.37, 113.97], abs=0.006)
    assert list(found["crps"]) == pytest.approx([35.59, 43.99, 69.11, 92.94], abs=0.006)
    expected = [55.77, 108.58, 146.48, 157.60]
    assert errors_of_persistence(result, leads) == pytest.approx(expected, abs=0.006)


def test_an_ensemble_in_the_xml_of_delft_fews():
    path = shared("formats/fews/MEFP.MBRFC.DNVC2LOCAL.SQIN.xml")
    runs = paired(path, steady("2024-11-01", 0.5, "6h")).flow_runs
    first_lead = re.findall(r'date="2024-11-19" time="18:00:00" value="(.*?)"', path.read_text())
    assert list(runs.issued) == [pd.Timestamp("2024-11-19 12:00")]
    assert list(runs.leads) == list(range(1, 11))
    np.testing.assert_allclose(runs.values[0, 0], np.array(first_lead, float) * 0.3048**3)


def test_a_folder_of_issues_in_its_netcdf(tmp_path):
    files = sorted(shared("formats/fews").glob("2024*.nc"))
    (folder := tmp_path / "issues").mkdir()
    for file in files:
        file.copy_into(folder)
    with xr.open_dataset(files[1]) as later:
        station = later.station_id.to_numpy().astype(str)[1].strip()
        expected = later.Q_fs.isel(stations=1).sel(time="2024-11-11 02:00").to_numpy()
    gauge = steady("2024-11-08", float(expected.mean()), "h").assign(basin=station)
    runs = paired(folder, gauge).flow_runs
    assert list(runs.issued) == list(pd.to_datetime(["2024-11-10 08:00", "2024-11-10 20:00"]))
    np.testing.assert_allclose(runs.at(runs.issued[1:], (6,))[0, 0], expected)
