"""The warnings of all basins together, for the page and for its verdict."""

import json
from collections.abc import Sequence

import numpy as np
import pandas as pd

from hydrocast.analysis.flood_warnings import COUNTS, warning_tables
from hydrocast.report.packing import Data
from hydrocast.report.standings import Standings
from hydrocast.report.wording import counted, duration

KEYS = ["model", "threshold", "lead"]
MOST_THRESHOLDS = 6
MOST_RANKS = 20  # bars of a histogram


class PooledWarnings:
    """Counts are summed over the basins, and scores are their medians."""

    def __init__(self, standings: Standings, basins: Sequence[str]) -> None:
        self._standings, comparison = standings, standings.comparison
        self._tables = warning_tables(comparison, basins, standings.ranked)
        flows = self._tables["warnings"].groupby("threshold")["flow"]
        commonest = flows.size().nlargest(MOST_THRESHOLDS).index
        self.thresholds = flows.median()[commonest].sort_values().index.tolist()
        first = self._tables["first_warnings"].set_index(KEYS[:2])["steps_of_warning"]
        warned = first.where(first > 0).groupby(KEYS[:2])
        self._floods = warned.agg(floods="size", warned="count", steps="median")

    def data(self) -> Data:
        shown = {
            name: table[table["lead"].isin(self._standings.leads)]
            for name, table in self._tables.items()
            if "lead" in table
        }
        by_case = shown["warnings"].groupby(KEYS, sort=False)
        scores = by_case[COUNTS].sum().join(by_case[["brier", "brier_skill", "roc_area"]].median())
        floods = self._floods.assign(notice=self._floods["steps"].map(self._notice))
        roc = shown["roc"].drop(columns="basin").groupby([*KEYS, "chance"]).mean()
        tables = {"scores": scores, "floods": floods, "roc": roc}
        tables |= {
            "reliability": _reliability(shown["reliability"]),
            "ranks": _ranks(shown["ranks"]),
        }
        return {"thresholds": self.thresholds, "leads": self._standings.leads} | {
            name: json.loads(table.reset_index().to_json(orient="records", double_precision=4))
            for name, table in tables.items()
        }

    def sentence(self) -> str:
        """How the best model warned of the highest threshold that the river passed."""
        reference, *models = self._standings.ranked
        name = next((model for model in models if model.column != "mean"), reference).name
        for threshold in reversed(self.thresholds):
            if (name, threshold) in self._floods.index:
                floods, warned, steps = self._floods.loc[[(name, threshold)]].to_numpy()[0]
                notice = f", typically {self._notice(steps)} ahead" if warned else ""
                return (
                    f"The flow rose past the threshold “{threshold}” "
                    f"{counted(int(floods), 'time')}. "
                    f"{name} warned of {int(warned):,} of those{notice}."
                )
        return ""

    def _notice(self, steps: float) -> str:
        return "" if np.isnan(steps) else duration(self._standings.comparison, round(steps))


def _reliability(rows: pd.DataFrame) -> pd.DataFrame:
    shares = ["chance", "observed_share"]
    weighted = rows.assign(**{name: rows[name] * rows["n"] for name in shares})
    sums = weighted.groupby([*KEYS, "tenth"])[[*shares, "n"]].sum().query("n > 0")
    return sums.assign(**{name: sums[name] / sums["n"] for name in shares})


def _ranks(rows: pd.DataFrame) -> pd.DataFrame:
    """In bars of neighbouring ranks, each as a multiple of what an honest ensemble gives."""
    by_case = rows.groupby(["basin", "model", "lead"])
    ranks = by_case["rank"].transform("size")
    bars = ranks.clip(upper=MOST_RANKS)
    honest = by_case["n"].transform("mean")
    place = ((rows["rank"] + 0.5) / ranks * bars // 1 + 0.5) / bars
    sums = (
        rows.assign(place=place, honest=honest)
        .groupby(["model", "lead", "place"])[["n", "honest"]]
        .sum()
    )
    return (sums["n"] / sums["honest"]).to_frame("times")
