"""Every parameter: its unit, its default, the bounds of the search, and what is possible."""

import math
from typing import NamedTuple

Bounds = tuple[float, float]


class Parameter(NamedTuple):
    unit: str
    default: float
    bounds: Bounds | None = None  # None: not calibrated unless the user gives bounds
    limits: Bounds = (0, 1e6)
    whole: bool = False


PERCENT, SHARE, CELSIUS, COUNT = (0, 100), (0, 1), (-30, 30), (1, 100)
HOURS = (0, 1e4)  # sets the length of a unit hydrograph, and so the time that a run takes

SNOW = {
    "snow_temperature": Parameter("°C", 1, (-2, 3), CELSIUS),
    "melt_temperature": Parameter("°C", 0, (-2, 3), CELSIUS),
    "melt_rate": Parameter("mm/°C/day", 3, (1, 8)),
    "temperature_spread": Parameter("°C", 0, (0, 8), (0, 30)),
}
LAND = {
    "area": Parameter("km²", math.nan, limits=(1e-6, 1e7)),
    "precip_factor": Parameter("", 1, (0.8, 1.3)),
    "crop_coefficient": Parameter("", 1, (0.4, 1.6)),
    "evaporation_in_rain": Parameter("", 1, limits=SHARE),
    "uptake": Parameter("", 1, limits=SHARE),
    "tension_reduction": Parameter("", 1, limits=SHARE),
    "canopy_capacity": Parameter("mm", 2, (0, 30)),
    "canopy_initial": Parameter("%", 0, limits=PERCENT),
    "surface_capacity": Parameter("mm", 5, (0, 50)),
    "surface_initial": Parameter("%", 0, limits=PERCENT),
    "impervious": Parameter("%", 2, (0, 25), PERCENT),
    "infiltration": Parameter("mm/h", 10, (4, 200)),
    "soil_capacity": Parameter("mm", 200, (30, 1000)),
    "soil_initial": Parameter("%", 50, limits=PERCENT),
    "tension_share": Parameter("%", 60, (20, 95), PERCENT),
    "soil_percolation": Parameter("mm/h", 1, (0.1, 30)),
    "gw1_capacity": Parameter("mm", 100, (10, 1000)),
    "gw1_initial": Parameter("%", 0, limits=PERCENT),
    "gw1_coefficient": Parameter("h", 100, (24, 2000)),
    "gw1_percolation": Parameter("mm/h", 0.5, (0.01, 20)),
    "gw2_capacity": Parameter("mm", 300, (30, 2000)),
    "gw2_initial": Parameter("%", 10, limits=PERCENT),
    "gw2_coefficient": Parameter("h", 1500, (300, 20000)),
    "gw2_percolation": Parameter("mm/h", 0.001, (0.001, 1)),
    "concentration_time": Parameter("h", 6, (1, 120), HOURS),
    "clark_storage": Parameter("h", 12, (2, 150), HOURS),
}
BASEFLOW = {
    "linear_reservoir": {
        "baseflow1_coefficient": Parameter("h", 12, (0.5, 200)),
        "baseflow1_steps": Parameter("", 1, limits=COUNT, whole=True),
        "baseflow1_initial": Parameter("m³/s/km²", 0),
        "baseflow2_coefficient": Parameter("h", 0),
        "baseflow2_steps": Parameter("", 1, limits=COUNT, whole=True),
        "baseflow2_initial": Parameter("m³/s/km²", 0),
    },
    "recession": {
        "recession_factor": Parameter("per day", 0.9, (0.5, 1), SHARE),
        "recession_ratio": Parameter("", 0.1, (0, 0.8), SHARE),
        "recession_threshold": Parameter("m³/s/km²", 0),
        "recession_initial": Parameter("m³/s/km²", 0),
    },
    "none": {},
}
ROUTING = {
    "lag": {"lag": Parameter("h", 1, (0, 48), HOURS)},
    "muskingum": {
        "muskingum_k": Parameter("h", 1, (0.1, 48)),
        "muskingum_x": Parameter("", 0.2, limits=(0, 0.5)),
        "muskingum_steps": Parameter("", 1, limits=COUNT, whole=True),
    },
    "none": {},
}
PARAMETERS = {
    name: parameter
    for group in (SNOW, LAND, *BASEFLOW.values(), *ROUTING.values())
    for name, parameter in group.items()
}


def defaults(*groups: dict[str, Parameter]) -> dict[str, float]:
    return {name: parameter.default for group in groups for name, parameter in group.items()}


def problem_with(name: str, value: float) -> str | None:
    """What is wrong with a value, as the end of a sentence."""
    parameter = PARAMETERS[name]
    low, high = parameter.limits
    if low <= value <= high and (not parameter.whole or value == int(value)):
        return None
    kind = "a whole number " if parameter.whole else ""
    return f"must be {kind}from {low:g} to {high:g} {parameter.unit}".strip() + f", not {value:g}"
