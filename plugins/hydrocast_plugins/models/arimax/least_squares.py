"""The study's equation, by conditional least squares.

For given MA terms, the errors are linear in every other coefficient once flow and regressors
have been through the inverse MA filter. So only the MA terms are searched.
"""

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from numpy.typing import NDArray
from scipy.optimize import minimize
from scipy.signal import lfilter

from hydrocast import Floats, HydrocastError
from hydrocast_plugins.models.arimax.algebra import TINY, inverse, polynomial_of
from hydrocast_plugins.models.arimax.estimate import History, Order, OrderFit, unbroken

EDGE = 0.999  # of the invertible region, in partial correlations


def fit(history: History, order: Order, longest_p: int = 0) -> OrderFit:
    """Fits with one `longest_p` use the same steps, so that their likelihoods compare."""
    p, d, q = order
    reach = max(p, longest_p)
    usable = unbroken(history.known, reach + d)[reach + d :]
    steps, unknowns = int(usable.sum()), 1 + p + q + len(history.inputs)
    if steps < 2 * unknowns:
        raise HydrocastError(
            f"{order} has {unknowns} coefficients, but only {steps} training steps have an "
            f"observed flow and the {reach + d} before it. Add data, lower model.order or "
            "model.lags, or fill short gaps with clean.max_gap."
        )
    past = sliding_window_view(np.diff(history.flow, d), reach + 1).T[::-1]
    constant = np.full(past.shape[1], float(d == 0))
    rows = np.vstack([past[0], constant, past[1 : p + 1], np.diff(history.inputs, d)[:, reach:]])
    problem = _Problem(rows, usable, q)
    partials = np.zeros(q)
    if q:
        bounds, options = [(-EDGE, EDGE)] * q, {"ftol": 1e-12, "gtol": 1e-6}
        partials = minimize(problem.cost, partials, jac=True, bounds=bounds, options=options).x
    ma = polynomial_of(partials)
    linear, errors, regressors = problem.solve(ma)
    variance = max(float(errors @ (errors * usable)) / steps, TINY)
    slopes = np.insert(regressors, [1 + p] * q, problem.slopes(ma, errors), axis=0)
    spread = np.sqrt(variance * np.diag(inverse(slopes @ slopes.T)).clip(min=0))
    log_likelihood = -steps / 2 * (np.log(2 * np.pi * variance) + 1)
    return OrderFit(order, np.insert(linear, 1 + p, ma[1:]), spread, log_likelihood, steps)


class _Problem:
    def __init__(self, rows: Floats, usable: NDArray[np.bool_], q: int) -> None:
        # The flow, then what explains it. A step that needs a missing flow adds no new error.
        self.rows = rows * usable
        self.usable, self.gaps, self.q = usable, np.flatnonzero(~usable), q

    def solve(self, ma: Floats) -> tuple[Floats, Floats, Floats]:
        """The best linear coefficients, their errors at every step, and the regressors used."""
        filtered = lfilter([1.0], ma, self.rows) if self.q else self.rows.copy()
        in_gaps = filtered[:, self.gaps]
        filtered[:, self.gaps] = 0
        products = filtered @ filtered.T
        linear = inverse(products[1:, 1:]) @ products[1:, 0]
        errors = np.r_[1, -linear] @ filtered
        errors[self.gaps] = np.r_[1, -linear] @ in_gaps
        return linear, errors, filtered[1:]

    def slopes(self, ma: Floats, errors: Floats) -> Floats:
        """How fast each usable error falls as each MA term rises."""
        twice = np.r_[np.zeros(self.q), lfilter([1.0], ma, errors)]
        return sliding_window_view(twice, len(errors))[-2::-1] * self.usable

    def cost(self, partials: Floats) -> tuple[float, Floats]:
        """The log of the sum of squares, and its gradient."""
        ma = polynomial_of(partials)
        _, errors, _ = self.solve(ma)
        squares = max(float(errors @ (errors * self.usable)), TINY)
        # The MA terms are linear in each partial correlation, so a unit step gives the derivative.
        chain = np.array([polynomial_of(partials + unit)[1:] - ma[1:] for unit in np.eye(self.q)])
        return np.log(squares), chain @ (self.slopes(ma, errors) @ errors) * (-2 / squares)
