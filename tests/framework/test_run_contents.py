"""Members, folds, notes and a regional fit, from the model to the run folder."""

from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pytest

import hydrocast
from hydrocast import Dataset, Fit, Forecast, HydrocastError, Model, Note, Record
from support import river, run, save

REGION_FITS = []


@dataclass(frozen=True, kw_only=True)
class Ensemble(Model):
    def forecast(self, state, record, issues, task):
        last = np.tile(record.flow[issues, None], len(task.leads))
        return Forecast.from_members(last[..., None] + [-1, 0, 4])


@dataclass(frozen=True, kw_only=True)
class RegionalMean(Model):
    is_regional = True

    def fit_region(self, basins):
        REGION_FITS.append(len(basins))
        mean = np.mean([record.flow[training.train].mean() for record, training in basins])
        return Fit({"mean": np.array(mean)}, notes=("Pooled.", Note("Few basins.", "warning")))

    def fit(self, record, training):
        if Path(f"fail_{record.basin}").exists():
            raise HydrocastError("Told to fail.")
        return Fit(training.shared)

    def forecast(self, state, record, issues, task):
        return np.full((len(issues), len(task.leads)), state["mean"])


@pytest.fixture(autouse=True)
def models(registered):
    registered("ensemble", Ensemble)
    registered("regional_mean", RegionalMean)
    REGION_FITS.clear()


def test_an_ensemble_keeps_its_members_and_is_scored_by_them():
    result = run(f"dataset.path={save(river(200))}", "model=ensemble", "protocol.leads=2")
    table = result.forecasts
    assert np.allclose(table.predicted, table.reference)
    assert np.allclose(table["mean"], table.reference + 1)
    members = result.members.pivot(index=["issue_time", "lead"], columns="member", values="flow")
    assert np.allclose(members.sub(table.reference.to_numpy(), axis=0), [-1, 0, 4])
    # The members lie 1, 4 and 5 apart, so half the mean distance of the 9 pairs is 10/9.
    misses = members.sub(table.observed.to_numpy(), axis=0).abs().mean(axis=1)
    assert list(result.medians()["crps"]) == pytest.approx(
        list(misses.groupby("lead").mean() - 10 / 9)
    )
    assert hydrocast.forecast(result.path).eval("mean - last_flow").tolist() == pytest.approx(
        [1, 1]
    )
    hydrocast.check("ensemble")


def test_a_regional_fit_and_its_notes_are_kept_and_outlive_a_failure():
    frames = {name: river(200, seed) for seed, name in enumerate("ab")}
    for name, frame in frames.items():
        save(frame, f"rivers/{name}.csv")
    settings = "dataset.path=rivers", "model=regional_mean", "out=o"
    Path("fail_b").touch()
    assert list(run(*settings).failures.basin) == ["b"]
    Path("fail_b").unlink()
    result = run(*settings)
    assert REGION_FITS == [2]
    mean = np.mean([frame.flow[:110].mean() for frame in frames.values()])
    assert result.region_state()["mean"] == pytest.approx(mean)
    said = result.notes[result.notes.text.isin(["Pooled.", "Few basins."])]
    assert list(said.basin + " " + said.level) == ["a info", "a warning", "b info", "b warning"]


def test_a_dataset_needs_no_path_but_one_that_reads_files_is_told_to_give_it(registered):
    class Made(Dataset):
        def loaders(self):
            return {"a": lambda: Record.from_frame("a", river(200))}

    class Reads(Dataset):
        def loaders(self):
            return dict.fromkeys(self.path.glob("*.csv"))

    registered("made", Made)
    registered("reads", Reads)
    hydrocast.check("made")
    result = run("dataset=made", "model=persistence")
    assert list(hydrocast.forecast(result.path).predicted) == [river(200).flow.iloc[-1]] * 3
    for name in ("reads", "usgs"):
        with pytest.raises(HydrocastError, match=r"[Aa]dd dataset\.path="):
            run(f"dataset={name}")


@pytest.mark.parametrize(
    ("choice", "meant"), [({"period": "Test"}, "test"), ({"band": "0-.1"}, "0-0.1")]
)
def test_medians_of_an_unknown_period_or_band_are_refused(choice, meant):
    result = run(f"dataset.path={save(river(300))}", "model=persistence")
    with pytest.raises(hydrocast.HydrocastError, match=f"Did you mean '{meant}'"):
        result.medians(**choice)
