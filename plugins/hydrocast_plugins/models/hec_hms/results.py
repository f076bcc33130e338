"""From the user's file to a hydrograph in m³/s."""

import numpy as np
import pandas as pd

from hydrocast import HydrocastError, format_step, format_time
from hydrocast_plugins.models.hec_hms import HecHms, exports
from hydrocast_plugins.models.hec_hms.hydrograph import Hydrograph
from hydrocast_plugins.toolkit import dss
from hydrocast_plugins.toolkit.units import parse_unit

PROJECT_FILES = {".hms", ".basin", ".met", ".control", ".gage", ".run", ".results"}


def read(model: HecHms) -> tuple[Hydrograph, str]:
    """The flow, and a sentence that says how it was read."""
    path = model.path
    if path.is_dir() or path.suffix.lower() in PROJECT_FILES:
        folder = path if path.is_dir() else path.parent
        files = ", ".join(sorted(file.name for file in folder.glob("*.[dD][sS][sS]")))
        raise HydrocastError(
            f"{path} holds no flows. Set model.path to the run's DSS file"
            + (f": {files}." if files else ".")
        )
    name, series = _from_dss(model) if path.suffix.lower() == ".dss" else exports.read(model)
    stated = model.unit or series.unit
    unit = parse_unit("flow", stated)
    if not unit or unit.amount != "m3":
        cause = f"is in '{stated}', which is no unit of flow" if stated else "states no unit"
        raise HydrocastError(
            f"{path}: {name} {cause}. Choose another series, or set model.unit to m3/s or cfs."
        )
    hydrograph = Hydrograph(
        flow=unit.convert(np.asarray(series.values, np.float64), series.step, per_second=True),
        first=np.array((series.values.index[0] + pd.Timedelta(hours=model.shift_hours)).asm8),
        step=np.array(series.step.asm8),
        is_mean=np.array(series.type.startswith("PER")),
    )
    first, last = map(format_time, hydrograph.span)
    kind = "means of periods that end" if hydrograph.is_mean else "values"
    return hydrograph, (
        f"Read {name} from {path.name}, in {stated}: "
        f"{kind} every {format_step(series.step)} from {first} to {last}."
    )


def _from_dss(model: HecHms) -> tuple[str, dss.Series]:
    with dss.opened(model.path) as file:
        name = exports.chosen(model, file.names)
        return str(name), file.read(name)
