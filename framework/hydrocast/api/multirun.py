"""Hand a sweep to Hydra's sweeper and launcher, and gather what its jobs leave behind."""

import json
import secrets
import shutil
from pathlib import Path
from typing import Any

import loky
from hydra.errors import HydraException
from omegaconf import DictConfig, OmegaConf

from hydrocast.api.job import RECEIPT, SweepJob
from hydrocast.api.results import Results
from hydrocast.base.errors import explain
from hydrocast.base.files import write_csv
from hydrocast.config.composition import CONFIG
from hydrocast.config.overrides import escaped, from_keywords, parse
from hydrocast.interfaces.registry import installed
from hydrocast.memory.staging import Staging
from hydrocast.report import write_report
from hydrocast.results.run_folder import find_runs
from hydrocast.results.writer import refuse_foreign
from hydrocast.tracking import Tracker

SWEEP_FILES = ".hydra"  # also what marks a folder as a sweep's


def run_sweep(
    hydra: Any, config: DictConfig, typed: list[str], tracker: Tracker, staging: Staging
) -> Results:
    folder = Path(config.out).expanduser().resolve()
    refuse_foreign(folder, marker=SWEEP_FILES)
    scratch = folder / SWEEP_FILES / secrets.token_hex(4)
    job = _job(config, typed, tracker, staging)
    # Absolute, as a launcher may start its jobs in another working folder.
    places = map(escaped, from_keywords({"hydra.sweep.dir": scratch, "++out": folder}))
    crash = []
    tracker.warm_up()
    try:
        hydra.multirun(
            CONFIG,
            job,
            [*_defaults(config), *typed, *places],
            with_log_configuration=False,
        )
    except Exception as error:  # such as a launcher's dead worker: the finished jobs still count
        if isinstance(error, HydraException) and not any(scratch.glob(f"*/{RECEIPT}")):
            shutil.rmtree(scratch, ignore_errors=True)
            raise
        reason = f"The sweep stopped early; the same command resumes it. {explain(error):.300}"
        crash = [{"job": "", "error": reason}]

    files = sorted(scratch.glob(f"*/{RECEIPT}"), key=lambda file: int(file.parent.name))
    results = Results(folder, [*(json.loads(file.read_bytes()) for file in files), *crash])
    if (best := scratch / "optimization_results.yaml").exists():
        best.replace(folder / best.name)
    if not crash:  # otherwise the launcher's logs may hold the cause
        shutil.rmtree(scratch, ignore_errors=True)
    write_csv(results.problems, folder / "failures.csv")
    for run in results.runs:
        tracker.log(run)
    if results.runs:
        # Ranking a tuning's trials by their test scores would invite choosing by them.
        write_report(
            results.runs[:1] if results.tuned else find_runs(folder), folder / "report.html"
        )
    return results


def _job(config: DictConfig, typed: list[str], tracker: Tracker, staging: Staging) -> SweepJob:
    preset = [f"{key}={value}" for key, value in (config.hydra.sweeper.get("params") or {}).items()]
    overrides = parse([*preset, *typed])
    latest = {override.key_or_group: override for override in overrides}
    choices = config.hydra.runtime.choices
    is_local = choices["hydra/launcher"] == "basic"
    # Other launchers fill the cores with jobs, so a job keeps to the cores that it was given.
    granted = (
        OmegaConf.select(config.hydra.launcher, key)
        for key in ("cpus_per_task", "ray.remote.num_cpus")
    )
    return SweepJob(
        installed(),
        staging,
        swept=tuple(key for key, override in latest.items() if override.is_sweep_override()),
        workers=None if is_local else max(1, *(int(cores or 1) for cores in granted)),
        tuned=choices["hydra/sweeper"] != "basic",
        on_finish=tracker.log if is_local else None,
    )


def _defaults(config: DictConfig) -> list[str]:
    """Safer values for what the chosen Hydra plugins leave unset."""
    launcher, sweeper = config.hydra.runtime.choices["hydra/launcher"], config.hydra.sweeper
    defaults = []
    if launcher == "submitit_local" and sweeper.get("max_batch_size", 0) is None:
        jobs = max(1, loky.cpu_count() // (config.hydra.launcher.cpus_per_task or 1))
        defaults.append(f"hydra.sweeper.max_batch_size={jobs}")  # it starts a whole batch at once
    if launcher == "ray" and "object_store_memory" not in config.hydra.launcher.ray.init:
        # The launcher's own 75 MB makes Ray refuse to join a cluster.
        defaults.append("++hydra.launcher.ray.init.object_store_memory=null")
    if sweeper.get("sampler") and sweeper.sampler.get("seed", 0) is None:
        defaults.append("hydra.sweeper.sampler.seed=0")  # the same trials again, so tuning resumes
    return defaults
