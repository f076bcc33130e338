import math

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from hydrocast.interfaces.registry import installed
from samples import sample, scored, value
from support import river, run, save

METRICS = sorted(n for n, e in installed().entries["metric"].items() if e.package == "hydrocast")
FOR_ANY_MODEL = [
    name for name in METRICS if installed().build("metric", name).applies(sample([1], [1]))
]


def test_percent_bias_is_positive_for_too_much_water():
    assert value("pbias", sample([1, 2, 3], [2, 3, 4])) == pytest.approx(50)


def test_mape_leaves_dry_steps_out_and_counts_the_rest():
    assert scored("mape", sample([0, 2, 4], [1, 3, 3])) == ((1 / 2 + 1 / 4) / 2, 2)


def test_dry_days_stay_in_under_a_log():
    # The offset is a hundredth of the observed mean of 100, whatever the model says.
    observed, predicted = np.log([1, 101, 201]), np.log([11, 1, 201])
    expected = 1 - np.mean((predicted - observed) ** 2) / np.var(observed)
    result = scored("log_nse", sample([0, 100, 200], [10, -5, 200]))
    assert result == (pytest.approx(expected), 3)


@pytest.mark.parametrize("name", ["fdc_mid_bias", "fdc_low_bias"])
def test_the_curve_of_a_river_that_dries_has_finite_biases(name):
    flow = np.arange(-20.0, 80).clip(min=0)
    assert math.isfinite(value(name, sample(flow, (flow - 5).clip(min=0))))


@pytest.mark.parametrize("name", ["nse", "kge", "r", "alpha", "log_nse", "kge_prime", "kge_np"])
def test_constant_observations_give_nan_with_their_n(name):
    result, n = scored(name, sample([0.1] * 7, range(7)))
    assert math.isnan(result)
    assert n == 7


@pytest.mark.parametrize("name", ["beta", "pbias", "kge", "kge_prime", "kge_np"])
def test_observations_with_a_mean_of_zero_give_nan(name):
    assert math.isnan(value(name, sample([-1, 0, 1], [1, 2, 4])))


@pytest.mark.parametrize("name", FOR_ANY_MODEL)
def test_no_valid_pair_gives_nan_and_no_n(name):
    result, n = scored(name, sample([np.nan] * 3, [1, 2, 3]))
    assert math.isnan(result)
    assert n == 0


flows = st.lists(st.tuples(*[st.sampled_from([0, 0.1, 1, 5e4])] * 2), min_size=1, max_size=9)


@pytest.mark.filterwarnings("error")
@given(flows, st.sampled_from(FOR_ANY_MODEL))
def test_no_short_sample_gives_a_crash_a_warning_or_an_infinity(pairs, name):
    result, n = scored(name, sample(*zip(*pairs, strict=True)))
    assert not math.isinf(result)
    assert 0 <= n <= len(pairs)


def test_warnings_over_a_threshold():
    # Above 5: two hits, one miss and three false alarms. A flow of exactly 5 is no event.
    warnings = sample([9, 8, 7, 1, 2, 5, 1], [6, 6, 5, 9, 9, 9, 1])
    assert scored("hit_rate", warnings, threshold=5) == (2 / 3, 3)
    assert scored("false_alarm_ratio", warnings, threshold=5) == (3 / 5, 5)
    assert scored("csi", warnings, threshold=5) == (2 / 6, 6)


def test_the_threshold_is_by_default_passed_by_a_tenth_of_the_observations():
    assert scored("hit_rate", sample(range(100), np.arange(100) - 4)) == (0.6, 10)


def two_floods(step="D"):
    observed, predicted = np.ones((2, 2000))
    observed[[100, 1500]] = 10, 20
    predicted[[101, 1497]] = 8, 30
    return sample(observed, predicted, step=step)


@pytest.mark.parametrize(("step", "hours"), [("D", 24), ("h", 1)])
def test_peak_size_and_time(step, hours):
    assert scored("peak_size_error", two_floods(step)) == (pytest.approx((20 + 50) / 2), 2)
    assert scored("peak_time_error", two_floods(step)) == (hours * (1 + 3) / 2, 2)


def test_a_gap_keeps_its_length_in_time():
    # Without the days in between, the floods are 10 steps apart, and the second 2 steps early.
    gappy = two_floods().take(np.r_[:105, 1494:1498, 1499:2000])
    assert scored("peak_time_error", gappy) == (24 * (1 + 3) / 2, 2)


def test_a_peak_beside_a_gap_is_left_out():
    assert scored("peak_time_error", two_floods().take(np.r_[:1501, 1502:2000])) == (24, 1)


def test_a_flat_topped_peak_can_be_forecast_on_time():
    flow = [1, 1, 9, 9, 9, 1, 1]
    assert scored("peak_time_error", sample(flow, flow)) == (0, 1)


def test_every_listed_metric_can_be_requested_and_takes_its_settings():
    path = save(river())
    result = run(
        "model=persistence", "metric.csi.threshold=1e6", dataset={"path": path}, metrics=METRICS
    )
    assert set(result.scores["metric"]) == set(FOR_ANY_MODEL)
    is_empty = result.medians().isna().any()  # no flow passes the threshold that they share
    of_warnings = {"csi", "hit_rate", "false_alarm_ratio", "brier_skill", "roc_area"}
    assert set(is_empty.index[is_empty]) == of_warnings
