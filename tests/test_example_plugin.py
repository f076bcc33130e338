"""docs/example_plugin, installed by pip into a folder of its own and used as a stranger would."""

import os
import subprocess
import sys

import numpy as np
import pandas as pd
import pytest
from sklearn.ensemble import GradientBoostingRegressor

import hydrocast
from support import HYDROCAST, ROOT, river

EXAMPLE = ROOT / "docs" / "example_plugin"


def output_of(*command, site=""):
    paths = os.pathsep.join(filter(None, [str(site), os.environ.get("PYTHONPATH")]))
    done = subprocess.run(
        command, env=os.environ | {"PYTHONPATH": paths}, capture_output=True, text=True
    )
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout


@pytest.fixture(scope="module")
def site(tmp_path_factory):
    folder = tmp_path_factory.mktemp("site")
    offline = "--no-deps", "--no-index", "--no-build-isolation", "--disable-pip-version-check"
    output_of(sys.executable, "-m", "pip", "install", *offline, "--target", folder, EXAMPLE)
    return folder


def test_its_own_tests_pass(site):
    pytest_run = sys.executable, "-B", "-m", "pytest", "-p", "no:cacheprovider"
    assert "4 passed" in output_of(*pytest_run, EXAMPLE, site=site)


def test_its_saved_trees_predict_what_scikit_learn_does(site, monkeypatch):
    monkeypatch.syspath_prepend(site)
    from hydrocast_example.model import BoostedTrees, features

    record, task = hydrocast.Record.from_frame("a", river(300)), hydrocast.Task((1,), False)
    training = hydrocast.Training(task, slice(0, 201), slice(201, 250), seed=1)
    model, issues = BoostedTrees(trees=9), np.arange(300)
    rows = features(record, issues, task)
    booster = GradientBoostingRegressor(n_estimators=9, init="zero", random_state=1)
    booster.fit(rows[:200], np.diff(record.flow)[:200])
    forecast = model.forecast(model.fit(record, training).state, record, issues, task)
    assert forecast[:, 0] == pytest.approx(record.flow + booster.predict(rows))


def test_it_runs_in_a_sweep_on_two_workers_through_mlflow_and_the_report(site, tmp_path):
    from mlflow import MlflowClient

    for seed, gauge in enumerate(["mill", "weir"]):
        own = river(600, seed).reset_index()
        readings = own.assign(litres_per_second=1000 * own["flow"], rain_mm=own["precip"])
        readings.to_json(f"{gauge}.jsonl", orient="records", lines=True, date_format="iso")
    store = f"sqlite:///{tmp_path}/store.db"
    output_of(
        *(*HYDROCAST, "run", "-m", "dataset=logger", "dataset.path=.", "model=boosted,lstm"),
        *("models.boosted.trees=20", "models.lstm.epochs=1", "loss=cautious", "workers=2"),
        *("metrics=[mae_skill,within]", f"tracking.uri={store}", "out=sweep"),
        site=site,
    )
    runs = {run.label: run for run in hydrocast.find_runs("sweep")}
    assert sorted(runs) == ["boosted", "lstm-cautious"]
    assert runs["boosted"].basins["basin"].tolist() == ["mill", "weir"]
    assert runs["boosted"].medians().loc[1, "mae_skill"] > 0.2

    client = MlflowClient(store)
    logged = client.search_runs([client.get_experiment_by_name("hydrocast").experiment_id])
    (boosted,) = (run.data for run in logged if run.data.params["model.name"] == "boosted")
    within = pd.Series(boosted.metrics).filter(like="within")
    assert np.isclose(within, runs["boosted"].medians().loc[1, "within"]).any()
    report = (tmp_path / "sweep" / "report.html").read_text(encoding="utf-8")
    assert "boosted" in report
    assert "lstm-cautious" in report
