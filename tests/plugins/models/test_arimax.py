"""ARIMAX against simulated series with known coefficients, and against statsmodels."""

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.signal import lfilter
from statsmodels.tsa.statespace.sarimax import SARIMAX
from statsmodels.tsa.stattools import acf, adfuller, pacf

import hydrocast
from hydrocast import HydrocastError, Record, Task, Training
from hydrocast.data.cleaning import fill_from_past
from support import refusal, river, run, save, without_flow_from

FREE = Task((), future_weather=True)
KNOWN = {"constant": 2, "ar1": 0.8, "ma1": 0.5, "ma2": -0.2, "precip": 0.3, "temp": -0.05}


def simulated(steps=6000, ar=(1, -0.8), ma=(1, 0.5, -0.2), form="equation", seed=0):
    frame = river(steps, seed)
    noise = lfilter(ma, 1, np.random.default_rng(seed + 1).normal(0, 0.3, steps))
    weather = 0.3 * frame["precip"] - 0.05 * frame["temp"]
    if form == "equation":
        return frame.assign(flow=lfilter([1], ar, 2 + weather + noise))
    return frame.assign(flow=weather + lfilter([1], ar, 2 + noise))


def fitted(frame, train=slice(None), **settings):
    model = hydrocast.plugin("model", "arimax", fit_to="one_step", **settings)
    record = fill_from_past(Record.from_frame("b", frame))
    return model, record, model.fit(record, Training(FREE, train, slice(0, 0), 0))


def coefficients(fit, column="value"):
    return fit.diagnostics["coefficients"].set_index("term")[column]


def chosen(fit):
    (order,) = fit.diagnostics["orders"].query("chosen")[["p", "d", "q"]].to_numpy().tolist()
    return order


@pytest.mark.parametrize("form", ["equation", "regression"])
def test_known_coefficients_are_recovered(form):
    *_, fit = fitted(simulated(3000, form=form)[100:], form=form)
    misses = (coefficients(fit) - pd.Series(KNOWN)).abs()
    assert (misses < 3.5 * coefficients(fit, "std_error")[misses.index]).all()
    assert misses.drop("constant").max() < 0.06 and misses["precip"] < 0.003


def test_the_fit_agrees_with_the_exact_likelihood_of_the_same_equation():
    frame = simulated(1500)
    *_, fit = fitted(frame)
    inputs = frame[["precip", "temp"]].assign(ar1=frame["flow"].shift())[1:]
    peer = SARIMAX(frame["flow"][1:], inputs, (0, 0, 2), trend="c").fit(disp=0, maxiter=300)
    terms = ["constant", "precip", "temp", "ar1", "ma1", "ma2"]
    errors = peer.bse[:-1].to_numpy()
    assert (np.abs(coefficients(fit)[terms] - peer.params[:-1].to_numpy()) < 0.2 * errors).all()
    np.testing.assert_allclose(coefficients(fit, "std_error")[terms], errors, rtol=0.15)


def test_stations_and_lags_get_their_own_coefficients():
    frame = simulated().rename(columns={"precip": "precip:a"})
    frame["precip:b"] = river(6000, seed=5)["precip"]
    frame["flow"] += lfilter([0, 0.1], [1, -0.8], frame["precip:b"])
    found = coefficients(fitted(frame, lags=1)[2])
    terms = ["precip:a", "precip:b", "precip:a[t-1]", "precip:b[t-1]"]
    np.testing.assert_allclose(found[terms], [0.3, 0, 0, 0.1], atol=0.005)


@pytest.mark.parametrize(("length", "count", "tolerance"), [(200, 8, 0.03), (1, 300, 0.05)])
def test_gaps_in_the_flow_leave_the_coefficients_alone(length, count, tolerance):
    frame = simulated()
    for first in np.random.default_rng(0).integers(1, 5800, count):
        frame.iloc[first : first + length, 0] = np.nan
    found = coefficients(fitted(frame)[2])
    np.testing.assert_allclose(found[["ar1", "precip"]], [0.8, 0.3], atol=0.005)
    np.testing.assert_allclose(found[["ma1", "ma2"]], [0.5, -0.2], atol=tolerance)


