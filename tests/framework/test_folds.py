"""Periods in any order, and cross-validation by time, by origin and by basin."""

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

import hydrocast
from hydrocast import HydrocastError, Record
from hydrocast.base.settings import build
from hydrocast.cli import main
from hydrocast.data.gauges import Gauge
from hydrocast.data.networks import basin_folds
from hydrocast.data.split import Split
from support import QUIET, river, run, save

SIX_YEARS = 2192  # from 2000, with two leap days
SMALL = "model.epochs=2", "model.units=4", "model.layers=1", "model.dense=0"


def folds_of(frame, **settings):
    return build(Split, settings, "split").folds_of(Record.from_frame("a", frame))


def ends(fold):
    return [(period.start, period.stop) for period in fold.periods.values()]


def same(first, second):
    return first.keys() == second.keys() and all(
        first[k].tobytes() == second[k].tobytes() for k in first
    )


def test_periods_out_of_order_keep_a_gap():
    dates = {"validation": [2000, 2000], "test": [2001, 2002], "train": [2003, 2005]}
    (fold,) = folds_of(river(SIX_YEARS), **dates, gap="30d").values()
    assert ends(fold) == [(1096 + 30, SIX_YEARS), (0, 366 - 30), (366, 1096)]
    (fold,) = folds_of(river(SIX_YEARS), **dates).values()
    assert fold.gap == 43  # 2% of the record


def test_blocks_are_whole_years_and_origins_roll_forward():
    blocked = folds_of(river(SIX_YEARS), folds=3, gap="0h")
    assert [ends(fold)[2] for fold in blocked.values()] == [(0, 731), (731, 1461), (1461, 2192)]
    # The 1,462 other days split 55 : 15, so 1,148 train, of which 731 come before the test.
    assert ends(blocked[2])[:2] == [(0, 1461 + 1148 - 731), (1878, 2192)]
    rolling = folds_of(river(SIX_YEARS), folds=2, by="origin")
    assert ends(rolling[1]) == [(0, 574), (574, 731), (731, 1461)]
    assert ends(rolling[2]) == [(0, 1147), (1147, 1461), (1461, 2192)]


def test_dates_give_a_late_record_the_same_blocks():
    late = folds_of(river(SIX_YEARS).iloc[800:], folds=3, test=[2000, 2005])
    assert {number: ends(fold)[2] for number, fold in late.items()} == {2: (0, 661), 3: (661, 1392)}


@given(st.integers(100, 3000), st.integers(2, 7), st.sampled_from(["time", "origin"]))
def test_no_step_is_tested_twice_or_fitted_near_its_test(steps, count, by):
    folds = folds_of(river(steps), folds=count, by=by, gap="5d").values()
    tested = np.concatenate([fold.steps("test") for fold in folds])
    assert list(tested) == list(range(0 if by == "time" else tested[0], steps))
    for fold in folds:
        train, validation, test = (fold.steps(name) for name in fold.periods)
        assert not set(train) & set(validation)
        assert all(step < test[0] - 5 or step > test[-1] + 5 for step in [*train, *validation])


@pytest.mark.parametrize(
    "model",
    [
        ("model=anchored_lstm",),
        ("model=lstm", *SMALL),
        ("model=sma", "model.generations=2", "protocol=free_run"),
        ("model=arimax",),
    ],
)
def test_a_folds_test_data_changes_none_of_its_weights(model):
    frame = river(SIX_YEARS)
    frame.iloc[728:733, 0] = np.nan  # a straight line across this gap would reach into the test
    altered = frame.copy()
    altered.loc["2002":"2003"] *= [100, 2, 1.5]
    first, second = (
        run(f"dataset.path={save(data)}", *model, "split.folds=3", "clean.max_gap=9")
        for data in (frame, altered)
    )
    assert same(first.state("river", 2), second.state("river", 2))
    assert not same(first.state("river", 1), second.state("river", 1))


def test_scores_come_by_fold_and_pooled():
    frame = river(SIX_YEARS)
    result = run(f"dataset.path={save(frame)}", "model=climatology", "split.folds=3")
    rows = result.forecasts.query("lead == 1")
    assert list(rows.groupby("fold").issue_time.min().dt.year) == [2000, 2002, 2004]
    errors = (rows.predicted - frame.flow[rows.valid_time].to_numpy()).abs()
    scores = result.scores.query("period == 'test' and band == 'all' and metric == 'mae'")
    scores = scores[scores.lead == 1]
    assert list(scores.dropna(subset="fold").value) == pytest.approx(
        list(errors.groupby(rows.fold).mean())
    )
    assert result.medians().loc[1, "mae"] == pytest.approx(errors.mean())
    skill = hydrocast.analysis.skill(result).query("measure == 'mae' and band == 'all'").skill
    assert skill.iloc[0] == pytest.approx(
        1 - errors.sum() / (rows.reference - rows.observed).abs().sum()
    )
    assert list(result.folds.test_end) == ["2001-12-31", "2003-12-31", "2005-12-31"]
    assert len(result.basins) == 1 and len(result.series()) == SIX_YEARS
    assert "3 folds" in (result.path / "report.html").read_text()


