"""How the inner loops are compiled: on first use, and then kept on disk."""

from collections.abc import Callable
from typing import Any

import numba

# Keeps a draining store out of the subnormal numbers, on which processors are very slow.
TRICKLE = 1e-30


def compiled(function: Callable[..., Any]) -> Callable[..., Any]:
    return numba.njit(cache=True, error_model="numpy", no_cfunc_wrapper=True)(function)
