"""ARIMAX as Perazzolo et al. (2025) state it, and the regression that goes by the same name."""

from dataclasses import dataclass
from typing import Annotated, Any, Literal

import pandas as pd
from pydantic import BeforeValidator, Field

from hydrocast import Fit, Floats, Model, Positions, Record, State, Task, Training

Terms = Annotated[int, Field(ge=0, le=48)]
Order = tuple[Terms, Annotated[int, Field(ge=0, le=2)], Terms]
SEARCHES = ("aic", "bic", "stepwise")
STEPS_PER_MA_TERM = 10  # for the errors to forget that they started from zero


def _order_or_search(value: Any) -> Any:
    if isinstance(value, list | tuple) or value in SEARCHES:
        return value
    raise ValueError(f"Give [p,d,q] such as [1,0,2], or one of {', '.join(SEARCHES)}")


@dataclass(frozen=True, kw_only=True)
class Arimax(Model):
    """A linear equation in past flow, past errors and the weather (ARIMAX)."""

    form: Literal["equation", "regression"] = "equation"
    """`equation`: the weather drives the flow, which remembers it. `regression`: a regression
    on the weather with ARMA errors, as pmdarima and statsmodels fit it."""
    order: Annotated[
        Order | Literal["aic", "bic", "stepwise"], BeforeValidator(_order_or_search)
    ] = (1, 0, 2)
    """[p,d,q], or how to choose p and q: the lowest `aic` or `bic`, or the `stepwise` search.
    The augmented Dickey–Fuller test then chooses d."""
    max_order: Order = (3, 2, 3)
    """The largest p, d and q to try."""
    weather: tuple[str, ...] | None = None
    """The variables or station columns to use. By default `precip` and `temp`, where present."""
    lags: Annotated[int, Field(ge=0, le=240)] = 0
    """Earlier steps of the weather to use besides the present one."""

    def history(self, step: pd.Timedelta) -> int:
        p, d, q = self.max_order if isinstance(self.order, str) else self.order
        return max(1, max(p, self.lags) + d + STEPS_PER_MA_TERM * q)

    def fit(self, record: Record, training: Training) -> Fit:
        from hydrocast_plugins.models.arimax.fitting import fit

        return fit(self, record, training.train)

    def forecast(self, state: State, record: Record, issues: Positions, task: Task) -> Floats:
        from hydrocast_plugins.models.arimax.equation import Equation

        return Equation(**state).forecast(record, issues, task)

    def simulate(self, state: State, record: Record, start: int, task: Task) -> Floats:
        from hydrocast_plugins.models.arimax.equation import Equation

        return Equation(**state).simulate(record, start)


PLUGINS = {"arimax": Arimax}
