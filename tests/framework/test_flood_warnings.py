"""Thresholds, the chances of passing them, and how early a flood was warned of."""

from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

import hydrocast
from hydrocast.interfaces.chances import chance_above, rank_counts
from importing import GAUGE, judged, system
from support import QUIET, refusal, run, save

METRICS = "metrics=[hit_rate,false_alarm_ratio,csi,brier]"


def thresholds(text="basin,name,flow\ngauge,major,9\ngauge,minor,5\n"):
    Path("thresholds.csv").write_text(text)
    return "thresholds=thresholds.csv"


def test_all_scores_and_chances_use_the_gauges_thresholds():
    table = system(leads=1, members=5, noise=0.4)
    result = judged(table, thresholds(), METRICS)
    members, came = table.flow.to_numpy().reshape(-1, 5), GAUGE.flow.to_numpy()[1:]
    assert list(result.forecasts.p_above_major) == list((members > 9).mean(axis=1))
    warned, event = np.median(members, axis=1) > 5, came > 5
    hits = (warned & event).sum()
    expected = {
        "hit_rate": hits / event.sum(),
        "false_alarm_ratio": 1 - hits / warned.sum(),
        "csi": hits / (warned | event).sum(),
        "brier": (((members > 5).mean(axis=1) - event) ** 2).mean(),
    }
    assert result.medians().loc[1].to_dict() == pytest.approx(expected)
    rows = hydrocast.analysis.warnings(result)["warnings"].set_index(["model", "threshold"])
    minor = rows.loc[("external (median)", "minor")]
    assert list(minor[["hits", "misses"]]) == [hits, event.sum() - hits]


def test_thresholds_in_cubic_feet_are_converted():
    given = thresholds("basin,name,flow_cfs\ngauge,minor,200\n")
    result = judged(system(), given, "dataset.units.flow=m3/s")
    assert result.thresholds.flow.item() == pytest.approx(200 * 0.3048**3)


def test_a_threshold_for_one_metric_holds_for_the_others():
    by_file = judged(system(), thresholds(), METRICS).medians()
    pd.testing.assert_frame_equal(
        judged(system(), "metric.csi.threshold=5", METRICS).medians(), by_file
    )


def test_each_flood_gets_the_lead_of_its_first_warning():
    gauge = GAUGE[:60].assign(flow=1.0)
    gauge.iloc[[10, 11, 14, 30, 50], 0] = 8
    table = system(gauge, noise=0)
    missed = (table.valid_time == gauge.index[50]) | (
        (table.valid_time == gauge.index[30]) & (table.issue_time < gauge.index[30])
    )
    result = judged(table.assign(flow=table.flow.mask(missed, 1)), thresholds(), gauge=gauge)
    floods = hydrocast.analysis.warnings(result)["first_warnings"].query("model == 'external'")
    assert list(floods.time) == list(gauge.index[[10, 14, 30, 50]])
    assert list(floods.steps_of_warning) == [3, 2, 1, 0]


def test_our_own_model_gives_chances_too():
    gauge = save(GAUGE, "gauge.csv")
    found = run(f"dataset.path={gauge}", "model.epochs=0", thresholds()).forecasts
    assert (found.p_above_minor >= found.p_above_major).all()
    assert ((found.p_above_minor > 0.5) == (found.predicted > 5)).all()


def test_quantiles_give_their_own_levels_as_chances():
    quantiles = {0.1: np.array([1.0]), 0.9: np.array([6.0])}
    chances = [chance_above(flow, np.array([2.0]), quantiles, None)[0] for flow in (1, 2, 4, 6)]
    assert chances == pytest.approx([0.9, 0.5, 0.25, 0.1])  # at 4, the odds are 1 to √9


@given(st.lists(st.integers(0, 5), min_size=3, max_size=3), st.floats(-1, 7), st.floats(0, 3))
def test_a_higher_threshold_never_has_a_higher_chance(flows, threshold, more):
    low, median, high = np.sort(flows)[:, None].astype(float)
    first, second = (
        chance_above(flow, median, {0.05: low, 0.95: high}, None)[0]
        for flow in (threshold, threshold + more)
    )
    assert 0 <= second <= first + 1e-12 <= 1 + 1e-12


def test_ties_share_their_ranks():
    members = np.array([[1.0, 2, 3], [0, 0, 5]])
    assert list(rank_counts(members, np.array([9.0, 0]))) == pytest.approx([1 / 3] * 3 + [1])


@pytest.mark.parametrize(
    ("text", "more", "words"),
    [
        ("basin,flow\ngauge,5\n", [], "needs the columns basin, name and flow"),
        ("basin,name,flow\ngauge,minor,high\n", [], "line 2"),
        ("basin,name,flow\ngauge,a,5\ngauge,a,6\n", [], "line 3: basin gauge has another 'a'"),
        ("basin,name,flow\nx,a,5\ny,a,6\n", [], "no row for any basin"),
        ("basin,name,flow_cfs\ngauge,a,5\n", [], "Give dataset.units.flow"),
        ("basin,name,flow\ngauge,a,5000\n", [], "or as flow_cfs"),
        ("basin,name,flow\ngauge,a,5\n", [METRICS, "metric.csi.threshold=3"], "Give either"),
    ],
)
def test_faulty_thresholds_are_refused(text, more, words, capsys):
    given = f"dataset.path={save(GAUGE, 'gauge.csv')}", thresholds(text), *more
    assert words in refusal(capsys, "run", *QUIET, "model=persistence", *given)
