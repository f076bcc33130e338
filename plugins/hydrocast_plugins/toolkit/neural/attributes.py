"""Basin attributes as inputs of a regional network."""

import math
from collections.abc import Sequence

import numpy as np

from hydrocast import Floats, HydrocastError, Record, State
from hydrocast_plugins.toolkit.scaling import Scaler


def fit_attributes(records: Sequence[Record], names: Sequence[str]) -> State:
    """Some attributes of each basin of a region, whose records must suit one network."""
    first = records[0]
    for record in records:
        layouts = [(list(one.data), one.step, one.known_ahead) for one in (first, record)]
        if layouts[0] != layouts[1]:
            raise HydrocastError(
                f"Basins {first.basin} and {record.basin} differ in their step or weather columns, "
                "so one network cannot serve both. Choose with dataset.basins or dataset.weather."
            )
    return {"attribute_table": np.array([_values(record, names) for record in records])}


def scaled_attributes(record: Record, names: Sequence[str], region: State) -> Floats:
    """A basin's ranks in its `region`, which no outlier distorts. With no region it has none."""
    if not (region and names):
        return np.empty(0)
    values = _values(record, names)
    if "attribute_offset" in region:  # a network that was saved on standard scores
        return Scaler(region["attribute_offset"], region["attribute_scale"])(values)
    # From -1 to 1, and then of unit variance.
    return math.sqrt(3) * np.sign(values - region["attribute_table"]).mean(axis=0)


def with_attributes(rows: Floats, state: State) -> Floats:
    """The `rows` of inputs, each followed by the basin's scaled attributes."""
    return np.hstack([rows, np.tile(state["attributes"], (len(rows), 1))])


def _values(record: Record, names: Sequence[str]) -> Floats:
    values = [record.attributes.get(name, math.nan) for name in names]
    for name, value in zip(names, values, strict=True):
        if isinstance(value, str) or not math.isfinite(value):
            raise HydrocastError(
                f"Basin {record.basin} has no number for the attribute '{name}'. Leave the "
                "attribute out of model.attributes, or the basin out of dataset.basins."
            )
    return np.array(values, dtype=float)
