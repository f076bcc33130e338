"""A tidal river flows backwards, which a ratio cannot express. So its flow is first raised."""

from dataclasses import replace

import numpy as np

from hydrocast import Forecast, Record, Training

LEAST_SHARE = 0.01  # of the flows; fewer negative ones are taken for noise
MARGIN = 1.5  # times the strongest backflow


def raised(record: Record, training: Training) -> tuple[Record, float]:
    """The record to fit on, and the flow that was added to it."""
    flows = record.observed[~np.isnan(record.observed)]
    flows_back = (flows < 0).sum() > LEAST_SHARE * len(flows) and not training.task.free_run
    shift = -MARGIN * float(flows.min()) if flows_back else 0.0
    return shifted(record, shift), shift


def shifted(record: Record, shift: float) -> Record:
    return replace(record, data=record.data.assign(flow=record.flow + shift)) if shift else record


def lowered(forecast: Forecast, shift: float) -> Forecast:
    assert forecast.mean is not None
    quantiles = {level: flow - shift for level, flow in forecast.quantiles.items()}
    return Forecast(forecast.predicted - shift, forecast.mean - shift, quantiles)
