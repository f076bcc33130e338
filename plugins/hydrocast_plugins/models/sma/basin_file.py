"""Take a network and its parameters from an HEC-HMS `.basin` file."""

from dataclasses import dataclass, field
from pathlib import Path

from hydrocast import HydrocastError
from hydrocast.sheets import read_text
from hydrocast_plugins.models.sma.network import Element, Network, draining_to
from hydrocast_plugins.models.sma.parameters import LAND, problem_with
from hydrocast_plugins.toolkit.io.units import KM2_PER_MI2, M3_PER_FT3, MM_PER_INCH

MAX_BYTES = 50_000_000
KINDS = ("subbasin", "reach", "junction", "sink")
OTHER_KINDS = ("reservoir", "source", "diversion")
UPTAKE = {"none": (0, 0), "simple": (1, 0), "default tension-factor": (1, 1)}
METHODS = {
    "Canopy": ("none", "simple"),
    "Plant Uptake Method": tuple(UPTAKE),
    "Surface": ("none", "simple"),
    "LossRate": ("none", "soil moisture account"),
    "Transform": ("none", "clark"),
    "Clark Method": ("specified",),
    "Time Area Method": ("default",),
    "Baseflow": ("none", "recession", "linear reservoir"),
    "Route": ("none", "lag", "muskingum"),
    "Initial Variable": ("combined inflow",),
    "Channel Loss": ("none",),
}
# For each method, our parameters under the names that HEC-HMS gives them.
KEYS = {
    ("Canopy", "simple"): {
        "canopy_capacity": "Canopy Storage Capacity",
        "canopy_initial": "Initial Canopy Storage Percent",
    },
    ("Surface", "simple"): {
        "surface_capacity": "Surface Storage Capacity",
        "surface_initial": "Initial Surface Storage Percent",
    },
    ("LossRate", "soil moisture account"): {
        "impervious": "Percent Impervious Area",
        "infiltration": "Soil Maximum Infiltration",
        "soil_capacity": "Soil Storage Capacity",
        "soil_initial": "Initial Soil Storage Percent",
        "soil_percolation": "Soil Maximum Percolation",
        **{f"gw{n}_capacity": f"Groundwater {n} Storage Capacity" for n in (1, 2)},
        **{f"gw{n}_initial": f"Initial Gw{n} Storage Percent" for n in (1, 2)},
        **{f"gw{n}_coefficient": f"Groundwater {n} Routing Coefficient" for n in (1, 2)},
        **{f"gw{n}_percolation": f"Groundwater {n} Maximum Percolation" for n in (1, 2)},
    },
    ("Transform", "clark"): {
        "concentration_time": "Time of Concentration",
        "clark_storage": "Storage Coefficient",
    },
    ("Baseflow", "recession"): {"recession_factor": "Recession Factor"},
    ("Route", "muskingum"): {
        "muskingum_k": "Muskingum K",
        "muskingum_x": "Muskingum x",
        "muskingum_steps": "Muskingum Steps",
    },
}
RESERVOIR_KEYS = {"coefficient": "Routing Coefficient", "steps": "Number Reservoirs"}


@dataclass(frozen=True)
class Block:
    """A heading such as `Subbasin: Upper` and its `Key: value` lines, with keys in lower case."""

    place: str  # for messages
    kind: str
    name: str
    lines: dict[str, str] = field(default_factory=dict)

    def text(self, key: str) -> str:
        return self.lines.get(key.lower(), "")

    def choice(self, key: str) -> str:
        return self.text(key).lower() or "none"

    def number(self, key: str, parameter: str, factor: float = 1.0) -> float:
        if not self.text(key):
            raise HydrocastError(f"{self.place} has no '{key}'. Set it in HEC-HMS and save.")
        try:
            value = float(self.text(key)) * factor
        except ValueError:
            problem: str | None = f"is '{self.text(key)[:40]}', not a number such as 12.5"
        else:
            problem = problem_with(parameter, value)
        if problem:
            raise HydrocastError(f"{self.place}: '{key}' {problem}. Correct it.")
        return value


def read_basin(path: Path, outlet: str | None = None) -> Network:
    """The elements that drain to `outlet`, in metric units. Those below it are not read."""
    header, blocks = read_blocks(path)
    links = [
        Element(name, block.text("Downstream"), {"area": 1} if block.kind == "subbasin" else {})
        for name, block in blocks.items()
    ]
    network = draining_to(outlet, links, str(path))
    _refuse_other_methods(path, header, [blocks[link.name] for link in network])
    english = header.choice("Unit System") == "english"
    return [Element(e.name, e.downstream, _values(blocks[e.name], english)) for e in network]