@pytest.mark.parametrize("search", ["aic", "bic", "stepwise"])
def test_a_search_finds_the_true_order(search):
    *_, fit = fitted(simulated(3000), order=search, max_order=[2, 1, 2])
    assert chosen(fit) == [1, 0, 2]
    assert f"The {search} search chose ARIMAX(1,0,2)." in fit.notes


@pytest.mark.parametrize("search", ["bic", "stepwise"])
def test_the_regression_is_searched_through_pmdarima_despite_a_gap(search):
    frame = simulated(500, ma=[1], form="regression")[50:].copy()
    frame.iloc[200:203, 0] = np.nan
    assert chosen(fitted(frame, form="regression", order=search, max_order=[1, 1, 0])[2]) == [
        1,
        0,
        0,
    ]


def test_a_random_walk_is_differenced():
    frame = river(1000).assign(flow=500 + np.random.default_rng(3).normal(size=1000).cumsum())
    *_, fit = fitted(frame, order="bic")
    assert chosen(fit) == [0, 1, 0]
    assert fit.diagnostics["stationarity"]["stationary"].tolist() == [False, True]


@pytest.mark.filterwarnings("ignore:adfuller currently returns")
@given(st.integers(0, 99), st.integers(60, 900))
def test_the_diagnostics_equal_those_of_statsmodels(seed, steps):
    frame = river(steps, seed)
    tables = fitted(frame, order=[1, 0, 0])[2].diagnostics
    found = tables["stationarity"].loc[0, ["statistic", "p_value", "lags"]].to_numpy(float)
    np.testing.assert_allclose(found, adfuller(frame["flow"])[:3], rtol=1e-6)
    table = tables["autocorrelation"][:25]
    np.testing.assert_allclose(table["acf"], acf(frame["flow"], nlags=25)[1:], atol=1e-9)
    np.testing.assert_allclose(table["pacf"], pacf(frame["flow"], 25, "ywm")[1:], atol=1e-8)


@pytest.mark.parametrize("order", [(2, 0, 1), (1, 1, 1), (0, 0, 0)])
def test_the_regression_forecasts_as_the_kalman_filter_does(order):
    frame = simulated(400, form="regression")[40:]
    model, record, fit = fitted(frame, slice(0, 300), form="regression", order=order)
    found, weather = coefficients(fit), frame[["precip", "temp"]]
    terms = ["constant", "precip", "temp", *found.index[1:-2]]
    peer = SARIMAX(frame["flow"][:320], weather[:320], order, trend="c")
    expected = peer.filter([*found[terms], 1]).forecast(40, exog=weather[320:]).to_numpy()
    ahead = model.forecast(fit.state, record, np.array([310, 319]), Task((1, 2, 7), True))
    np.testing.assert_allclose(ahead[1], expected[[0, 1, 6]], rtol=1e-5)
    free = model.simulate(fit.state, without_flow_from(record, 320), 320, FREE)
    np.testing.assert_allclose(free, expected, rtol=1e-5)


@given(st.integers(0, 2), st.integers(0, 2), st.booleans())
def test_the_equation_forecasts_as_a_plain_loop_does(p, q, future_weather):
    frame = simulated(300)
    model, record, fit = fitted(frame, slice(0, 250), order=[p, 0, q], lags=1, weather=["precip"])
    found, flow, rain = coefficients(fit), list(frame["flow"]), list(frame["precip"])
    errors = [0.0] * 300
    if not future_weather:
        usual = hydrocast.climatology(np.array(rain[:250]), record.times[:250])
        rain[281:] = usual[281:300]  # position 281 is day 281 of the year
    for t in range(2, 285):
        value = found["constant"] + found["precip"] * rain[t] + found["precip[t-1]"] * rain[t - 1]
        value += sum(found[f"ar{i}"] * flow[t - i] for i in range(1, p + 1))
        value += sum(found[f"ma{j}"] * errors[t - j] for j in range(1, q + 1))
        if t <= 280:
            errors[t] = flow[t] - value
        else:
            flow[t] = value
    task = Task((1, 2, 3, 4), future_weather)
    ahead = model.forecast(fit.state, record, np.array([270, 280]), task)
    np.testing.assert_allclose(ahead[1], flow[281:285], rtol=1e-4)
    if future_weather:
        free = model.simulate(fit.state, without_flow_from(record, 281), 281, FREE)
        np.testing.assert_allclose(free[:4], flow[281:285], rtol=1e-4)