def test_the_last_fold_makes_the_next_forecast():
    path = save(river(SIX_YEARS))
    folded = run(f"dataset.path={path}", "model=climatology", "split.folds=2", "split.by=origin")
    plain = run(f"dataset.path={path}", "model=climatology", "split.test=[2004,2005]")
    assert list(hydrocast.forecast(folded.path).predicted) == list(
        hydrocast.forecast(plain.path).predicted
    )


def test_a_river_network_stays_in_one_fold():
    links = {"a": "unlisted", "unlisted": "c", "b": "c", "d": "e"}
    gauges = {basin: Gauge(downstream=below) for basin, below in links.items()}
    folds = basin_folds("abcdefg", gauges, 3)
    members = sorted("".join(b for b in sorted(folds) if folds[b] == n) for n in (1, 2, 3))
    assert members == ["abc", "de", "fg"]
    with pytest.raises(HydrocastError, match="5 separate rivers, and the data has 4"):
        basin_folds("abcdefg", gauges, 5)


def region(factors=(1, 1, 1, 1)):
    """Rivers alike in mm, whose areas differ a thousandfold."""
    areas = pd.Series([10, 100, 1000, 10000], pd.Index(list("abcd"), name="basin"))
    for seed, ((basin, area), factor) in enumerate(zip(areas.items(), factors, strict=True)):
        frame = river(1500, seed)
        frame["flow"] *= factor * area / 86.4
        save(frame.rename(columns={"flow": "flow_m3s"}), f"rivers/{basin}.csv")
    return "dataset.path=rivers", f"dataset.gauges={save(areas.rename('area_km2'), 'gauges.csv')}"


@pytest.mark.parametrize("protocol", ["rolling", "free_run"])
@pytest.mark.parametrize("model", ["anchored_lstm", "lstm"])
def test_a_basin_that_is_left_out_teaches_its_fold_nothing(model, protocol):
    task = f"model={model}", "model.regional=true", f"protocol={protocol}", "model.epochs=8"
    task += "split.by=basin", "split.folds=2"
    first, second = run(*region(), *task), run(*region((100, 1, 1, 1)), *task)
    fold = first.basins.set_index("basin").fold["a"]
    assert same(first.region_state(fold), second.region_state(fold))
    assert same(first.state("a"), second.state("a"))
    assert not same(first.region_state(3 - fold), second.region_state(3 - fold))
    assert first.failures.empty and first.medians()["nse"].iloc[0] > 0.5
    if protocol == "free_run":
        ours, theirs = (r.forecasts.query("basin == 'a'").predicted for r in (first, second))
        assert list(ours) == list(theirs)


def test_folds_that_cannot_be_fair_are_refused():
    task = *region(), "split.folds=2"
    with pytest.raises(HydrocastError, match="needs a regional model"):
        run(*task, "split.by=basin")
    with pytest.raises(HydrocastError, match="column area_km2"):
        run(task[0], "split.folds=2", "split.by=basin", "model.regional=true")
    save(river(900), "rivers/a.csv")
    with pytest.raises(HydrocastError, match=r"add split\.test="):
        run(*task, "model.regional=true")


def test_a_basin_with_no_flow_at_all_is_simulated(capsys):
    task = *region(), "model.regional=true", "protocol=free_run", "model.epochs=8"
    truth = pd.read_csv("rivers/c.csv", index_col="time")
    save(truth.assign(flow_m3s=np.nan), "rivers/c.csv")
    assert main(["run", *QUIET, *task, "out=o"]) == 0
    assert "no flow to judge by, in forecasts.parquet: c" in capsys.readouterr().out
    simulated = hydrocast.Run("o").forecasts.query("basin == 'c'").predicted.to_numpy()
    assert ((simulated - truth.flow_m3s) ** 2).mean() < 0.5 * truth.flow_m3s.var()
    (reason,) = run(*task[:2], "model=climatology").failures.reason
    assert "no observed flow" in reason
