"""Runs that differ only in their seed are repeats of one model, not rivals."""

import re
from collections.abc import Sequence

from hydrocast.results.comparable import grouped
from hydrocast.results.run_folder import Run


def by_seeds(runs: Sequence[Run]) -> list[list[Run]]:
    """The runs in groups that share their settings, code and data, each in order of seed."""
    return [sorted(group, key=_seed) for group in grouped(runs, _is_repeat)]


def label_of(seeds: Sequence[Run]) -> str:
    """The label that a group shares."""
    return re.sub(r",seed=\d+", "", seeds[0].label) if len(seeds) > 1 else seeds[0].label


def _is_repeat(run: Run, group: Sequence[Run]) -> bool:
    ours, theirs = (
        (one.config | {"seed": 0}, one.manifest["plugins"], one.manifest["input_hash"])
        for one in (run, group[0])
    )
    return ours == theirs and _seed(run) not in map(_seed, group)


def _seed(run: Run) -> int:
    return int(run.config["seed"])
