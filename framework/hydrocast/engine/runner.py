"""Run one experiment over its basins into its run folder, resuming where it stopped."""

import errno
import logging
import time
from collections.abc import Iterable, Iterator, Mapping
from contextlib import AbstractContextManager
from functools import partial
from pathlib import Path

from filelock import Timeout
from tqdm import tqdm

from hydrocast.base.errors import HydrocastError, explain
from hydrocast.base.files import lease
from hydrocast.base.workers import Failure, limit_workers, run_calls
from hydrocast.data.thresholds import GivenThresholds
from hydrocast.engine.basin import run_basin
from hydrocast.engine.experiment import Experiment
from hydrocast.engine.region import fit_regions
from hydrocast.interfaces.dataset import Loader
from hydrocast.interfaces.model import Fit
from hydrocast.interfaces.registry import Registry
from hydrocast.results.run_folder import Run, state_file
from hydrocast.results.writer import LOCK, BasinResult, RunWriter, refuse_foreign

LEASE_SECONDS = 30

log = logging.getLogger(__name__)


def run_experiment(experiment: Experiment, folder: Path, label: str) -> Run:
    """Basins that fail are listed in the run's `failures`; the others still run."""
    started = time.perf_counter()
    refuse_foreign(folder)
    loaders = experiment.loaders()
    thresholds = experiment.thresholds(loaders)
    with limit_workers(experiment.config.workers), _locked(folder):
        writer = RunWriter(folder, experiment.manifest(label))
        _refuse_changed_data(experiment, writer, loaders)
        _repair_models(experiment, loaders, thresholds, writer)
        if not writer.is_complete:
            failures = _run_basins(experiment, loaders, thresholds, writer, label)
            writer.finish(failures, time.perf_counter() - started)
        writer.tidy()
    return Run(folder)


def _results(
    experiment: Experiment,
    regions: dict[int, Fit],
    loaders: Mapping[str, Loader],
    thresholds: Mapping[str, GivenThresholds],
    basins: Iterable[str],
    writer: RunWriter,
) -> Iterator[tuple[str, BasinResult | Failure]]:
    """Run some `basins` of all the `loaders`."""
    left_out, calls = experiment.basin_folds(loaders), {}
    for basin in basins:
        own = (
            writer.checkpoints(basin),
            left_out.get(basin),
            thresholds.get(basin, GivenThresholds({})),
        )
        call = partial(run_basin, experiment, regions, loaders[basin], *own)
        calls[basin] = partial(experiment.registry.call, call)
    return run_calls(calls, experiment.config.cluster)


def _run_basins(
    experiment: Experiment,
    loaders: Mapping[str, Loader],
    thresholds: Mapping[str, GivenThresholds],
    writer: RunWriter,
    label: str,
) -> dict[str, str]:
    """Run and save the basins that are not finished. Returns why any of them failed."""
    regions = {}
    if experiment.model.is_regional:
        regions = experiment.registry.call(partial(fit_regions, experiment, loaders, writer))
    finished, failures = writer.finished(), {}
    waiting = [basin for basin in loaders if basin not in finished]
    results = _results(experiment, regions, loaders, thresholds, waiting, writer)
    for basin, result in tqdm(
        results, label, len(loaders), leave=False, unit="basin", initial=len(finished), disable=None
    ):
        if reason := result.reason if isinstance(result, Failure) else _save(writer, basin, result):
            failures[basin] = reason
    return failures


def _save(writer: RunWriter, basin: str, result: BasinResult) -> str | None:
    """Returns why the model's results cannot be saved. A failing disk stops the whole run."""
    try:
        writer.save(basin, result)
    except Exception as error:
        if isinstance(error, OSError) and error.errno != errno.ENAMETOOLONG:
            raise
        return (
            "Its results cannot be saved: Fit.state takes arrays, and Fit.diagnostics tables, of "
            f"numbers or text. {explain(error)}"
        )
    return None


def _repair_models(
    experiment: Experiment,
    loaders: Mapping[str, Loader],
    thresholds: Mapping[str, GivenThresholds],
    writer: RunWriter,
) -> None:
    """Fit damaged models again. The same data, code and seed give the same model."""
    finished = writer.finished()
    damaged = [basin for basin in finished if writer.is_damaged(basin)]
    if experiment.model.is_regional:
        has_region = finished or state_file(writer.folder, None).exists()
        if damaged or (has_region and writer.is_damaged(None)):
            writer.start_again()
        return
    for basin, result in _results(experiment, {}, loaders, thresholds, damaged, writer):
        if isinstance(result, Failure):
            raise HydrocastError(f"Cannot repair the model of basin {basin}. {result.reason}")
        writer.save_states(basin, result)


def _locked(folder: Path) -> AbstractContextManager[object]:
    folder.mkdir(parents=True, exist_ok=True)
    lock = lease(folder / LOCK, LEASE_SECONDS)
    try:
        return lock.acquire(blocking=False)
    except Timeout:
        log.warning("Waiting for another command that is writing %s.", folder)
        return lock.acquire()


def _digest(registry: Registry, load: Loader) -> str:
    return registry.call(load).digest()


def _refuse_changed_data(
    experiment: Experiment, writer: RunWriter, loaders: Mapping[str, Loader]
) -> None:
    finished = writer.finished()
    calls = {
        basin: partial(_digest, experiment.registry, loaders[basin])
        for basin in finished
        if basin in loaders
    }
    now = dict(run_calls(calls))
    for basin in [*finished, *(loaders if writer.is_complete else ())]:
        if basin not in finished or now.get(basin) != finished[basin]:
            raise HydrocastError(
                f"{writer.folder} holds results from other data (basin {basin} has changed). "
                "Choose another out=FOLDER."
            )
