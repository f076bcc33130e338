"""A run shows itself, converts to xarray, and stands for its folder."""

import json
import subprocess
import sys
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
import xarray as xr

import hydrocast
from hydrocast import HydrocastError, analysis
from hydrocast.config.choices import with_choices
from hydrocast.config.overrides import from_keywords
from support import QUIET, river, run

A, B = river(900), river(900, seed=1)
DATA = {"<b>a</b>": A, "b": B}


@pytest.fixture(scope="module")
def runs(tmp_path_factory):
    dataset, out = {"units": {"flow": "m3/s"}}, tmp_path_factory.mktemp("runs") / "sweep"
    models = ["persistence", "climatology"]
    return hydrocast.sweep(*QUIET, data=DATA, dataset=dataset, model=models, out=out)


def test_series_is_a_table_that_can_still_be_called(runs):
    series = runs[0].series
    assert isinstance(series, pd.DataFrame) and len(series) == 1800
    assert type(series.query("basin == 'b'")) is pd.DataFrame
    assert list(runs[0].series()["flow"]) == list(series["flow"]) == [*A["flow"], *B["flow"]]
    assert runs[0].series("b", columns=["flow"]).to_dict("list") == {"flow": list(B["flow"])}


def test_a_basin_that_the_run_lacks_is_named(runs):
    with pytest.raises(HydrocastError, match="Unknown basin '7'"):
        runs[0].series_of(7)


def test_a_run_stands_for_its_folder(runs):
    first = runs[0]
    assert Path(first) == Path(f"{first}") == first.path and hydrocast.Run(first) == first
    assert hydrocast.find_runs(first, first.path) == [first]
    assert hydrocast.find_runs(runs) == runs
    assert (
        hydrocast.forecast(first, dataset={"basins": ["b"]})["predicted"][0] == B["flow"].iloc[-1]
    )
    assert list(from_keywords({"model": {"pretrained": first}})) == [f"model.pretrained='{first}'"]


def test_a_folder_stands_for_its_runs(runs):
    sweep = runs[0].path.parent
    assert set(analysis.skill(sweep)["model"]) == {"climatology"}
    assert analysis.floods(str(runs[1])).equals(analysis.floods(runs[1]))
    assert set(analysis.signatures([runs[0], runs[1].path])["basin"]) == set(DATA)
    hydrocast.report.write_report(runs[1], "page.html", basins="b")
    assert "climatology" in Path("page.html").read_text("utf-8")
    assert isinstance(hydrocast.Runs(sweep)[:1] + runs[1:], hydrocast.Runs)


def test_a_plain_import_reaches_the_report_and_loads_nothing_heavy():
    code = (
        "import sys, hydrocast\n"
        "assert not {'matplotlib', 'xarray', 'jinja2', 'hydra'} & set(sys.modules)\n"
        "hydrocast.report.write_report"
    )
    subprocess.run([sys.executable, "-c", code], check=True)


def test_a_sweep_takes_a_list_as_its_values_unless_the_setting_is_a_list():
    settings = {"seed": range(2), "model": {"name": "lstm", "units": [4, 8]}, "bands": [0, 1]}
    assert list(from_keywords(with_choices(settings | {"protocol": {"leads": [1, 3]}}))) == [
        "seed=choice('0','1')",
        "model=lstm",
        "model.units=choice('4','8')",
        "bands=['0','1']",
        "protocol.leads=['1','3']",
    ]
    swept = hydrocast.sweep(*QUIET, data=A, model="persistence", seed=[3, 4])
    assert [one.config["seed"] for one in swept] == [3, 4]


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: hydrocast.run(A), "type DataFrame needs a keyword: data="),
        (lambda: hydrocast.forecast(A), "A table goes in data="),
        (lambda: hydrocast.run(dataset=A), "a table goes in data="),
        (lambda: hydrocast.run(model=hydrocast.Model), "hydrocast.register"),
        (lambda: hydrocast.sweep(model=[{"name": "lstm"}]), "a list of names"),
        (lambda: hydrocast.Runs().plot_skill(), "Give runs"),
    ],
)
def test_a_slip_gets_its_remedy(call, message):
    with pytest.raises(HydrocastError, match=message):
        call()


