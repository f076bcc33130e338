"""Another system's forecasts on the leaderboard, and as an input of the default model."""

from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import hydrocast
from hydrocast.cli import main
from importing import DAY, GAUGE, judged, system, written
from support import river, run, save

TABLE = system()
LONG_RECORD = river(1200)[["flow"]]


def errors(table, gauge=GAUGE):
    """Those of the system and of persistence, by plain pandas."""
    came, last = (gauge.flow[t].to_numpy() for t in (table.valid_time, table.issue_time - DAY))
    found = table.assign(own=abs(table.flow - came), persistence=abs(last - came))
    return found.groupby(table.valid_time - table.issue_time)[["own", "persistence"]].mean()


def skill(runs):
    rows = hydrocast.analysis.skill(runs).query("measure == 'mae' and band == 'all'")
    return rows.pivot(index="lead", columns="model", values="skill")


def correct(table, *overrides, gauge=LONG_RECORD):
    paths = f"dataset.path={save(gauge)}", f"model.external.path={written(table)}"
    return run(*paths, "model.epochs=0", *overrides)


def test_all_that_it_covers_is_scored_at_its_own_leads():
    table = system(leads=5)
    table = table[((table.valid_time - table.issue_time) // DAY).isin([0, 4])]
    table = table[table.issue_time.dt.month.isin([1, 2, 11])]
    scores, expected = judged(table).medians(), errors(table)
    assert list(scores.index) == [1, 5]
    assert list(scores["mae_skill"]) == pytest.approx(list(1 - expected.own / expected.persistence))


def test_systems_and_our_own_model_are_ranked_on_the_issue_times_that_all_have(capsys):
    other = system(leads=2, noise=0.3, seed=1)
    other = other[other.issue_time.dt.day % 2 == 0]
    runs = [
        judged(table, out=f"runs/theirs/{n}", name=f"{n}.csv")
        for n, table in enumerate([TABLE, other])
    ]
    ours = run("model=climatology", "dataset.path=gauge.csv", out="runs/c")
    first = ours.forecasts.issue_time.min() + DAY
    shared = other[other.issue_time.between(first, TABLE.issue_time.max())]
    expected = [errors(table.merge(shared.iloc[:, :2])) for table in (TABLE, other)]
    found = skill([*runs, ours])
    assert found.shape == (2, 3)
    for name, mean in zip(found.filter(like="external"), expected, strict=True):
        assert list(found[name]) == pytest.approx(list(1 - mean.own / mean.persistence))
    assert main(["report", "runs"]) == 0
    for text in (capsys.readouterr().out, Path("report.html").read_text()):
        assert f"on {shared.issue_time.nunique()} forecasts, at the issue times that all" in text
        assert "cannot be audited" in text


def test_systems_with_no_time_in_common_get_no_verdict(capsys):
    for name, months in {"a": [1, 2, 3], "b": [6, 7, 8]}.items():
        table = TABLE[TABLE.issue_time.dt.month.isin(months)]
        judged(table, out=f"runs/{name}", name=f"{name}.csv")
    assert main(["report", "runs"]) == 0
    assert "no issue time in common" in capsys.readouterr().out


@pytest.mark.parametrize("skips_floods", [True, False])
def test_skipped_forecasts_are_counted_and_hard_ones_warned_of(skips_floods):
    table = system(leads=1)
    rise = GAUGE.flow.diff().abs()[table.valid_time].to_numpy()
    is_skipped = rise > np.quantile(rise, 0.9) if skips_floods else table.index % 10 == 5
    is_skipped[[0, -1]] = False
    note = judged(table[~is_skipped]).notes.query("text.str.contains('lacks')").iloc[0]
    assert f"lacks {is_skipped.sum()} of the {len(table)} forecasts that were due" in note.text
    assert (note.level == "warning") == skips_floods == ("flatter" in note.text)


def test_a_changed_file_is_not_answered_with_the_old_scores():
    judged(TABLE, out="same")
    with pytest.raises(hydrocast.HydrocastError, match="same"):
        judged(system(seed=1), out="same")


def test_a_biased_system_is_corrected_and_shown_beside_the_raw_one_and_ours_alone():
    table = system(LONG_RECORD)
    result = correct(table.assign(flow=1.4 * table.flow))
    found = skill(result)
    corrected = found.filter(like="median").squeeze()
    assert (corrected > found[["imported forecast", "model alone"]].max(axis=1) + 0.1).all()
    assert result.medians()["coverage"].between(0.8, 0.98).all()
    plain = run("dataset.path=river.csv", "model.epochs=0", split=split_of(result)).forecasts
    assert list(result.forecasts.alone) == pytest.approx(list(plain.predicted), rel=1e-4)


def test_a_system_that_has_a_run_of_its_own_is_ranked_once():
    table = system(LONG_RECORD)
    runs = [
        correct(table),
        run("model=external", "model.path=system.csv", "dataset.path=river.csv"),
    ]
    assert {"external", "model alone"} < {*skill(runs)}
    assert "imported forecast" not in skill(runs)


def test_the_verdict_says_by_how_much_a_system_loses(capsys):
    table = system(leads=1)
    last, came = (GAUGE.flow[t].to_numpy() for t in (table.valid_time - DAY, table.valid_time))
    assert main(["report", str(judged(table.assign(flow=came + 2 * abs(last - came))).path)]) == 0
    assert "external loses to persistence, with 2.0 times its error." in capsys.readouterr().out


def split_of(result):
    row = result.basins.iloc[0]
    return {p: [row[f"{p}_start"], row[f"{p}_end"]] for p in ("train", "validation", "test")}


def test_a_useless_system_costs_the_model_nothing():
    table = system(LONG_RECORD)
    found = skill(correct(table.assign(flow=np.random.default_rng(0).permutation(table.flow))))
    assert (found.filter(like="median").squeeze() > found["model alone"] - 0.01).all()


def test_neither_a_later_forecast_nor_a_later_flow_changes_a_corrected_one():
    table, day = system(LONG_RECORD), pd.Timestamp("2003-01-01")
    altered = table.assign(flow=table.flow.where(table.issue_time <= day + DAY, 3 * table.flow))
    gauge = LONG_RECORD.mul(np.where(LONG_RECORD.index > day, 2, 1), axis=0)
    first, second = correct(table).forecasts, correct(altered, gauge=gauge).forecasts
    is_same = np.isclose(first.predicted, second.predicted, rtol=1e-9)
    assert is_same[first.issue_time <= day].all()
    assert not is_same[first.issue_time > day].any()


def test_a_live_forecast_repeats_the_corrected_one():
    table = system(LONG_RECORD)
    result = correct(table)
    today = written(table[table.issue_time.between("2002-12-20", "2003-01-02")], "today.csv")
    latest = save(LONG_RECORD[:"2003-01-01"], "latest.csv")
    live = hydrocast.forecast(result.path, f"dataset.path={latest}", f"model.external.path={today}")
    scored = result.forecasts[result.forecasts.issue_time == "2003-01-01"]
    assert list(live.predicted) == pytest.approx(list(scored.predicted), rel=1e-4)
    assert list(scored.predicted) != pytest.approx(list(scored.alone), rel=0.01)

    written(table[table.issue_time.between("2002-12-20", "2002-12-30")], "today.csv")
    late = hydrocast.forecast(result.path, f"dataset.path={latest}", f"model.external.path={today}")
    assert list(late.predicted) == pytest.approx(list(scored.alone), rel=1e-4)
    assert late.status.str.contains("degraded").all()
    assert not live.status.str.contains("degraded").any()
