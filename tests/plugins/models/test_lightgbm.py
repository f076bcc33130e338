import sys
from pathlib import Path

import numpy as np
import pytest

import hydrocast
from forecasting import archive_of
from hydrocast_plugins.models.lightgbm.forecasting import lead_groups
from support import refusal, river, run, save

BANDS = ["q05", "q10", "q25", "predicted", "q75", "q90", "q95"]


def boosted(frame, *overrides):
    quick = "model.trees=40", "model.learning_rate=0.2", "weather_worth=false"
    return run(f"dataset.path={save(frame)}", "model=lightgbm", *quick, *overrides)


def skill(result):
    return result.medians()["mae_skill"]


def test_the_bands_hold_their_share_and_the_mean_keeps_the_volume():
    frame = river(4000)
    result = boosted(frame, "protocol.leads=[2]", "out=trees")
    rows = result.forecasts
    assert (np.diff(rows[BANDS]) >= 0).all()
    below = rows[BANDS].ge(rows["observed"], axis=0).mean()
    np.testing.assert_allclose(below, [0.05, 0.1, 0.25, 0.5, 0.75, 0.9, 0.95], atol=0.08)
    assert rows["mean"].sum() == pytest.approx(rows["observed"].sum(), rel=0.05)

    scored = rows.iloc[-50]
    latest = save(frame[: scored["issue_time"]].tail(90), "latest.csv")
    again = hydrocast.forecast("trees", f"dataset.path={latest}")
    np.testing.assert_allclose(again[BANDS].iloc[0], scored[BANDS].astype(float), rtol=1e-6)


def test_leads_that_share_trees_each_follow_their_own_rain():
    hours = river(3000, step="h")
    blind, sighted = (
        skill(boosted(hours, "protocol.leads=[8,11,15]", f"protocol.future_weather={is_shown}"))
        for is_shown in (False, True)
    )
    assert (1 - sighted < 0.55 * (1 - blind)).all()
    assert len(lead_groups(tuple(range(1, 101)))) == 8


def test_it_gains_from_weather_forecasts_and_can_do_without_them():
    frame = river()
    archive = save(archive_of(frame, members=2, error=0.2), "runs.csv")
    plain = boosted(frame, "protocol.leads=[2]")
    result = boosted(frame, "protocol.leads=[2]", f"dataset.weather_forecasts={archive}")
    assert skill(result).item() > skill(plain).item() + 0.15
    without = hydrocast.forecast(result.path, "dataset.weather_forecasts=null")
    assert np.isfinite(without[BANDS]).all(axis=None)


def test_weather_forecasts_that_start_after_training_are_left_out():
    frame = river(600)
    archive = save(archive_of(frame[-150:]), "runs.csv")
    result = boosted(frame, "protocol.leads=1", f"dataset.weather_forecasts={archive}")
    assert result.notes["text"].str.contains("weather forecasts are not used").any()


def test_it_follows_a_gauge_upstream_that_has_gaps():
    above = river()[["flow"]]
    save(2 * above.shift(1).dropna(), "rivers/below.csv")
    save(above.mask(np.arange(1200)[:, None] % 50 == 7), "rivers/above.csv")
    Path("gauges.csv").write_text("basin,downstream\nabove,below\nbelow,\n")
    dataset = {"path": "rivers", "gauges": "gauges.csv", "basins": ["below"]}
    result = run("model=lightgbm", "model.trees=60", "protocol.leads=1", dataset=dataset)
    assert skill(result).item() > 0.7


def test_a_river_that_flows_backwards_is_forecast_to():
    frame = river().assign(flow=lambda rows: rows["flow"] - rows["flow"].median())
    result = boosted(frame, "protocol.leads=1")
    assert skill(result).item() > 0.6
    assert result.forecasts["predicted"].min() < 0


def test_a_river_that_never_changes_is_forecast_so():
    rows = boosted(river(400).assign(flow=5.0), "protocol.leads=1").forecasts
    np.testing.assert_allclose(rows[["predicted", "mean"]], 5)


def test_a_free_run_corrects_a_simulation():
    frame = river()[["flow", "temp"]].assign(flow=lambda rows: np.exp(rows["temp"] / 5))
    assert skill(boosted(frame, "protocol=free_run")).item() > 0.6


def test_a_validation_shorter_than_the_lead_is_refused():
    periods = "split.train=[2000,2000]", "split.validation=[2001-01-01,2001-01-10]"
    with pytest.raises(hydrocast.HydrocastError, match="validation period gives 0 examples"):
        boosted(river(), "protocol.leads=[20]", "split.test=[2002,2002]", *periods)


@pytest.mark.parametrize("name", ["lightgbm", "chronos"])
def test_an_absent_extra_gives_the_line_that_installs_it(name, monkeypatch, capsys):
    monkeypatch.setitem(sys.modules, name, None)
    assert f"pip install 'hydrocast[{name}]'" in refusal(capsys, "run", f"model={name}")
