"""Share basins out among folds, so that the gauges of one river stay together."""

import hashlib
from collections.abc import Iterable, Mapping

from hydrocast.base.errors import HydrocastError
from hydrocast.data.gauges import Gauge


def basin_folds(basins: Iterable[str], gauges: Mapping[str, Gauge], count: int) -> dict[str, int]:
    """The fold, from 1 to `count`, that tests each basin. It depends on no seed.

    Args:
        basins: The ids of the basins.
        gauges: By id, the gauges whose `downstream` joins basins into river networks.
        count: The number of folds.
    """
    networks: dict[str, list[str]] = {}
    for basin in basins:
        networks.setdefault(_outlet(basin, gauges), []).append(basin)
    if len(networks) < count:
        raise HydrocastError(
            f"{count} folds by basin need {count} separate rivers, and the data has "
            f"{len(networks)}. Lower split.folds, or use split.by=time."
        )
    # Ids follow the map, so their hashes spread each region over the folds.
    shuffled = sorted(networks, key=lambda outlet: hashlib.sha256(outlet.encode()).digest())
    folds: list[list[str]] = [[] for _ in range(count)]
    for network in sorted((networks[outlet] for outlet in shuffled), key=len, reverse=True):
        min(folds, key=len).extend(network)
    return {basin: number for number, fold in enumerate(folds, 1) for basin in fold}


def _outlet(basin: str, gauges: Mapping[str, Gauge]) -> str:
    """The last gauge down the river or, should it run in a loop, the first of that by id."""
    course = [basin]
    while basin in gauges and (basin := gauges[basin].downstream):
        if basin in course:
            return min(course[course.index(basin) :])
        course.append(basin)
    return course[-1]
