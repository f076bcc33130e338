"""Take impossible values out of new data, and refuse data that no forecast should start from."""

from dataclasses import replace

import pandas as pd

from hydrocast.base.errors import HydrocastError
from hydrocast.base.times import format_time
from hydrocast.data.cleaning import Cleaning
from hydrocast.data.record import Record
from hydrocast.data.suspects import CODES, POSSIBLE
from hydrocast.data.variables import UPSTREAM, variable_of
from hydrocast.operation.status import format_flow

CLOCK_SLACK = pd.Timedelta(days=1)  # no time zone is further off than this
CODE_RATIO = 2  # times the highest value known, past which such a number is no measurement


def refuse_latest_flow(record: Record, past: pd.DataFrame, cleaning: Cleaning) -> None:
    """`past` is the record that the model was fitted and tested on, by time."""
    flow = record.data["flow"].dropna()
    if flow.empty:
        return
    time, value = flow.index[-1], flow.iloc[-1]
    latest = f"The latest flow, {format_flow(value, record.flow_unit)} on {format_time(time)},"
    if time > pd.Timestamp.now() + CLOCK_SLACK:
        raise HydrocastError(f"{latest} lies in the future. Correct its date, or empty its cell.")
    if value < 0 <= past["flow"].min() and "flow" not in cleaning.valid:
        raise HydrocastError(f"{latest} is negative. Correct it, or empty its cell.")
    low, high = cleaning.valid.get("flow", (None, None))
    if high is not None and value > high:
        wider = f"'clean.valid.flow=[{'null' if low is None else f'{low:g}'},null]'"
        raise HydrocastError(
            f"{latest} is above the {high:g} of clean.valid.flow. If it is a flood, add {wider}; "
            "if it is wrong, empty its cell."
        )


def without_impossible(record: Record, past: pd.DataFrame, inputs: list[str]) -> Record:
    """The record with gaps for codes such as 999.9, and for values that nature does not allow."""
    data = record.data.copy()
    for column in ("flow", *inputs):
        variable, values, known = variable_of(column), data[column], past[column]
        is_code = values.isin(CODES) & (values > CODE_RATIO * known.max())
        if variable == "flow":  # a flood may pass through such a number
            is_code &= values > CODE_RATIO * values.mask(is_code).ffill().fillna(0)
        low, high = _possible(variable, record.step)
        is_impossible = (values < min(low, known.min())) | (values > max(high, known.max()))
        if variable == UPSTREAM:  # one that reads far too low is dead, which must not stop the rest
            is_impossible = values < min(known.min(), known.min() / 10)
        elif is_impossible.sum() > values.count() / 2:
            first = values[is_impossible].head(1)
            raise HydrocastError(
                f"Most of {column} is impossible, such as {first.item():g} on "
                f"{format_time(first.index[0])}. State its true unit in dataset.units.{variable}."
            )
        data[column] = values.mask(is_code | is_impossible)
    return replace(record, data=data)


def _possible(variable: str, step: pd.Timedelta) -> tuple[float, float]:
    if variable == "precip":  # in mm, a little above the world's records for a minute to a day
        return 0, 450 * (step / pd.Timedelta(hours=1)) ** 0.475
    if variable == "flow":  # its unit may be any
        return 0, float("inf")
    return POSSIBLE.get(variable, (-float("inf"), float("inf")))
