"""The tests and plots from which an order is read."""

import numpy as np
import pandas as pd
from numpy.lib.stride_tricks import sliding_window_view
from scipy.linalg import solve_toeplitz, solve_triangular
from statsmodels.tsa.adfvalues import mackinnonp

from hydrocast import Floats
from hydrocast_plugins.models.arimax.estimate import History

SIGNIFICANCE = 0.05
LAGS = 48
CHUNK = 4096  # steps at a time, which bounds the memory of the lagged copies


def stationarity(history: History, most_d: int) -> pd.DataFrame:
    """The augmented Dickey–Fuller test of the flow, differenced until it passes."""
    rows = []
    for d in range(most_d + 1):
        statistic, lags = dickey_fuller(np.diff(history.flow, d), history.known[d:])
        p_value = np.nan if np.isnan(statistic) else mackinnonp(statistic, "c")
        rows.append((d, statistic, p_value, lags, not p_value >= SIGNIFICANCE))
        if rows[-1][-1]:
            break
    return pd.DataFrame(rows, columns=["d", "statistic", "p_value", "lags", "stationary"])


def dickey_fuller(values: Floats, known: np.ndarray) -> tuple[float, int]:
    """The statistic, with a constant, and the number of lags that the AIC chose for it.

    It is NaN for a series with no noise, such as a constant.
    """
    most = min(int(np.ceil(12 * (len(values) / 100) ** 0.25)), int(known.sum()) // 2 - 3)
    try:
        factor, steps = _regressions(values, known, most)
        squares = np.cumsum(factor[-1, ::-1] ** 2)[::-1][2:]  # left by 0, 1, 2... lags
        lags = int(np.argmin(steps * np.log(squares) + 2 * np.arange(most + 1)))
        factor, steps = _regressions(values, known, lags)
    except np.linalg.LinAlgError:
        return np.nan, 0
    level = solve_triangular(factor[:-1, :-1], np.eye(lags + 2)[1], lower=True)
    error = factor[-1, -1] / np.sqrt(steps - lags - 2) * np.linalg.norm(level)
    return float(level @ factor[-1, :-1] / error), lags


def _regressions(values: Floats, known: np.ndarray, lags: int) -> tuple[np.ndarray, int]:
    """The Cholesky factor of the products of 1, the level, the past changes and the change.

    Its last row holds the regression of the change on every leading set of the others.
    """
    changes = sliding_window_view(np.diff(values), lags + 1)
    levels = values[lags:-1] - values.mean()
    steps = np.flatnonzero(known[lags + 1 :])
    products = np.zeros((lags + 3, lags + 3))
    for first in range(0, len(steps), CHUNK):
        part = steps[first : first + CHUNK]
        window = changes[part]
        rows = np.column_stack([np.ones(len(part)), levels[part], window[:, -2::-1], window[:, -1]])
        products += rows.T @ rows
    return np.linalg.cholesky(products), len(steps)


def autocorrelation(history: History, d: int) -> pd.DataFrame:
    """The ACF and PACF of the differenced flow, and the 95% bound for white noise."""
    values, known = np.diff(history.flow, d), history.known[d:]
    lags = np.arange(1, min(LAGS, int(known.sum()) // 2) + 1)
    centred = np.where(known, values - values[known].mean(), 0)
    acf, pacf = np.full((2, len(lags)), np.nan)
    if squares := centred @ centred:
        acf = np.array([centred[lag:] @ centred[:-lag] for lag in lags]) / squares
        pacf = np.array([solve_toeplitz(np.r_[1, acf[: k - 1]], acf[:k])[-1] for k in lags])
    return pd.DataFrame({"lag": lags, "acf": acf, "pacf": pacf, "bound": 1.96 / known.sum() ** 0.5})
