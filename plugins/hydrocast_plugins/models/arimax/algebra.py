"""The arithmetic that the fits share."""

import numpy as np

from hydrocast import Floats

TINY = 1e-300


def polynomial_of(partials: Floats) -> Floats:
    """The AR or MA polynomial of these partial correlations: stable if all lie within ±1."""
    polynomial = np.ones(1)
    for partial in partials:
        polynomial = np.append(polynomial, 0)
        polynomial = polynomial + partial * polynomial[::-1]
    return polynomial


def partials_of(polynomial: Floats) -> Floats:
    """The inverse of `polynomial_of`, for a stable `polynomial`."""
    partials = np.zeros(len(polynomial) - 1)
    for place in reversed(range(len(partials))):
        partials[place] = last = polynomial[-1]
        polynomial = (polynomial - last * polynomial[::-1])[:-1] / (1 - last**2)
    return partials


def inverse(products: Floats) -> Floats:
    """A pseudo-inverse that does not depend on the regressors' units."""
    size = np.sqrt(np.diag(products))
    scale = np.outer(*[np.where(size > 0, size, 1)] * 2)
    return np.linalg.pinv(products / scale, 1e-13, hermitian=True) / scale
