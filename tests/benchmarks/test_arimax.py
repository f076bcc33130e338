"""The study's equation at the study's size, against pmdarima fitting the same equation."""

import time

import numpy as np
import pandas as pd
import pmdarima
import pytest
from scipy.signal import lfilter

import hydrocast
from benchmarks.timing import call_seconds
from hydrocast_plugins.models.arimax import least_squares
from hydrocast_plugins.models.arimax.estimate import History, Order

STEPS, STATIONS = 77_000, 6
AR, MA = 0.97, (0.6, 0.3)


@pytest.fixture(scope="module")
def river():
    """Hourly rain and temperature at six stations that share their weather, and the flow."""
    rng = np.random.default_rng(0)
    shape = (STATIONS, STEPS)
    storms = lfilter([1], [1, -0.8], rng.exponential(2, STEPS) * (rng.random(STEPS) < 0.02))
    seasons = 10 - 9 * np.cos(2 * np.pi * np.arange(STEPS) / 8766)
    weather = np.vstack([storms * rng.gamma(4, 0.25, shape), seasons + rng.normal(0, 1.5, shape)])
    weights = np.r_[np.linspace(0.02, 0.07, STATIONS), np.full(STATIONS, -0.0005)]
    noise = lfilter([1, *MA], 1, rng.normal(0, 0.1, STEPS))
    return lfilter([1], [1, -AR], 0.2 + weights @ weather + noise), weather, weights


def test_the_fit_is_as_likely_as_pmdarimas_and_100_times_as_fast(river, note):
    flow, weather, weights = river
    history = History(flow, np.ones(STEPS, bool), weather)
    ours = least_squares.fit(history, Order(1, 0, 2))
    seconds = call_seconds(lambda: least_squares.fit(history, Order(1, 0, 2)), 3)

    columns = [f"{name}:{station}" for name in ("precip", "temp") for station in range(STATIONS)]
    frame = pd.DataFrame(weather.T, pd.date_range("2010", periods=STEPS, freq="h"), columns)
    record = hydrocast.Record.from_frame("river", frame.assign(flow=flow))
    training = hydrocast.Training(hydrocast.Task((), True), slice(0, STEPS), slice(0, 0), 0)
    model = hydrocast.plugin("model", "arimax", fit_to="one_step")
    whole = call_seconds(lambda: model.fit(record, training), 2)

    # With the last flow as one more regressor, pmdarima's model is the study's equation.
    inputs = np.vstack([flow[:-1], weather[:, 1:]]).T
    started = time.perf_counter()
    peer = pmdarima.ARIMA((0, 0, 2), suppress_warnings=True).fit(flow[1:], X=inputs).arima_res_
    peer_seconds = time.perf_counter() - started

    # Both are judged by the peer's exact likelihood, whose constant stands outside the MA terms.
    constant, ar, *ma = ours.values[:4]
    variance = np.exp(-2 * ours.log_likelihood / ours.steps - 1) / (2 * np.pi)
    likelihood = peer.model.loglike(np.r_[constant, ar, ours.weights, ma, variance])
    note(
        f"ARIMAX(1,0,2) fit, {STEPS:,} steps, 12 regressors",
        f"hydrocast {seconds:.2f} s, pmdarima {peer_seconds:.0f} s: {peer_seconds / seconds:.0f}×; "
        f"with the ADF test, ACF and five orders compared, {whole:.2f} s",
        "at least 100×",
    )
    note("its log-likelihood", f"{likelihood:.2f}, pmdarima {peer.llf:.2f}", "at least pmdarima's")
    assert (np.abs(ours.values[1:] - np.r_[AR, MA, weights]) < 4 * ours.errors[1:]).all()
    assert likelihood >= peer.llf
    assert peer_seconds >= 100 * seconds
