"""ARIMAX fitted to the error of its run, against known rivers and a general optimiser."""

import numpy as np
import pytest
from scipy.optimize import least_squares
from scipy.signal import lfilter

import hydrocast
from hydrocast import Record, Task, Training
from hydrocast.data.cleaning import fill_from_past
from support import river

FREE = Task((), future_weather=True)
TRAIN, VALIDATION = slice(0, 1500), slice(1500, 2000)


def noisy_gauge(constant=1.0, noise=3.0):
    """A linear store read with noise, which makes a one-step fit forget too quickly."""
    frame = river(2000)
    flow = lfilter([1], [1, -0.9], constant + 0.5 * frame["precip"])
    return frame.assign(flow=flow + np.random.default_rng(1).normal(0, noise, 2000))


def fitted(frame, task=FREE, train=TRAIN, validation=VALIDATION, **settings):
    model = hydrocast.plugin("model", "arimax", weather=["precip"], **settings)
    record = fill_from_past(Record.from_frame("b", frame))
    return model.fit(record, Training(task, train, validation, 0))


def values(fit, table="coefficients"):
    return fit.diagnostics[table].set_index("term")["value"]


def test_a_free_run_recovers_the_store_that_one_step_misses():
    fit = fitted(noisy_gauge(), order=[1, 0, 0])
    np.testing.assert_allclose(values(fit), [1, 0.9, 0.5], rtol=0.06)
    assert values(fit, "one_step_coefficients")["ar1"] < 0.75
    assert "only the test scores are independent" in fit.notes[0]


def test_a_free_run_has_the_least_error_once_it_is_cut_off_at_zero():
    frame = noisy_gauge(constant=-1.0, noise=0)
    frame["flow"] = frame["flow"].clip(lower=0)
    assert (frame["flow"] == 0).mean() > 0.2
    np.testing.assert_allclose(values(fitted(frame)), [-1, 0.9, 0.5], rtol=0.01)


def test_the_periods_may_come_in_any_order_and_nothing_between_them_counts():
    frame = noisy_gauge()
    frame.iloc[[0, 1, 1200], 0] = np.nan
    early, late = slice(0, 500), slice(900, 2000)
    expected = values(fitted(frame, FREE, early, late))
    frame.iloc[500:900, 0] *= 100
    np.testing.assert_allclose(values(fitted(frame, FREE, late, early)), expected, rtol=1e-3)


@pytest.mark.parametrize("d", [0, 1])
def test_the_leads_have_the_least_error_that_a_general_optimiser_finds(d):
    frame = noisy_gauge()
    flow, rain, issues = frame["flow"].to_numpy(), frame["precip"].to_numpy(), np.arange(2, 1494)

    def errors(terms):
        constant, ar, weight = terms
        now, before = flow[issues], flow[issues - 1]
        for lead in range(1, 7):
            drive = weight * (rain[issues + lead] - d * rain[issues + lead - 1])
            now, before = d * now + (1 - d) * constant + ar * (now - d * before) + drive, now
            if lead in (2, 6):
                yield now - flow[issues + lead]

    fit = fitted(frame, Task((2, 6), True), order=[1, d, 0])
    start = values(fit, "one_step_coefficients").to_numpy()
    sizes = np.linalg.norm(list(errors(start)), axis=1, keepdims=True)
    best = least_squares(lambda terms: (list(errors(terms)) / sizes).ravel(), start).x
    np.testing.assert_allclose(values(fit)[1:], best[1:], rtol=0.01)


def test_the_one_step_fit_stays_where_validation_shows_no_gain():
    frame, task = noisy_gauge(), Task((2, 6), True)
    constant, ar, weight = values(fitted(frame, task, order=[1, 0, 0], fit_to="one_step"))
    frame.iloc[1500:, 0] = lfilter([1], [1, -ar], constant + weight * frame["precip"])[1500:]
    for validation in (VALIDATION, slice(0, 0)):
        fit = fitted(frame, task, TRAIN, validation, order=[1, 0, 0])
        assert values(fit).tolist() == [constant, ar, weight]
        assert "no gain" in fit.notes[0]


@pytest.mark.parametrize(
    ("task", "settings"),
    [
        (FREE, {"order": [1, 1, 0]}),
        (FREE, {"order": [1, 0, 0], "form": "regression"}),
        (Task((1,), True), {}),
    ],
)
def test_some_fits_are_always_of_one_step(task, settings):
    periods = slice(0, 200), slice(200, 300)
    default = fitted(noisy_gauge(), task, *periods, **settings)
    one_step = fitted(noisy_gauge(), task, *periods, **settings, fit_to="one_step")
    assert values(default).equals(values(one_step))


@pytest.mark.parametrize("task", [FREE, Task((1, 3), False)])
@pytest.mark.parametrize("order", [[0, 0, 0], [3, 0, 1]])
@pytest.mark.parametrize("flow", [0.0, 5.0, "varied"])
def test_any_order_and_a_constant_flow_give_finite_coefficients(task, order, flow):
    frame = noisy_gauge() if flow == "varied" else noisy_gauge().assign(flow=flow)
    assert np.isfinite(values(fitted(frame, task, order=order))).all()
