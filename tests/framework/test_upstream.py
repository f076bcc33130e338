"""The flows of upstream gauges as inputs, through `downstream` in `dataset.gauges`."""

from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import hydrocast
from support import load, refusal, river, run, save, shared

NETWORK = "dataset.path=rivers", "dataset.gauges=gauges.csv"


def network(links, **frames):
    for basin, frame in frames.items():
        save(frame, f"rivers/{basin}.csv")
    rows = "".join(f"{above},{below}\n" for above, below in links.items())
    Path("gauges.csv").write_text(f"basin,downstream\n{rows}")


def confluence(steps=2000):
    """Two rivers join, after one day and after two. The lowest gauge has no record of rain."""
    east, west = river(steps, 1), river(steps, 2)
    flow = east.flow.shift(1).bfill() + west.flow.shift(2).bfill() + 0.1 * river(steps, 3).flow
    return {"east": east, "west": west, "mouth": flow.to_frame()}


def skill(result, basin="mouth"):
    rows = result.scores.query("period == 'test' and band == 'all' and metric == 'mae_skill'")
    return rows[rows.basin == basin].value.to_numpy()


def test_a_gauge_gets_each_flow_above_it_as_it_was_known():
    daily, hours = river(4), pd.date_range("2000-01-01", periods=16, freq="6h", name="time")
    fine = pd.DataFrame({"flow": np.arange(16.0)}, hours)
    network(
        {"top": "middle", "middle": "low", "low": "sea", "lost": "low"},
        top=daily,
        middle=fine,
        low=daily,
    )
    records = load("table", path="rivers", gauges="gauges.csv")
    assert not records["top"].upstream
    assert records["low"].upstream == ["upstream_flow:middle", "upstream_flow:top"]
    assert list(records["low"].data["upstream_flow:middle"]) == [4, 8, 12, 15]  # at each day's end
    known = records["middle"].data["upstream_flow:top"]  # a day's mean is known once it is over
    assert known[:4].isna().all() and list(known[4:9]) == [daily.flow.iloc[0]] * 4 + [
        daily.flow.iloc[1]
    ]
    assert "gauge lost is left out" in str(records["low"].notes)
    assert not load("table", path="rivers", gauges="gauges.csv", upstream=False)["low"].upstream


def test_a_gauge_that_sticks_or_drops_to_nothing_is_silent_and_a_wrong_link_is_named():
    flow = np.r_[4, 5, 0, 0, 6, 1, 0.1, 0, [7] * 12, 8]
    network({"top": "low", "low": "se"}, top=river(21).assign(flow=flow), low=river(21))
    record = load("table", path="rivers", gauges="gauges.csv")["low"]
    assert list(np.flatnonzero(record.data["upstream_flow:top"].isna())) == [2, 3, 18, 19]
    assert "downstream, se, is not known" in str(record.notes)


def test_a_loop_is_refused(capsys):
    network({"c": "a", "a": "b", "b": "a"}, a=river(9), b=river(9))
    assert "gauges.csv: the river runs in a loop, a → b → a." in refusal(capsys, "run", *NETWORK)


def test_an_hourly_reach_with_a_15_hour_lag_is_forecast_almost_perfectly():
    above = river(6000, step="h")[["flow"]]
    network({"above": "mouth"}, above=above, mouth=(1.2 * above.shift(15)).dropna())
    result = run(*NETWORK, "dataset.basins=[mouth]", "protocol.leads=[1,6,15,24]", "model.epochs=2")
    assert "above (15 hours)" in " ".join(result.notes.text)
    assert (skill(result)[:3] > 0.98).all() and skill(result)[3] > 0
    assert result.medians()["coverage"].min() > 0.85


def test_a_dead_gauge_costs_only_its_own_gain_and_a_later_flow_changes_nothing():
    def tested(*overrides, **changed):
        network({"east": "mouth", "west": "mouth"}, **confluence() | changed)
        return run(*NETWORK, "dataset.basins=[mouth]", *overrides)

    both, frames = tested(), confluence()
    first_test_day = both.forecasts.issue_time.min()
    dead = tested(west=frames["west"][: first_test_day - pd.Timedelta(days=1)])
    never = tested(west=frames["west"].shift(9000, "D"))
    none = tested(
        west=frames["west"][:first_test_day][:-1], east=frames["east"][:first_test_day][:-1]
    )
    alone = tested("dataset.upstream=false")
    assert skill(both)[0] > 0.85 and skill(both)[0] > skill(dead)[0] > skill(alone)[0] + 0.1
    assert skill(dead) == pytest.approx(skill(never), abs=0.04)
    assert list(none.forecasts.q95) == pytest.approx(list(alone.forecasts.q95))

    is_later = frames["east"].index > "2005-01-01"
    altered = tested(east=frames["east"].assign(flow=frames["east"].flow + 3 * is_later))
    is_same = np.isclose(both.forecasts.predicted, altered.forecasts.predicted, rtol=1e-9)
    assert is_same[both.forecasts.issue_time <= "2005-01-01"].all()
    assert not is_same[both.forecasts.issue_time == "2005-01-02"].all()


def test_live_it_takes_the_scored_path_and_names_a_gauge_that_is_silent():
    frames = confluence()
    network({"east": "mouth", "west": "mouth"}, **frames)
    result = run(*NETWORK, "dataset.basins=[mouth]")
    save(frames["mouth"][:"2005-01-01"], "rivers/mouth.csv")
    scored = result.forecasts[result.forecasts.issue_time == "2005-01-01"]
    assert list(hydrocast.forecast(result.path).q95) == pytest.approx(list(scored.q95), rel=1e-4)
    Path("rivers/west.csv").unlink()
    table = hydrocast.forecast(result.path)
    assert "degraded" in table.status[0] and "gauge west has no sound flow" in table.reason[0]


def test_a_hand_merged_column_gains_as_much():
    frames = confluence()
    merged = frames["mouth"].assign(east=frames["east"].flow, west=frames["west"].flow)
    merged += np.random.default_rng(0).random(merged.shape) / 10
    named = "dataset.columns.east=east", "dataset.columns.west=west"
    assert (
        skill(run(f"dataset.path={save(merged, 'mouth.csv')}", *named, "model.epochs=2"))[0] > 0.85
    )


@pytest.mark.parametrize("model", ["anchored_lstm", "lstm"])
def test_a_regional_network_takes_basins_with_different_gauges_above_them(model):
    network({"a": "b"}, a=river(500), b=river(500, 1))
    assert run(*NETWORK, f"model={model}", "model.regional=true", "model.epochs=1").failures.empty


def test_the_severns_lower_gauges_gain_and_none_loses():
    severn = f"dataset.path={shared('data/severn/observed')}", "dataset.basins=[54001,54057]"
    linked = run(*severn, f"dataset.gauges={shared('data/severn/gauges.csv')}", "model.epochs=0")
    alone = run(*severn, "model.epochs=0")
    for basin in ("54001", "54057"):
        gain = skill(linked, basin) - skill(alone, basin)
        assert gain[0] > 0.05 and gain.min() > -0.005
