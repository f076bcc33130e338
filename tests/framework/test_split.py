import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from hydrocast import HydrocastError, Record
from hydrocast.base.settings import build
from hydrocast.data.split import Split
from support import river


def edges(frame, **settings):
    (fold,) = build(Split, settings, "split").folds_of(Record.from_frame("a", frame)).values()
    return [(period.start, period.stop) for period in fold.periods.values()]


@pytest.mark.parametrize(
    ("settings", "expected"),
    [
        ({}, [(0, 550), (550, 700), (700, 1000)]),
        ({"test": 0.16}, [(0, 660), (660, 840), (840, 1000)]),  # the rest is shared 55 : 15
        ({"train": 0.6, "validation": 0.2}, [(0, 600), (600, 800), (800, 1000)]),
        ({"test": 1}, [(0, 0), (0, 0), (0, 1000)]),
        # 2000 has 366 days and 2001 has 365; 731 × 55/70 = 574.
        ({"test": [2002, 2002]}, [(0, 574), (574, 731), (731, 1000)]),
        ({"train": ["2000", "2001-12"]}, [(0, 574), (574, 731), (731, 1000)]),
        ({"validation": ["2001-01-01", "2001-12-31"]}, [(0, 366), (366, 731), (731, 1000)]),
    ],
)
def test_periods(settings, expected):
    assert edges(river(1000), **settings) == expected


def test_an_end_date_counts_whole_in_hourly_data():
    assert edges(river(240, step="h"), test=["2000-01-08", "2000-01-09"])[2] == (168, 216)


def test_fractions_are_of_the_span_that_has_flow():
    frame = river(1200)
    frame.iloc[np.r_[:100, 1100:1200], 0] = np.nan
    assert edges(frame) == [(100, 650), (650, 800), (800, 1100)]


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"train": [2000, 2001], "test": ["2001-12-31", "2002"]}, "overlap"),
        ({"train": [2001, 2003], "test": [2000, 2001]}, "overlap"),
        ({"by": "basin"}, "needs folds"),
        ({"train": 0.8, "test": 0.3}, "add up to 1.1"),
        ({"train": 0.5, "test": [2002, 2003]}, "mixes dates and fractions"),
        ({"test": ["01/02/2002", "01/02/2003"]}, "split.test cannot be"),
        ({"test": [2003, 2002]}, "split.test cannot be"),
    ],
)
def test_bad_periods_are_refused(settings, message):
    with pytest.raises(HydrocastError, match=message):
        build(Split, settings, "split")


@given(st.integers(2, 400), st.floats(0, 1))
def test_fractions_cover_every_step_once(steps, test):
    parts = edges(river(steps), test=test)
    assert [step for part in parts for step in range(*part)] == list(range(steps))
    assert parts[2][1] - parts[2][0] == pytest.approx(test * steps, abs=1)
