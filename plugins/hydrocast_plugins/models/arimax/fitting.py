"""From a training period to an equation and its diagnostics."""

from functools import partial
from itertools import product

import numpy as np
import pandas as pd
from scipy.signal import convolve

from hydrocast import (
    Fit,
    Floats,
    HydrocastError,
    Record,
    Training,
    climatology,
    unknown,
    variable_of,
)
from hydrocast_plugins.models.arimax import diagnostics, least_squares, orders
from hydrocast_plugins.models.arimax.equation import Equation
from hydrocast_plugins.models.arimax.estimate import History, Order, OrderFit, shifted
from hydrocast_plugins.models.arimax.refit import refit
from hydrocast_plugins.models.arimax.settings import ArimaxSettings

USUAL_WEATHER = ("precip", "temp")

Fits = tuple[OrderFit, list[OrderFit]]  # the one to use, and those that it was compared with


def fit(model: ArimaxSettings, record: Record, training: Training) -> Fit:
    columns, period = _columns(model, record), training.train
    weather = record.data[columns].to_numpy().T
    inputs = np.vstack([shifted(weather, lag) for lag in range(model.lags + 1)])
    names = np.array(
        [f"{c}[t-{lag}]" if lag else c for lag, c in product(range(model.lags + 1), columns)], str
    )
    kept, observed = _independent(inputs[:, period]), record.observed
    history = History.of(observed, inputs[kept], period)
    tests = diagnostics.stationarity(history, model.max_order[1])
    estimate, tried = _estimate(model, history, int(tests["d"].iloc[-1]))

    usual = [climatology(values[period], record.times[period]) for values in weather]

    def equation_of(found: OrderFit) -> Equation:
        weights = np.zeros(len(inputs))
        weights[kept] = found.weights
        by_lag = weights.reshape(model.lags + 1, len(columns))
        ar, spread = _polynomials(model, found)
        return Equation(
            ar=ar,
            ma=found.ma,
            constant=np.array(found.values[0]),
            weights=convolve(by_lag, spread[:, None], method="direct") if columns else by_lag,
            columns=np.array(columns, str),
            usual_weather=np.reshape(usual, (len(columns), 366)).T,
            mean_flow=np.array(np.nanmean(observed[period])),
        )

    used = estimate
    notes: list[str] = []
    if model.fit_to == "run" and model.form == "equation" and np.ptp(history.flow) > 0:
        used, notes = refit(estimate, inputs[kept], equation_of, record, training)
    tables = {
        "stationarity": tests,
        "autocorrelation": diagnostics.autocorrelation(history, estimate.order.d),
        "orders": orders.table(tried, estimate.order),
        "coefficients": _coefficients(used, names[kept].tolist()),
    }
    if used is not estimate:
        tables["one_step_coefficients"] = _coefficients(estimate, names[kept].tolist())
    if isinstance(model.order, str):
        notes.append(f"The {model.order} search chose {estimate.order}.")
    if not kept.all():
        notes.append(f"Left out, as constant or fixed by other inputs: {', '.join(names[~kept])}.")
    if not columns:
        notes.append("No weather is used, so this is a plain ARIMA model of the flow.")
    return Fit(vars(equation_of(used)), tables, tuple(notes))


def _columns(model: ArimaxSettings, record: Record) -> list[str]:
    columns = list(map(str, record.inputs))
    for name in model.weather or ():
        if name not in (known := {*columns, *map(variable_of, columns)}):
            raise unknown("model.weather variable", name, known)
    wanted = USUAL_WEATHER if model.weather is None else model.weather
    return [column for column in columns if column in wanted or variable_of(column) in wanted]


def _independent(inputs: Floats) -> np.ndarray:
    """Which regressors add something to a constant and to those before them."""
    centred = inputs - inputs[:, :1]  # makes a constant exactly zero
    centred -= centred.mean(axis=1, keepdims=True)
    left = centred @ centred.T
    floors = 1e-10 * np.diag(left)
    kept = np.zeros(len(inputs), bool)
    for row, floor in enumerate(floors):
        if left[row, row] > floor:
            kept[row] = True
            left = left - np.outer(left[row], left[row]) / left[row, row]
    return kept


def _estimate(model: ArimaxSettings, history: History, tested_d: int) -> Fits:
    if np.ptp(history.flow) == 0:
        values = np.r_[history.flow[0], np.zeros(len(history.inputs))]
        return OrderFit(Order(0, 0, 0), values, 0 * values, np.nan, len(history.flow)), []
    most = Order(model.max_order[0], tested_d, model.max_order[2])
    fitting = _equation if model.form == "equation" else _regression
    estimate, tried = fitting(model, history, most)
    if not orders.is_stable(estimate):
        growth = f"a disturbance grows {estimate.growth:.4g} times a step"
        raise HydrocastError(
            f"The fit of {estimate.order} is unstable: "
            f"{growth if np.isfinite(estimate.log_likelihood) else 'its likelihood is not finite'}"
            ". Raise d in model.order, or let model.order=aic choose."
        )
    return estimate, tried


def _equation(model: ArimaxSettings, history: History, most: Order) -> Fits:
    if isinstance(model.order, str):
        search = orders.stepwise if model.order == "stepwise" else orders.every
        tried = search(partial(least_squares.fit, history, longest_p=most.p), most)
        return orders.best(tried, "bic" if model.order == "bic" else "aic"), tried
    order = Order(*model.order)
    estimate = least_squares.fit(history, order)
    compare = partial(least_squares.fit, history, longest_p=order.p + 1)
    return estimate, orders.around(compare, order)


def _regression(model: ArimaxSettings, history: History, most: Order) -> Fits:
    from hydrocast_plugins.models.arimax import regression  # pmdarima takes seconds to load

    if model.order == "stepwise":
        tried = regression.stepwise(history, most)
        return regression.fit(history, orders.best(tried, "aic").order), tried
    if isinstance(model.order, str):
        tried = orders.every(partial(regression.fit, history), most)
        return orders.best(tried, model.order), tried
    estimate = regression.fit(history, Order(*model.order))
    return estimate, [estimate]


def _polynomials(model: ArimaxSettings, estimate: OrderFit) -> tuple[Floats, Floats]:
    """Those in B that multiply the flow and the weather, differences included."""
    differences = np.atleast_1d(np.poly(np.ones(estimate.order.d)))
    ar = np.convolve(estimate.ar, differences)
    return ar, differences if model.form == "equation" else ar


def _coefficients(estimate: OrderFit, regressors: list[str]) -> pd.DataFrame:
    p, _, q = estimate.order
    terms = [f"ar{i + 1}" for i in range(p)] + [f"ma{j + 1}" for j in range(q)]
    names = ["constant", *terms, *regressors]
    return pd.DataFrame({"term": names, "value": estimate.values, "std_error": estimate.errors})
