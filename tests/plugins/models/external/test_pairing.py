"""Untidy archives, paired with a gauge by the rules in the manual."""

import numpy as np
import pandas as pd
import pytest

from hydrocast import HydrocastError
from importing import DAY, GAUGE, paired, system, written
from support import river, run

HOUR = pd.Timedelta(hours=1)
HOURLY = river(600, step="h")[["flow"]]
IN_M3S = {"units": {"flow": "m3/s"}}


def one_run(issued, valid, flows):
    rows = {"issue_time": pd.Timestamp(issued), "valid_time": pd.to_datetime(valid), "flow": flows}
    return pd.DataFrame(rows)


def hourly_system(shift=0 * HOUR):
    """Six hours ahead, and right but for a `shift` of its clock."""
    flow = HOURLY.flow
    runs = (
        one_run(t, flow.index[i + 1 : i + 7], flow.to_numpy()[i + 1 : i + 7])
        for i, t in enumerate(flow.index[:-6])
    )
    table = pd.concat(runs)
    return table.assign(issue_time=table.issue_time + shift, valid_time=table.valid_time + shift)


def test_six_hourly_values_are_averaged_over_each_whole_day():
    valid = pd.date_range("2000-02-01 18:00", periods=11, freq="6h")
    table = one_run("2000-02-01 12:00", valid, [9, 9, 1, 2, 3, 4, 2, 2, 2, 4, 9])
    record = paired(written(table), values="means_to")
    runs = record.flow_runs
    assert (runs.issued[0], list(runs.leads)) == (pd.Timestamp("2000-01-31"), [2, 3])
    assert list(runs.values.ravel()) == [2.5, 2.5]
    assert "2 that cover only a part of the gauge's step" in record.notes[-1]


def test_an_instant_between_the_gauges_steps_is_counted_and_not_interpolated():
    valid = ["2000-01-02 01:00", "2000-01-02 01:30", "2000-01-02 02:00"]
    record = paired(written(one_run("2000-01-02 00:20", valid, [1, 2, 3])), HOURLY)
    assert record.flow_runs.issued[0] == pd.Timestamp("2000-01-02 00:00")
    assert list(record.flow_runs.values.ravel()) == [1, 3]
    assert "1 that fall between" in record.notes[-1]


def test_repeats_a_second_run_of_the_day_and_the_past_are_counted():
    first = one_run("2000-02-01 06:00", ["2000-01-31", "2000-02-01", "2000-02-02"], [3, 1, 2])
    later = one_run("2000-02-01 18:00", ["2000-02-02", "2000-02-03"], [3, 3])
    record = paired(written(pd.concat([later, first, first[1:]])))
    assert list(record.flow_runs.values.ravel()) == [1, 2]
    for count in ("2 that are repeats", "2 that come from a second run", "1 that are of no later"):
        assert count in record.notes[-1]


@pytest.mark.parametrize(("header", "settings"), [("flow_cfs", {}), ("flow", {"unit": "cfs"})])
def test_cubic_feet_become_the_gauges_unit(header, settings):
    table = system()
    feet = table.assign(flow=table.flow / 0.3048**3).rename(columns={"flow": header})
    runs = paired(written(feet), dataset=IN_M3S, **settings).flow_runs
    np.testing.assert_allclose(runs.values.ravel(), table.flow)


def test_a_likely_other_unit_is_refused_unless_both_files_state_theirs():
    table = system(noise=0)
    path = written(table.assign(flow=35 * table.flow))
    with pytest.raises(HydrocastError, match=r"usually 35 times the flow.*model\.unit"):
        paired(path, dataset=IN_M3S)
    runs = paired(path, dataset=IN_M3S, unit="m3/s").flow_runs
    np.testing.assert_allclose(runs.values.ravel(), 35 * table.flow)


def test_a_likely_other_clock_is_refused_unless_both_files_state_theirs():
    path, clock = written(hourly_system(8 * HOUR)), {"timezone": "America/Los_Angeles"}
    with pytest.raises(HydrocastError, match=r"8 hours earlier.*model\.timezone"):
        paired(path, HOURLY, clock)
    right = paired(path, HOURLY, clock, timezone="UTC").flow_runs
    assert right.issued[0] == HOURLY.index[0]
    assert list(right.values[0, :, 0]) == list(HOURLY.flow[1:7])
    assert paired(path, HOURLY, clock, timezone="UTC-8").flow_runs.issued[0] == HOURLY.index[8]


def test_a_system_that_only_repeats_the_last_flow_is_not_taken_for_a_shift():
    table = hourly_system()
    table["flow"] = HOURLY.flow[table.issue_time].to_numpy()
    assert len(paired(written(table), HOURLY).flow_runs.issued) == len(HOURLY) - 6


def test_a_date_that_ends_its_day_is_asked_about():
    table = system(noise=0.01)
    path = written(table.assign(valid_time=table.valid_time + DAY))
    with pytest.raises(HydrocastError, match=r"1 day earlier.*values=means_to"):
        paired(path)
    assert list(paired(path, values="means_to").flow_runs.values.ravel()) == list(table.flow)


def test_daily_means_need_the_gauge_averaged_alike():
    days = HOURLY.resample("D", closed="right").mean()[1:-1]  # each hour is stamped at its end
    table = system(days, noise=0)
    with pytest.raises(HydrocastError, match=r"add dataset\.average_to=1d"):
        paired(written(table), HOURLY)
    paths = "dataset.path=gauge.csv", "model.path=system.csv"
    result = run("model=external", *paths, "dataset.average_to=1d")
    assert list(result.medians()["mae"]) == pytest.approx([0, 0, 0], abs=1e-4)


def test_members_may_be_other_years_in_each_issue_but_must_be_as_many():
    table = system(members=3)
    sliding = table.assign(member=table.member + table.issue_time.dt.month)
    np.testing.assert_allclose(paired(written(sliding)).flow_runs.values.ravel(), table.flow)
    short = table[(table.member < 2) | (table.issue_time != "2000-03-05")]
    with pytest.raises(HydrocastError, match=r"2000-03-05 has 2 members.*model\.members=2"):
        paired(written(short))
    assert paired("system.csv", members=2).flow_runs.values.shape == (len(GAUGE) - 3, 3, 2)
