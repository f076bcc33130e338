"""What finished runs say beyond their scores: skill with intervals, signatures and floods.

Each function takes a run, or runs that may be ranked together, and returns a DataFrame that
covers the basins which all of them finished. A run or sweep folder stands for its runs.
"""

from collections.abc import Sequence

import pandas as pd

from hydrocast.analysis.comparison import Comparison
from hydrocast.analysis.events import event_table, parse_dates
from hydrocast.analysis.flood_warnings import warning_tables
from hydrocast.analysis.flow_signatures import signature_table
from hydrocast.analysis.paired import Errors
from hydrocast.results.run_folder import SomeRuns

__all__ = ["floods", "signatures", "skill", "warnings"]


def skill(runs: SomeRuns, against: str | None = None) -> pd.DataFrame:
    """Each forecast's skill in the test period, 1 − error / the error of `against`.

    Args:
        runs: A run, or runs that share their protocol, periods and flows.
        against: A run's label or a forecast's name. By default, the reference forecast.

    Returns:
        A row for each `model`, `measure` (`mae` or `mse`), `lead` (steps) and `band`. `skill` is
        the median over basins and has no unit; `low` and `high` are its 95% interval. `basins`
        counts the basins where it is defined, and `wins` those where it is above zero.
        `against` names the other forecast, and `upper_bound` says whether the models saw the
        observed weather ahead. Runs that differ only in their seed share a row, on the mean of
        their errors; `seeds` then counts them, and `worst_seed` and `best_seed` give their skill.

    Raises:
        HydrocastError: If the runs cannot be compared, or `against` is none of them.
    """
    return Errors(Comparison(runs)).table(against)


def signatures(runs: SomeRuns) -> pd.DataFrame:
    """The signatures of observed and forecast flow in each basin's test period.

    Args:
        runs: A run, or runs that share their protocol, periods and flows.

    Returns:
        A row for each `basin`, `model` (`observed` first) and `lead` (steps), with
        `amplitude_index`, `baseflow_index`, `recession_constant` (a daily ratio),
        `rising_limb_density` (1/day), `runoff_ratio` and `variability`. The others have no unit.
        A signature that is undefined is NaN.

    Raises:
        HydrocastError: If the runs cannot be compared.
    """
    return signature_table(Comparison(runs))


def floods(runs: SomeRuns, dates: Sequence[str] = ()) -> pd.DataFrame:
    """Each forecast's errors on the largest floods, or on those at `dates`.

    Args:
        runs: A run, or runs that share their protocol, periods and flows.
        dates: Each is a day, month or year (`1984-02`), or a window (`1984-02-01..1984-02-20`).
            By default, the three largest floods of the test period and the largest before it.

    Returns:
        A row for each `basin`, flood, `model` (`observed` first) and `lead` (steps). A flood has
        its `peak_time`, `start`, `end` and `period`. The measures are `peak` (a flow),
        `peak_error_percent`, `peak_delay_hours` (positive is late), `volume_error_percent` and
        `halving_hours`, the time from the peak until the flow is down to half.

    Raises:
        HydrocastError: If the runs cannot be compared, or a date is unreadable or outside the
            record.
    """
    comparison = Comparison(runs)
    return event_table(comparison, parse_dates(dates, [comparison]))


def warnings(runs: SomeRuns) -> dict[str, pd.DataFrame]:
    """Each forecast as a warning of each gauge's thresholds, in the test period.

    Args:
        runs: A run, or runs that may be ranked together.

    Returns:
        Five tables by `basin` and `model`. `warnings` has the hits, misses, false alarms, Brier
        score and skill, and ROC area of each `threshold` and `lead`. `first_warnings` has, for each
        rise past a threshold, the `steps_of_warning`, which is 0 for a miss. `reliability` and
        `roc` hold those diagrams, and `ranks` an ensemble's rank histogram.

    Raises:
        HydrocastError: If the runs cannot be compared.
    """
    comparison = Comparison(runs)
    return warning_tables(comparison, comparison.basins, comparison.ranked)
