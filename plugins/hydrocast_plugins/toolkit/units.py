"""Unit conversion. A record holds m³/s, mm per step and °C."""

import pandas as pd

M3_PER_FT3 = 0.028316846592
KM2_PER_MI2 = 2.589988110336
MM_PER_INCH = 25.4
ZERO_CELSIUS = 273.15


def flow_per_mm(area_km2: float, step: pd.Timedelta) -> float:
    """The flow in m³/s that one mm a step over the basin makes."""
    return 1000 * area_km2 / step.total_seconds()
