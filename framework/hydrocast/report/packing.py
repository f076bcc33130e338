"""Arrays as compact text, which `data.js` unpacks."""

import json
from base64 import b64encode
from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

Data = dict[str, Any]

BYTES_PER_FLOAT = 4 * 4 / 3
BYTES_PER_FLOW = 2 * 4 / 3
FLOW_RANGE = 1e7  # from the largest flow down to where the error stops being relative
LEVELS = 2**15 - 1


def pack(values: ArrayLike, kind: str = "f4") -> Data:
    with np.errstate(over="ignore"):
        array = np.asarray(values, f"<{kind}")
    return {"kind": kind, "shape": array.shape, "bytes": b64encode(array.tobytes()).decode()}


def pack_flows(values: ArrayLike) -> Data:
    """In two bytes each, on a logarithmic scale: within 0.03% at a flood and in a drought alike."""
    flows = np.asarray(values, np.float64)
    known = np.isfinite(flows)
    unit = float(np.abs(flows).max(initial=0, where=known) or 1) / FLOW_RANGE
    step = float(np.arcsinh(FLOW_RANGE)) / LEVELS
    levels = np.where(known, np.rint(np.arcsinh(flows / unit) / step), -LEVELS - 1)
    return pack(levels, "i2") | {"unit": unit, "step": step}


def size(data: object) -> int:
    return len(json.dumps(data, separators=(",", ":")))


def spread[T](items: Sequence[T], count: float) -> list[T]:
    """At most `count` of the items, but at least one, evenly from the first to the last."""
    places = np.linspace(0, len(items) - 1, min(max(int(count), 1), len(items)))
    return [items[place] for place in places.round().astype(int)]
