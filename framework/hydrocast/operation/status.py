"""Why a forecast's rows may mislead: their columns `status` and `reason`."""

from collections.abc import Sequence
from typing import Literal, NamedTuple

import pandas as pd


class Doubt(NamedTuple):
    kind: Literal["late", "filled", "stuck", "spike", "outside", "unit", "degraded"]
    reason: str
    leads: Sequence[int] | None = None  # the rows that it touches; by default, all


def with_status(table: pd.DataFrame, doubts: Sequence[Doubt]) -> pd.DataFrame:
    """Each row gets the kinds of its doubts, or `ok`, and their reasons."""
    by_row = [[d for d in doubts if d.leads is None or lead in d.leads] for lead in table["lead"]]
    return table.assign(
        status=[",".join(dict.fromkeys(d.kind for d in found)) or "ok" for found in by_row],
        reason=[" ".join(d.reason for d in found) for found in by_row],
    )


def format_flow(flow: float, unit: str | None) -> str:
    return f"{flow:.4g} {unit}" if unit else f"{flow:.4g}"
