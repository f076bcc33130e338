"""The fit that a regional model makes on all basins, before it is fitted to each."""

import hashlib
from collections.abc import Mapping, Sequence
from dataclasses import replace
from functools import partial
from pathlib import Path

from hydrocast.base.errors import HydrocastError
from hydrocast.base.times import format_time
from hydrocast.base.workers import Failure, attempt
from hydrocast.data.record import Record
from hydrocast.engine.experiment import Experiment
from hydrocast.engine.fold_setup import prepare
from hydrocast.interfaces.dataset import Loader
from hydrocast.interfaces.model import Fit, Training
from hydrocast.results.writer import RunWriter

FitArguments = tuple[Record, Training]


def fit_regions(
    experiment: Experiment, loaders: Mapping[str, Loader], writer: RunWriter
) -> list[Fit]:
    """A fit for each fold, on every basin that can be read. The rest fail in their own turn."""
    attempts = (
        attempt(partial(_folds, experiment, load, writer.work)) for load in loaders.values()
    )
    by_basin = [folds for folds in attempts if not isinstance(folds, Failure)]
    by_fold = enumerate(zip(*by_basin, strict=True), 1)
    return [_fit_region(experiment, basins, fold, writer) for fold, basins in by_fold]


def _folds(experiment: Experiment, load: Loader, checkpoints: Path) -> list[FitArguments]:
    return [setup.fit_arguments(checkpoints) for setup in prepare(experiment, load())]


def _fit_region(
    experiment: Experiment, basins: Sequence[FitArguments], fold: int, writer: RunWriter
) -> Fit:
    ends = {record.basin: record.times[-1] for record, _ in basins}
    if not experiment.split.dates and len(set(ends.values())) > 1:
        first, last = min(ends, key=ends.__getitem__), max(ends, key=ends.__getitem__)
        raise HydrocastError(
            f"Basin {last} would train until {format_time(ends[last])}, during the test of basin "
            f"{first}. A regional model needs dates: add split.test=[FIRST,LAST]."
        )
    digest = hashlib.sha256(" ".join(record.digest() for record, _ in basins).encode()).hexdigest()
    if saved := writer.saved_region(fold, digest):
        return saved
    if writer.finished():
        raise HydrocastError(
            f"{writer.folder} holds a regional fit on other data. Choose another out=FOLDER."
        )
    checkpoints = writer.work / "region" / f"{digest[:16]}-{fold}"
    fit = experiment.model.fit_region(
        [(record, replace(training, checkpoints=checkpoints)) for record, training in basins]
    )
    writer.save_region(fold, digest, fit)
    return replace(fit, diagnostics={})
