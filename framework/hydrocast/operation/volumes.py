"""The members of a forecast as columns, and the volumes that they add up to."""

import numpy as np
import pandas as pd

from hydrocast.data.variables import Floats, Positions
from hydrocast.interfaces.forecast import Forecast


def volume_columns(forecast: Forecast, leads: Positions, step: pd.Timedelta) -> dict[str, Floats]:
    """The volume from the issue time to each lead, where no lead is skipped, and each member."""
    if forecast.members is None:
        return {}
    seconds = np.where(leads == np.arange(1, len(leads) + 1), step.total_seconds(), np.nan)
    mean = forecast.members.mean(axis=1) if forecast.mean is None else forecast.mean
    low, high = np.quantile(forecast.members.cumsum(axis=0), [0.05, 0.95], axis=1) * seconds
    volumes = {"volume": mean.cumsum() * seconds, "volume_q05": low, "volume_q95": high}
    return volumes | {f"member_{number}": flow for number, flow in enumerate(forecast.members.T)}