def test_runs_show_their_verdict_and_scores(runs):
    html = runs._repr_html_()
    test = runs[0].forecasts.query("lead == 1")
    mae = (test["observed"] - test["reference"]).abs().groupby(test["basin"]).mean().median()
    assert "climatology" in html and "Medians over 2 basins" in html and f"{mae:.3f}" in html


def test_a_users_text_is_escaped():
    data = {"<b>a</b>": A.assign(**{"<script>": 1.0}), "<i>": A.iloc[:1]}
    html = run(data=data, model="persistence", out="<img>")._repr_html_()
    for tag in ("b", "script", "i", "img"):
        assert f"<{tag}>" not in html and f"&lt;{tag}&gt;" in html


def test_an_unfinished_run_says_so():
    made = run(data=A, model="persistence")
    (made.path / "run.json").write_text(json.dumps(made.manifest | {"status": "running"}))
    assert "has no results" in hydrocast.Run(made)._repr_html_()
    with pytest.raises(HydrocastError, match="has no results"):
        hydrocast.Run(made).to_xarray()


def test_forecasts_as_arrays(runs):
    arrays = runs[0].to_xarray()
    one = arrays.sel(basin="b", issue_time="2002-03-01", lead=2)
    assert (one["predicted"], one["observed"]) == (B["flow"]["2002-03-01"], B["flow"]["2002-03-03"])
    assert one["valid_time"] == np.datetime64("2002-03-03")
    assert arrays["predicted"].dims == ("basin", "issue_time", "lead")
    assert arrays["predicted"].attrs["units"] == "m3 s-1"
    runs.to_xarray().to_netcdf("both.nc")
    both = xr.load_dataset("both.nc")
    assert both["predicted"].sel(model="persistence").to_numpy() == pytest.approx(arrays.predicted)
    assert "model" not in both["observed"].dims


def test_each_basin_keeps_its_step():
    data = {"days": A, "hours": river(900, step="h")}
    arrays = run(data=data, model="persistence").to_xarray()
    ahead = (arrays["valid_time"] - arrays["issue_time"]).sel(lead=2).max("issue_time")
    assert ahead.to_series().to_dict() == {"days": pd.Timedelta("2D"), "hours": pd.Timedelta("2h")}


def test_a_free_run_is_by_valid_time_and_an_unstated_unit_stays_so():
    arrays = run(data=A, model="climatology", protocol="free_run").to_xarray()
    assert arrays["observed"].sel(basin="data", valid_time="2002-03-01") == A["flow"]["2002-03-01"]
    assert arrays["predicted"].dims == ("basin", "valid_time") and not arrays["predicted"].attrs


def test_each_step_has_the_fold_that_tested_it():
    folded = run(data=river(2192), model="persistence", split={"folds": 3})
    arrays = folded.to_xarray().sel(basin="data")
    days = ["2000-06-01", "2002-06-01", "2005-06-01"]
    assert arrays["fold"].sel(issue_time=days).to_numpy().tolist() == [1, 2, 3]
    assert list(arrays["predicted"].sel(issue_time=days, lead=1)) == list(river(2192)["flow"][days])
    assert "pooled over 3 folds" in folded._repr_html_()


def test_an_ensemble_has_its_members(registered):
    class Three(hydrocast.Model):
        needs_training = False

        def forecast(self, state, record, issues, task):
            last = np.repeat(record.flow[issues, None], len(task.leads), axis=1)
            return hydrocast.Forecast.from_members(last[..., None] * [1, 2, 3])

    registered("three", Three)
    members = run(data=A, model="three").to_xarray()["members"]
    one = members.sel(basin="data", issue_time="2002-03-01", lead=2)
    assert one.to_numpy() == pytest.approx(A["flow"]["2002-03-01"] * np.array([1, 2, 3]))
