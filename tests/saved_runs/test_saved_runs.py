"""Run folders that earlier releases wrote still open, report and forecast as they did."""

import shutil
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import hydrocast
from hydrocast.cli import main
from hydrocast.interfaces.registry import installed
from hydrocast.results.migrations import settings_of_format_1, settings_of_format_2
from hydrocast.results.run_folder import FORMAT_VERSION

HERE = Path(__file__).parent
RUNS = sorted(file.parent.relative_to(HERE) for file in HERE.glob("format*/*/run.json"))


def test_the_current_format_has_a_saved_run_of_each_model():
    models = {n for n, own in installed().entries["model"].items() if own.package == "hydrocast"}
    assert {run.name for run in RUNS if run.parent.name == f"format{FORMAT_VERSION}"} >= models


@pytest.mark.parametrize("saved", RUNS, ids=str)
def test_a_saved_model_repeats_its_saved_forecast(saved):
    shutil.copytree(HERE / saved.parent, ".", dirs_exist_ok=True)
    forecasts = hydrocast.Run(saved.name).forecasts
    last = forecasts[forecasts.issue_time == forecasts.issue_time.max()]
    data = pd.read_csv("river.csv")
    data.iloc[-len(last) :, 1] = np.nan
    data.to_csv("river.csv", index=False)
    table = hydrocast.forecast(saved.name)
    for column in last.filter(regex="predicted|mean|^q"):
        assert list(table[column]) == pytest.approx(list(last[column]), rel=1e-4)


@pytest.mark.parametrize("saved", sorted(HERE.glob("inputs*")), ids=lambda path: path.name)
def test_so_does_one_with_a_weather_ensemble_and_a_gauge_upstream(saved):
    shutil.copytree(saved, ".", dirs_exist_ok=True)
    last = hydrocast.Run("default").forecasts[-6:-4]
    pd.read_csv("rivers/below.csv")[:-4].to_csv("rivers/below.csv", index=False)
    columns = list(last.filter(regex="predicted|mean|^q"))
    table = hydrocast.forecast("default")
    assert table[columns].to_numpy() == pytest.approx(last[columns].to_numpy(), rel=1e-4)


def test_a_run_from_before_weather_forecasts_refuses_them():
    manifest = shutil.copytree(HERE / "format2" / "persistence", Path("blind")) / "run.json"
    manifest.write_text(manifest.read_text().replace('weather": true', 'weather": false'))
    with pytest.raises(hydrocast.HydrocastError, match="took no weather forecasts"):
        hydrocast.forecast("blind", "dataset.weather_forecasts=runs.csv")


@pytest.mark.parametrize("version", ["format1", "format2"])
@pytest.mark.parametrize("given", [[], ["dataset=caravan", "dataset.area_km2=86.4"]])
def test_a_model_that_knew_caravans_net_radiation_as_radiation_still_gets_it(version, given):
    shutil.copytree(HERE / "caravan", ".", dirs_exist_ok=True)
    saved = hydrocast.Run(version)
    assert "radiation" in saved.basins.weather.item().splitlines()
    last = saved.forecasts[saved.forecasts.issue_time == saved.forecasts.issue_time.max()]
    data = pd.read_csv(file := "data/timeseries/csv/x/x_1.csv")
    data.iloc[-len(last) :, 1] = np.nan
    data.to_csv(file, index=False)
    table = hydrocast.forecast(version, "dataset.path=data", *given)
    assert list(table.predicted) == pytest.approx(list(last.predicted), rel=1e-4)


def test_a_format_2_model_keeps_its_own_settings():
    dataset = {"name": "caravan", "era5_pet": False, "net_solar_as": "net_solar_radiation"}
    dataset["known_ahead"] = []
    assert settings_of_format_2({"dataset": dataset})["dataset"] == dataset
    table = {"name": "table", "known_ahead": ["net_solar_radiation", "release"]}
    assert settings_of_format_2({"dataset": table})["dataset"]["known_ahead"] == ["release"]


def test_format_1_gets_its_notes_and_a_warning_if_it_saw_a_named_input_ahead():
    plain, named = (hydrocast.Run(HERE / f / "arimax") for f in ("format1", "format1_named_input"))
    assert list(plain.notes.text) == plain.basins.notes.item().splitlines()
    assert set(plain.notes.level) == {"info"}
    assert "saw upstream ahead" in named.notes.query("level == 'warning'").text.item()
    free = hydrocast.Run(HERE / "format1_named_input" / "free_run")
    assert "less than a year" in free.notes.query("level == 'warning'").text.iloc[0]


def test_a_format_1_model_reads_new_data_as_its_own_was_read():
    basins = pd.DataFrame({"weather": ["precip:a\nprecip:b\nrh"]})
    model = {"regional": False, "attributes": ["aridity"]}
    table, camels = (
        settings_of_format_1({"dataset": {"name": name}, "model": model}, basins)
        for name in ("table", "camels_us")
    )
    assert table["dataset"]["known_ahead"] == ["rh"]
    assert camels["dataset"] == {"name": "camels_us", "radiation": "daylight"}
    assert camels["model"]["attributes"] == []


@pytest.mark.parametrize("version", sorted({run.parent.name for run in RUNS}))
def test_saved_runs_make_a_report(version, capsys):
    assert main(["report", str(HERE / version), "--tables", "tables"]) == 0
    printed = capsys.readouterr().out
    assert all(
        hydrocast.Run(HERE / run).label in printed for run in RUNS if run.parent.name == version
    )
    assert len(pd.read_csv("tables/skill.csv"))
