"""The settings of `arimax`."""

from dataclasses import dataclass
from typing import Annotated, Any, Literal

from pydantic import BeforeValidator, Field

Terms = Annotated[int, Field(ge=0, le=48)]
OrderSetting = tuple[Terms, Annotated[int, Field(ge=0, le=2)], Terms]
SEARCHES = ("aic", "bic", "stepwise")


def _order_or_search(value: Any) -> Any:
    if isinstance(value, list | tuple) or value in SEARCHES:
        return value
    raise ValueError(f"Give [p,d,q] such as [1,0,2], or one of {', '.join(SEARCHES)}")


@dataclass(frozen=True, kw_only=True)
class ArimaxSettings:
    form: Literal["equation", "regression"] = "equation"
    """`equation`: the weather drives the flow, which remembers it. `regression`: a regression
    on the weather with ARMA errors, as pmdarima and statsmodels fit it."""
    fit_to: Literal["run", "one_step"] = "run"
    """The error that the `equation` minimises. `run`: that of the free run, or of the leads if
    validation shows a gain. `one_step`: that of the next step, which is the usual likelihood."""
    order: Annotated[
        OrderSetting | Literal["aic", "bic", "stepwise"], BeforeValidator(_order_or_search)
    ] = (1, 0, 2)
    """[p,d,q], or how to choose p and q: the lowest `aic` or `bic`, or the `stepwise` search.
    The augmented Dickey–Fuller test then chooses d."""
    max_order: OrderSetting = (3, 2, 3)
    """The largest p, d and q to try."""
    weather: tuple[str, ...] | None = None
    """The variables or station columns to use. By default `precip` and `temp`, where present."""
    lags: Annotated[int, Field(ge=0, le=240)] = 0
    """Earlier steps of the weather to use besides the present one."""
