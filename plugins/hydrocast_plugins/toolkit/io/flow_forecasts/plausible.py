"""Refuse forecasts that seem to be in another unit or on another clock, where a file is silent."""

import numpy as np

from hydrocast import Floats, FlowRuns, HydrocastError, Record, format_step
from hydrocast_plugins.toolkit.io.flow_forecasts.settings import Imported
from hydrocast_plugins.toolkit.io.forecasts.keys import DAY, HOUR

LARGEST_RATIO = 5  # a bias may be large, but the nearest units are 28 and 35 times apart
FEWEST_PAIRS = 30
LARGEST_SHIFT = 14 * HOUR
LATEST_DATA = 3 * HOUR  # how old the last flow may be that a system starts from
MUCH_BETTER = 0.6  # of the error


def refuse_other_unit(runs: FlowRuns, record: Record, settings: Imported) -> None:
    flows, valid = _first_leads(runs, record)
    observed = _at(record.observed, valid)
    wet = (flows > 0) & (observed > 0)
    ratio = float(np.median(flows[wet] / observed[wet])) if wet.any() else 1.0
    if not 1 / LARGEST_RATIO < ratio < LARGEST_RATIO:
        settings_needed = f"{settings.group}.unit" + " and dataset.units.flow" * (
            not record.flow_unit
        )
        raise HydrocastError(
            f"{settings.path} is usually {ratio:,.3g} times the flow of {record.basin}, which "
            f"looks like another unit. State the unit with {settings_needed}."
        )


def refuse_other_clock(runs: FlowRuns, record: Record, settings: Imported) -> None:
    """A system that only repeats its last flow fits the past best, and that is no shift."""
    flows, valid = _first_leads(runs, record)
    issues = np.broadcast_to((valid - runs.leads[:3])[:, :1], valid.shape)
    unit = max(HOUR // record.step, 1)
    reach = max(LARGEST_SHIFT // record.step, 1)
    shifts = np.arange(unit, reach + 1, unit)
    shifts = np.concatenate([-shifts, shifts])
    plain = [valid, *(issues - back for back in range(LATEST_DATA // record.step + 1))]
    tried = np.array([_at(record.observed, at) for at in (*plain, *(valid + s for s in shifts))])
    errors = np.abs(tried - flows)[:, np.isfinite(tried + flows).all(axis=0)]
    if errors.shape[1] < FEWEST_PAIRS:
        return
    as_given, shifted = np.split(errors.mean(axis=1), [len(plain)])
    if shifted.min() < MUCH_BETTER * as_given.min():
        shift, group = int(shifts[shifted.argmin()]), settings.group
        remedy = f"State its clock with {group}.timezone, and the gauge's with dataset.timezone."
        if record.step >= DAY:
            remedy = (
                f"If a date ends its day, add {group}.values=means_to. If leads count from another "
                f"day, give a column valid_time. If all is right, add {group}.values=means_from."
            )
        raise HydrocastError(
            f"{settings.path} fits the flows of {format_step(abs(shift) * record.step)} "
            f"{'later' if shift > 0 else 'earlier'} far better than its own. {remedy}"
        )


def _first_leads(runs: FlowRuns, record: Record) -> tuple[Floats, np.ndarray]:
    """The medians at up to three leads, and the positions of their valid times."""
    issues = (runs.issued - record.times.to_numpy()[0]) // record.step.to_timedelta64()
    leads = runs.leads[:3]
    return runs.median_at(runs.issued, tuple(leads)), issues[:, None] + leads


def _at(flow: Floats, positions: np.ndarray) -> Floats:
    return np.where(
        (positions >= 0) & (positions < len(flow)), flow.take(positions, mode="clip"), np.nan
    )
