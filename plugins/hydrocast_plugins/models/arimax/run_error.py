"""Refit the equation to its error many steps ahead, or in a free run.

Both errors are filtered one-step errors, and so are linear in the constant and the weather's
coefficients. Only the AR and MA terms are searched.
"""

from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import partial

import numpy as np
from numpy.typing import NDArray
from scipy.optimize import minimize
from scipy.signal import lfilter

from hydrocast import Floats
from hydrocast_plugins.models.arimax.algebra import TINY, inverse, partials_of, polynomial_of
from hydrocast_plugins.models.arimax.estimate import History, OrderFit, shifted, unbroken

EDGE = 0.9999  # of the stable region, in partial correlations
MOST_LEADS = 8  # neighbouring leads say much the same
MOST_ROUNDS = 10
LEAST_GAIN = 1e-4  # of the squared error, for another round

# From the AR and MA polynomials to the products of the errors' parts: the flow's, then the
# constant's and each regressor's.
Products = Callable[[Floats, Floats], Floats]


def fit_free_run(history: History, start: OrderFit) -> OrderFit:
    """Least squares on one run through the period. It meets no errors, so has no MA terms."""
    p = start.order.p
    first = int(history.known.argmax()) + p
    flow, known = history.flow[first - p :], history.known[first:]
    drivers = np.vstack([np.ones(len(known)), history.inputs[:, first:]])
    observed = flow[p:][known]

    def parts(ar: Floats) -> Floats:
        return lfilter([1.0], ar, np.vstack([np.convolve(flow, ar, "valid"), drivers]))[:, known]

    def products(kept: NDArray[np.bool_], ar: Floats, ma: Floats) -> Floats:
        found = parts(ar)[:, kept]
        return found @ found.T

    # A run is cut off at zero, so a step below it has an error that no coefficient moves.
    best, least, kept = start, np.inf, np.ones(len(observed), bool)
    for _ in range(MOST_ROUNDS):
        found = _search(partial(products, kept), best, q=0)
        simulated = observed - _signs(found) @ parts(found.ar)
        if (squares := np.sum((simulated.clip(min=0) - observed) ** 2)) >= least:
            break
        best, least, kept = found, squares * (1 - LEAST_GAIN), simulated > 0
    return best


def fit_leads(history: History, start: OrderFit, leads: Sequence[int]) -> OrderFit:
    """Least squares at the `leads`, each relative to the error that `start` has there.

    The weather ahead is the observed. Fitted to the usual weather, rain would lower the flow.
    """
    p, d, q = start.order
    chosen = np.asarray(leads)[np.linspace(0, len(leads) - 1, MOST_LEADS).round().astype(int)]
    usable = unbroken(history.known, p + d)
    steps = {lead: history.known & shifted(usable, lead) for lead in np.unique(chosen)}
    constant = np.full(len(usable), float(d == 0))
    drivers = np.vstack([constant, np.diff(history.inputs, d, prepend=history.inputs[:, :d])])

    def by_lead(ar: Floats, ma: Floats) -> Floats:
        ar = np.convolve(ar, np.poly(np.ones(d)))
        rows = np.vstack([lfilter(ar, [1.0], history.flow), drivers])
        rows[:, : p + d] = 0
        one_step = lfilter([1.0], ma, rows)
        response = lfilter(ma, ar, np.eye(1, leads[-1])[0])
        found = []
        for lead, kept in steps.items():
            parts = lfilter(response[:lead], [1.0], one_step)[:, kept]
            found.append(parts @ parts.T)
        return np.array(found)

    squares = by_lead(start.ar, start.ma) @ _signs(start) @ _signs(start)
    weights = 1 / np.where(squares > 0, squares, 1)
    return _search(lambda ar, ma: np.tensordot(weights, by_lead(ar, ma), 1), start, q)


def _signs(estimate: OrderFit) -> Floats:
    """The factors that sum the errors' parts to the errors."""
    return np.r_[1, -estimate.values[0], -estimate.weights]


def _search(products: Products, start: OrderFit, q: int) -> OrderFit:
    """The best coefficients with `q` of the MA terms, from those of `start`."""
    p = start.order.p

    def solve(point: Floats) -> tuple[float, Floats]:
        ar, ma = map(polynomial_of, np.split(np.tanh(point), [p]))
        found = products(ar, ma)
        linear = inverse(found[1:, 1:]) @ found[1:, 0]
        signs = np.r_[1, -linear]
        return np.log(max(signs @ found @ signs, TINY)), np.insert(linear, 1, [*-ar[1:], *ma[1:]])

    # On this scale, a step changes a long recession by the same factor as a short one.
    partials = np.r_[partials_of(start.ar), partials_of(start.ma)[:q]]
    point, edge = np.arctanh(partials.clip(-EDGE, EDGE)), np.arctanh(EDGE)
    if len(point):
        bounds = [(-edge, edge)] * len(point)
        point = minimize(lambda x: solve(x)[0], point, bounds=bounds, options={"eps": 1e-6}).x
    values = solve(point)[1]
    unknown = np.full(len(values), np.nan)  # the usual ones hold only for independent errors
    return replace(start, order=start.order._replace(q=q), values=values, errors=unknown)
