"""The four sets of trees that serve a group of leads: the median, the mean and a band's edges."""

import zlib
from functools import lru_cache
from typing import Any, NamedTuple

import lightgbm
import numpy as np

from hydrocast import Floats, State
from hydrocast_plugins.models.anchored_lstm.ratios import Ratios
from hydrocast_plugins.models.lightgbm.rows import Table
from hydrocast_plugins.models.lightgbm.settings import TreeSettings

PARTS = ("median", "mean", "low", "high")
# Each level's distance from the median, before calibration, in those of the 10% and the 90%.
LOWER, UPPER = (1.4, 1.0, 0.45), (0.4, 1.1, 1.9)
NARROWEST = 0.02  # of the usual distance from the median to an edge
PATIENCE = 15  # trees without a gain on validation
HASTE = 3  # all but the median learn this much faster, with as much fewer trees
PARAMETERS = {
    "verbosity": -1,
    "deterministic": True,
    "force_col_wise": True,
    "max_bin": 63,
    "feature_fraction": 0.4,
    "bagging_fraction": 0.6,
    "bagging_freq": 1,
}


class Cases(NamedTuple):
    rows: Table
    ratios: Floats  # the log of the ratio of the flow that came to the anchor
    anchors: Floats  # with the offset for dry days, as shares of the mean flow


def fit_trees(settings: TreeSettings, train: Cases, validation: Cases, seed: int) -> State:
    """The trees of each of the `PARTS` as compressed text, and the least width of a band."""
    common = PARAMETERS | {
        "seed": seed % 2**31,
        "num_threads": settings.threads,
        "min_data_in_leaf": min(settings.leaf_size, max(len(train.rows) // 8, 1)),
    }
    careful = common | {"num_leaves": settings.leaves, "learning_rate": settings.learning_rate}
    hasty = common | {
        "num_leaves": max(settings.leaves // 2, 2),
        "learning_rate": min(HASTE * settings.learning_rate, 1),
    }
    few = max(settings.trees // HASTE, 1)
    both = train, validation

    def boost(parameters: dict[str, Any], trees: int, targets: list[tuple[Floats, Floats]]) -> Any:
        sets = [
            lightgbm.Dataset(c.rows, y, weight=w) for c, (y, w) in zip(both, targets, strict=True)
        ]
        stop = lightgbm.early_stopping(PATIENCE, verbose=False)
        booster = lightgbm.train(parameters, sets[0], trees, sets[1:], callbacks=[stop])
        return np.frombuffer(zlib.compress(booster.model_to_string().encode()), np.uint8)

    # The root of the flow is halfway between the error of the flow and the error of its log.
    weighted = [(cases.ratios, np.sqrt(cases.anchors)) for cases in both]
    # So weighted, the Poisson deviance of the ratio is that of the flow, which keeps the volume.
    grown = [(np.exp(cases.ratios), cases.anchors) for cases in both]
    plain = [(cases.ratios, np.ones(len(cases.rows))) for cases in both]
    width = np.ptp(np.quantile(train.ratios, [0.1, 0.9]))
    return {
        "median": boost(careful | {"objective": "l1"}, settings.trees, weighted),
        "mean": boost(hasty | {"objective": "poisson"}, few, grown),
        "low": boost(hasty | {"objective": "quantile", "alpha": 0.1}, few, plain),
        "high": boost(hasty | {"objective": "quantile", "alpha": 0.9}, few, plain),
        "narrowest": np.array(NARROWEST * width / 2),
    }


class Trees:
    """What `fit_trees` gave, ready to forecast."""

    def __init__(self, state: State, threads: int) -> None:
        self.boosters = [_booster(state[part].tobytes()) for part in PARTS]
        self.narrowest, self.threads = float(state["narrowest"]), threads

    def __call__(self, rows: Table) -> Ratios:
        """The ratios of each row. Their spread is ordered, so no quantiles can cross."""
        median, mean, low, high = (
            np.asarray(booster.predict(rows, raw_score=True, num_threads=self.threads))
            for booster in self.boosters
        )
        # The median is fitted apart from the edges, and may come close to one or pass it.
        least = np.maximum(0.1 * (high - low), self.narrowest)
        below, above = np.maximum(median - low, least), np.maximum(high - median, least)
        return Ratios(median, mean, np.vstack([-np.outer(LOWER, below), np.outer(UPPER, above)]))


@lru_cache(maxsize=48)  # enough for one basin, whose periods and audit each ask for its trees
def _booster(packed: bytes) -> lightgbm.Booster:
    return lightgbm.Booster(model_str=zlib.decompress(packed).decode())
