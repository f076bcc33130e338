"""Arrange a record for a network. Windows are gathered by position, never stored."""

from collections.abc import Sequence

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from hydrocast import Floats, Positions


def ahead(rows: Floats, steps: int) -> Floats:
    """For each row, the next `steps` rows side by side. Past the end, the last row repeats."""
    padded = np.pad(rows, ((0, steps), (0, 0)), "edge")
    following = sliding_window_view(padded, steps + 1, axis=0)[:, :, 1:]
    return following.reshape(len(rows), steps * rows.shape[1])


def with_run_up(rows: Floats, window: int) -> Floats:
    """The rows after copies of the first, so that the window ending at step t starts at row t."""
    return np.pad(rows, ((window - 1, 0), (0, 0)), "edge")


def examples(observed: Floats, period: slice, leads: Sequence[int]) -> tuple[Positions, Floats]:
    """A period's issue positions and their targets, NaN where unobserved or beyond the period.

    An example needs an observed flow at its issue time and at one lead or more.
    """
    flow = np.append(observed[period], np.full(max(leads), np.nan))
    issues = np.flatnonzero(~np.isnan(flow))
    targets = flow[issues[:, None] + np.asarray(leads)]
    useful = ~np.isnan(targets).all(axis=1)
    return issues[useful] + period.start, targets[useful]