def read_blocks(path: Path) -> tuple[Block, dict[str, Block]]:
    """The file's `Basin:` block, and its elements by name."""
    if not path.is_file() or path.stat().st_size > MAX_BYTES:
        raise HydrocastError(f"{path} is not a file of up to 50 MB. Check model.basin_file.")
    blocks: list[Block] = []
    is_open = False
    for number, line in enumerate(read_text(path).splitlines(), 1):
        key, colon, value = (" ".join(part.split()) for part in line.partition(":"))
        key = key.lower()
        if key == "end":
            is_open = False
        elif key in ("basin", *KINDS, *OTHER_KINDS) and not line[0].isspace():
            blocks.append(Block(f"{path}, line {number}: {key} {value}", key, value))
            is_open = True
        elif colon and is_open:
            blocks[-1].lines.setdefault(key, value)
    if len(blocks) < 2 or blocks[0].kind != "basin":
        raise HydrocastError(f"{path} holds no HEC-HMS basin model. Give a project's .basin file.")
    if is_open:
        raise HydrocastError(f"{blocks[-1].place} has no 'End:'. The file may be cut short.")
    if blocks[0].choice("Unit System") not in ("metric", "english"):
        raise HydrocastError(f"{blocks[0].place} needs a 'Unit System' of Metric or English.")
    elements: dict[str, Block] = {}
    for block in blocks[1:]:
        if elements.setdefault(block.name, block) is not block:
            raise HydrocastError(f"{block.place} is the second element of that name. Rename it.")
    return blocks[0], elements


def _refuse_other_methods(path: Path, header: Block, blocks: list[Block]) -> None:
    lacking: dict[str, str] = {}
    for block in blocks:
        if block.kind not in KINDS:
            lacking.setdefault(f"a {block.kind}", block.name)
            continue
        for key, known in METHODS.items():
            if block.text(key) and block.choice(key) not in known:
                lacking.setdefault(f"{key} '{block.text(key)}'", block.name)
        if header.choice("Enable Flow Ratio") == "yes" and block.text("Flow Ratio"):
            lacking.setdefault("a flow ratio", block.name)
    if lacking:
        listing = ", ".join(f"{method} (in {name})" for method, name in lacking.items())
        raise HydrocastError(
            f"{path} uses what sma lacks: {listing}. Change these in HEC-HMS, or run it there "
            "and score its results with model=hec_hms."
        )


def _values(block: Block, english: bool) -> dict[str, float]:
    depth = MM_PER_INCH if english else 1.0
    values = {
        name: block.number(key, name, depth if name in LAND and "mm" in LAND[name].unit else 1)
        for (process, method), keys in KEYS.items()
        if block.choice(process) == method
        for name, key in keys.items()
    }
    if block.choice("Route") == "lag":
        values["lag"] = block.number("Lag", "lag", 1 / 60)
    if block.kind != "subbasin":
        return values
    # A method that is off is a store of no size, or ground that takes nothing in.
    values = dict.fromkeys(LAND, 0.0) | {"precip_factor": 1} | values
    values["area"] = block.number("Area", "area", KM2_PER_MI2 if english else 1)
    if block.choice("LossRate") != "none":
        tension = block.number("Soil Tension Capacity", "soil_capacity", depth)
        if tension > values["soil_capacity"]:
            raise HydrocastError(f"{block.place}: the tension capacity exceeds the soil's own.")
        values["tension_share"] = 100 * tension / values["soil_capacity"] if tension else 0
    return values | _evaporation(block) | _baseflow(block, values["area"], english)


def _evaporation(block: Block) -> dict[str, float]:
    uptake, reduction = UPTAKE[block.choice("Plant Uptake Method")]
    crop = "Crop Coefficient"
    return {
        "uptake": uptake,
        "tension_reduction": reduction,
        "evaporation_in_rain": float(block.choice("Allow Simultaneous Precip Et") == "yes"),
        "crop_coefficient": block.number(crop, "crop_coefficient") if block.text(crop) else 1,
    }


def _baseflow(block: Block, area: float, english: bool) -> dict[str, float]:
    flow, square = (M3_PER_FT3, KM2_PER_MI2) if english else (1.0, 1.0)

    def initial(prefix: str, parameter: str) -> float:
        if block.text(per_area := f"{prefix}Initial Flow/Area Ratio"):
            return block.number(per_area, parameter, flow / square)
        return block.number(f"{prefix}Initial Baseflow", parameter, flow / area)

    values: dict[str, float] = {}
    if block.choice("Baseflow") == "recession":
        values = {"recession_ratio": 0, "recession_threshold": 0}
        values["recession_initial"] = initial("", "recession_initial")
        if block.text(key := "Threshold Flow"):
            values["recession_threshold"] = block.number(key, "recession_threshold", flow / area)
        else:
            key = "Threshold Flow to Peak Ratio"
            values["recession_ratio"] = block.number(key, "recession_ratio")
    if block.choice("Baseflow") == "linear reservoir":
        for layer in (1, 2) if block.text("GW-2 Routing Coefficient") else (1,):
            prefix, ours = f"GW-{layer} ", f"baseflow{layer}_"
            values[f"{ours}initial"] = initial(prefix, f"{ours}initial")
            for name, key in RESERVOIR_KEYS.items():
                values[ours + name] = block.number(prefix + key, ours + name)
    return values
