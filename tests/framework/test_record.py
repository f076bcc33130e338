import numpy as np
import pandas as pd
import pytest

from hydrocast import HydrocastError, Record
from support import river


def test_absent_rows_become_gaps_and_rows_are_sorted():
    frame = river(10)
    record = Record.from_frame("a", frame.drop(frame.index[3]).iloc[::-1])
    assert record.step == pd.Timedelta(days=1)
    assert np.array_equal(record.flow, frame.flow.mask(np.arange(10) == 3), equal_nan=True)


def test_the_order_of_the_columns_does_not_matter():
    frame = pd.DataFrame(
        1.0, pd.date_range("2000", periods=2), ["wind", "temp", "precip:b", "flow"]
    )
    for own in (frame, frame.iloc[:, ::-1]):
        assert list(Record.from_frame("a", own).data) == ["flow", "precip:b", "temp", "wind"]


def test_a_variable_is_the_mean_of_its_stations():
    frame = river(3)[["flow"]].assign(**{"precip:a": [1, 2, 3], "precip:b": [3, np.nan, 5]})
    record = Record.from_frame("a", frame)
    assert list(record.variable("precip")) == [2, 2, 4]
    assert record.variable("temp") is None


@pytest.mark.parametrize(
    ("times", "message"),
    [
        (["2000-01-01", "2000-01-02", "2000-01-03", "2000-01-04 06:00"], "falls between steps"),
        (["2000-01-01", "2000-01-02", "2000-01-02"], "distinct times"),
        (["2000-01-01 00:00", "2000-01-01 00:01", "2000-01-01 00:02", "2200-01-01"], "the limit"),
    ],
)
def test_a_clock_that_cannot_be_regular_is_refused(times, message):
    frame = pd.DataFrame({"flow": 1.0}, pd.to_datetime(times, format="ISO8601"))
    with pytest.raises(HydrocastError, match=message):
        Record.from_frame("a", frame)


def test_the_digest_follows_values_and_area():
    frame = river(10)
    digests = [
        Record.from_frame("a", frame).digest(),
        Record.from_frame("a", frame.assign(temp=frame.temp + 1e-9)).digest(),
        Record.from_frame("a", frame, area_km2=5).digest(),
    ]
    assert len(set(digests)) == 3
    assert Record.from_frame("a", frame.copy()).digest() == digests[0]
