"""Scales that all basins of a region share, so that a basin with no flow of its own has them too.

Flows are then in mm per step, which makes large and small basins alike.
"""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from hydrocast import Floats, Forecast, HydrocastError, Record, State
from hydrocast_plugins.toolkit.io.units import flow_per_mm

PREFIX = "common."
FLOW_PER_MM = "flow_per_mm"


def has_depth(record: Record) -> bool:
    """Whether the record's flow can be turned into a depth of water."""
    return bool(record.area_km2 and record.flow_unit)


def depth_scale(record: Record) -> State:
    """The entry of a basin's state that has its flow read as a depth."""
    if not (record.area_km2 and record.flow_unit):
        remedy = (
            "dataset.units.flow" if record.area_km2 else "the column area_km2 of dataset.gauges"
        )
        raise HydrocastError(
            f"Basin {record.basin} needs its area and the unit of its flow, to be compared with "
            f"other basins. Give {remedy}."
        )
    return {FLOW_PER_MM: np.array(flow_per_mm(record.area_km2, record.step))}


def pooled_scales(states: Sequence[State]) -> State:
    """For a region's state, the mean over its basins of each of their scales."""
    names = states[0].keys() - {FLOW_PER_MM, "attributes"}
    stacked = {name: np.array([state[name] for state in states]) for name in sorted(names)}
    pooled = {name: values.mean(axis=0) for name, values in stacked.items()}
    if "scale" in pooled:  # an input also differs between basins
        pooled["scale"] = np.hypot(pooled["scale"], stacked["offset"].std(axis=0))
    if "highest" in pooled:  # a limit, which has to hold for every basin
        pooled["highest"] = stacked["highest"].max()
    return {PREFIX + name: np.asarray(values) for name, values in pooled.items()}


def common_scales(region: State) -> State:
    """What `pooled_scales` left in a region's state; nothing if each basin has its own."""
    return {name.removeprefix(PREFIX): region[name] for name in region if name.startswith(PREFIX)}


def in_depth(record: Record, state: State) -> Record:
    """The record as the network of this `state` reads it."""
    if FLOW_PER_MM not in state:
        return record
    return replace(record, data=record.data.assign(flow=record.flow / state[FLOW_PER_MM]))


def in_flow_unit(answer: Floats | Forecast, state: State) -> Floats | Forecast:
    """The network's answer in the record's own unit."""
    if FLOW_PER_MM not in state:
        return answer
    scale = state[FLOW_PER_MM]
    if not isinstance(answer, Forecast):
        return answer * scale
    mean, members = (None if v is None else v * scale for v in (answer.mean, answer.members))
    quantiles = {level: flow * scale for level, flow in answer.quantiles.items()}
    return Forecast(answer.predicted * scale, mean, quantiles, members)