@pytest.mark.parametrize("form", ["equation", "regression"])
@pytest.mark.parametrize("order", [[1, 1, 2], "stepwise"])
def test_a_constant_flow_is_forecast_as_that_constant(form, order):
    model, record, fit = fitted(river(200).assign(flow=5.0), form=form, order=order)
    assert (model.forecast(fit.state, record, np.array([100]), Task((1,), False)) == 5).all()
    assert (model.simulate(fit.state, record, 150, FREE) == 5).all()


@pytest.mark.parametrize("form", ["equation", "regression"])
def test_constant_and_repeated_regressors_are_left_out(form):
    frame = simulated(300).assign(precip=0.1, **{"temp:b": lambda f: 2 * f["temp"] + 1})
    model, record, fit = fitted(frame, form=form, order=[1, 0, 0])
    assert fit.notes == ("Left out, as constant or fixed by other inputs: precip, temp:b.",)
    assert np.isfinite(model.simulate(fit.state, record, 0, FREE)).all()


def test_forecasts_are_never_negative():
    model, record, fit = fitted(simulated(500))
    hot = Record.from_frame("b", record.data.assign(temp=500.0))
    assert model.simulate(fit.state, hot, 400, FREE).min() == 0
    assert model.forecast(fit.state, hot, np.arange(400, 450), Task((3,), True)).min() == 0


def test_an_unstable_fit_fails_and_a_search_avoids_it():
    frame = simulated(300, ar=(1, -1.02))
    with pytest.raises(HydrocastError, match=r"ARIMAX\(1,0,2\) is unstable.* grows 1.02 times"):
        fitted(frame)
    model, record, fit = fitted(frame, order="aic")
    assert np.isfinite(model.simulate(fit.state, record, 200, FREE)).all()


def test_too_few_usable_steps_name_the_remedy():
    frame = simulated(400)
    frame.iloc[3::2, 0] = np.nan
    with pytest.raises(HydrocastError, match=r"only 2 training steps.*clean\.max_gap"):
        fitted(frame)


@pytest.mark.parametrize(
    ("setting", "words"),
    [
        ("model.order=auto", "one of aic, bic, stepwise"),
        ("model.order=[1,0]", "model.order"),
        ("model.weather=[rain]", "Choose from: precip, temp"),
    ],
)
def test_bad_settings_are_refused(capsys, setting, words):
    arguments = ["model=arimax", "workers=1", "tracking.enabled=false", setting]
    assert words in refusal(capsys, "run", f"dataset.path={save(river(300))}", *arguments)


@pytest.mark.parametrize(
    "settings",
    [
        ["protocol.leads=1"],
        ["protocol.future_weather=true", "model.order=[2,1,1]", "model.lags=2"],
        ["model.weather=[]"],
        ["protocol=free_run", "model.lags=1"],
    ],
)
def test_a_gappy_record_runs_and_passes_the_audit(settings):
    frame = simulated(900)
    frame[np.random.default_rng(0).random(frame.shape) < 0.05] = np.nan
    frame.iloc[620:640, 0] = np.nan  # across the start of the test period
    result = run("model=arimax", f"dataset.path={save(frame)}", "metrics=[nse]", *settings)
    scores = result.scores.query("period == 'test' and band == 'all' and lead <= 1")
    assert scores["value"].item() > 0.5
