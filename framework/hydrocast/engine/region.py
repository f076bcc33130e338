"""The fit that a regional model makes on all basins, before it is fitted to each."""

import hashlib
from collections.abc import Mapping, Sequence
from dataclasses import replace
from functools import partial

from hydrocast.base.errors import HydrocastError
from hydrocast.base.times import format_time
from hydrocast.base.workers import Failure, attempt
from hydrocast.data.record import Record
from hydrocast.data.split import Split
from hydrocast.engine.experiment import Experiment
from hydrocast.engine.fold_setup import FoldSetup, prepare
from hydrocast.interfaces.dataset import Loader
from hydrocast.interfaces.model import Fit, Training
from hydrocast.results.writer import RunWriter

FitArguments = tuple[Record, Training]


def fit_regions(
    experiment: Experiment, loaders: Mapping[str, Loader], writer: RunWriter
) -> dict[int, Fit]:
    """A fit for each fold, on every basin that can be read. The rest fail in their own turn."""
    attempts = {b: attempt(partial(_prepared, experiment, load)) for b, load in loaders.items()}
    setups = {b: folds for b, folds in attempts.items() if not isinstance(folds, Failure)}
    gauged = {b: f for b, f in setups.items() if not any(s.basin.is_ungauged for s in f.values())}
    left_out, fits = experiment.basin_folds(loaders), {}
    for fold in range(1, experiment.split.folds + 1):
        members = [
            setup.fit_arguments(writer.work)
            for basin, folds in gauged.items()
            if left_out.get(basin) != fold and (setup := folds.get(1 if left_out else fold))
        ]
        ungauged = bool(left_out) or len(gauged) < len(setups)
        if basins := [(record, replace(each, ungauged=ungauged)) for record, each in members]:
            fits[fold] = _fit_region(experiment, basins, fold, writer)
    return fits


def _prepared(experiment: Experiment, load: Loader) -> dict[int, FoldSetup]:
    return prepare(experiment, load())


def _require_common_tests(split: Split, basins: Sequence[FitArguments]) -> None:
    """Basins share their storms, so none may train during another's test."""
    if split.has_time_folds:
        if "test" not in split.dates and len({training.test_span for _, training in basins}) > 1:
            raise HydrocastError(
                "The basins' flows cover different times, so one would train during another's "
                "test. Give the years that the folds divide: add split.test=[FIRST,LAST]."
            )
        return
    ends = {record.basin: record.times[-1] for record, _ in basins}
    if not split.dates and len(set(ends.values())) > 1:
        first, last = min(ends, key=ends.__getitem__), max(ends, key=ends.__getitem__)
        raise HydrocastError(
            f"Basin {last} would train until {format_time(ends[last])}, during the test of basin "
            f"{first}. A regional model needs dates: add split.test=[FIRST,LAST]."
        )


def _fit_region(
    experiment: Experiment, basins: Sequence[FitArguments], fold: int, writer: RunWriter
) -> Fit:
    _require_common_tests(experiment.split, basins)
    records = " ".join(f"{record.digest()} {training.ungauged}" for record, training in basins)
    digest = hashlib.sha256(records.encode()).hexdigest()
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
