"""Train a network on observed flows first, and then on its own forecasts.

Until its forecasts are fair, they would teach it to ignore the flow that it is given.
"""

from collections.abc import Sequence
from dataclasses import replace

from hydrocast import Fit, Record, Training
from hydrocast_plugins.toolkit.neural.pipeline import Pipeline
from hydrocast_plugins.toolkit.neural.training import WEIGHTS


def fit(stages: Sequence[Pipeline], record: Record, training: Training) -> Fit:
    """Train on one basin, each stage from the weights of the one before."""
    fits: list[Fit] = []
    for stage in stages:
        fits.append(replace(stage, tuning_rate=1.0).fit(record, _after(fits, training)))
    return _joined(fits)


def fit_region(stages: Sequence[Pipeline], basins: Sequence[tuple[Record, Training]]) -> Fit:
    """The same on all `basins` at once."""
    fits: list[Fit] = []
    for stage in stages:
        fits.append(stage.fit_region([(record, _after(fits, one)) for record, one in basins]))
    return _joined(fits)


def _after(fits: Sequence[Fit], training: Training) -> Training:
    state = fits[-1].state if fits else {}
    return replace(
        training,
        seed=training.seed + sum(len(one.diagnostics["training"]) for one in fits),
        checkpoints=training.checkpoints and training.checkpoints / f"stage{len(fits)}",
        shared={name: values for name, values in state.items() if name.startswith(WEIGHTS)},
    )


def _joined(fits: Sequence[Fit]) -> Fit:
    """The last fit, with the learning curve of any first stage, whose losses do not compare."""
    earlier = {"training_on_observed": fits[0].diagnostics["training"]} if len(fits) > 1 else {}
    return replace(fits[-1], diagnostics={**fits[-1].diagnostics, **earlier})
