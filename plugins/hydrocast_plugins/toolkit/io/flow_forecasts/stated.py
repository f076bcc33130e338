"""One gauge's flow forecasts, as one file states them."""

import re
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

import pandas as pd

from hydrocast import Floats
from hydrocast_plugins.toolkit.io.column_names import recognise, tidy
from hydrocast_plugins.toolkit.io.units import parse_unit

FORECAST_WORDS = r"fc|fs|fcst|forecast(ed)?|pred(icted|iction)?|sim(ulated)?|values?|median"
FLOW_CODES = r"s?qin[e]?|s?qme|qr"  # the US Weather Service's


@dataclass(frozen=True, eq=False)
class StatedFlows:
    """Forecasts by row, each with one value or a column for each member or quantile.

    Attributes:
        keys: `issue_time`, `valid_time` or `lead` (a time, or a number of the record's steps), and
            in a long table `label`. Its index is the line in the file, or 0.
        flows: Shape (rows, labels), with one column in a long table.
        labels: The number of each column's member, or the level of its quantile.
        values: As the setting of that name, if the file says.
        is_ours: Whether `issue_time` is the stamp of the latest flow, as in our own results.
    """

    path: Path
    keys: pd.DataFrame
    flows: Floats
    labels: tuple[float, ...] = (0,)
    has_quantiles: bool = False
    unit: str = ""
    values: str | None = None
    is_ours: bool = False


Reading = Callable[[], StatedFlows]


def names_flow(name: str) -> bool:
    """Whether a header or a parameter may be a forecast of the flow, and is no observation."""
    words = tidy(name).split("_")
    if any(word.startswith("obs") for word in words):
        return False
    rest = "_".join(word for word in words if not re.fullmatch(FORECAST_WORDS, word))
    is_flow = recognise(rest).variable == "flow" or re.fullmatch(FLOW_CODES, rest)
    return bool(
        is_flow or (rest != tidy(name) and rest in ("", unit_in(name), f"in_{unit_in(name)}"))
    )


def unit_in(name: str) -> str:
    """The unit of flow that a header ends in, if any."""
    words = tidy(name).split("_")
    endings = ("_".join(words[-count:]) for count in (3, 2, 1) if count < len(words))
    stated = (text for text in endings if (unit := parse_unit("flow", text)) and unit.seconds)
    return recognise(name).unit or next(stated, "")
