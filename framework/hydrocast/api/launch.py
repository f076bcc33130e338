"""From overrides to finished, reported and tracked runs."""

import json
import secrets
import shutil
from collections.abc import Sequence
from dataclasses import dataclass
from datetime import datetime
from pathlib import Path
from typing import Any

import pandas as pd
from hydra.core.override_parser.overrides_parser import OverridesParser
from hydra.types import RunMode
from omegaconf import DictConfig

from hydrocast.api.composition import CONFIG, hydra_session, plain
from hydrocast.api.job import RECEIPT, SweepJob, run_job
from hydrocast.api.overrides import for_hydra, from_keywords
from hydrocast.errors import HydrocastError
from hydrocast.experiment import Experiment
from hydrocast.files import write_csv
from hydrocast.registry import installed
from hydrocast.report import write_report
from hydrocast.run_folder import Run, find_runs
from hydrocast.settings import build
from hydrocast.tracking import Tracker, Tracking

SWEEP_FILES = ".hydra"  # also what marks a folder as a sweep's


@dataclass(frozen=True)
class Results:
    folder: Path
    runs: list[Run]  # those that have results
    problems: pd.DataFrame  # job, basin, reason

    @property
    def failures(self) -> list[str]:
        """A line for each cause, with the jobs and basins that it struck."""
        lines = []
        several_jobs = (self.folder / SWEEP_FILES).exists()
        for reason, struck in self.problems.groupby("reason", sort=False):
            jobs = _some(struck["job"]) if several_jobs else ""
            basins = _some(struck["basin"])
            place = ", ".join(filter(None, [jobs, f"basin {basins}" if basins else ""]))
            lines.append(f"{place}: {reason}" if place else str(reason))
        return lines


def launch(overrides: Sequence[str], multirun: bool) -> Results:
    if not any(override.lstrip("+").startswith("out=") for override in overrides):
        overrides = [
            *overrides,
            f"out=runs/{datetime.now():%Y-%m-%d_%H%M%S}_{secrets.token_hex(2)}",
        ]
    with hydra_session() as hydra:
        typed = [for_hydra(override, multirun) for override in overrides]
        config = hydra.compose_config(CONFIG, typed, RunMode.MULTIRUN if multirun else RunMode.RUN)
        tracker = Tracker(build(Tracking, plain(config).get("tracking", {}), "tracking"))
        with tracker:
            if multirun or config.hydra.mode == RunMode.MULTIRUN:
                return _sweep(hydra, config, typed, tracker)
            experiment = Experiment.from_values(plain(config), installed())
            tracker.warm_up()
            run = run_job(experiment, experiment.config.out, experiment.label)
            tracker.log(run)
            return _results(run.path, [{"job": run.label, "run": str(run.path)}])


def _sweep(hydra: Any, config: DictConfig, typed: list[str], tracker: Tracker) -> Results:
    folder = Path(config.out).expanduser().resolve()
    if folder.is_file() or (not (folder / SWEEP_FILES).exists() and any(folder.glob("[!.]*"))):
        raise HydrocastError(f"{folder} already holds other files. Choose another out=FOLDER.")
    scratch = folder / SWEEP_FILES / secrets.token_hex(4)
    preset = [f"{key}={value}" for key, value in (config.hydra.sweeper.get("params") or {}).items()]
    latest = {
        o.key_or_group: o for o in OverridesParser.create().parse_overrides([*preset, *typed])
    }
    choices = config.hydra.runtime.choices
    is_local = choices["hydra/launcher"] == "basic"
    job = SweepJob(
        installed(),
        swept=tuple(key for key, override in latest.items() if override.is_sweep_override()),
        launcher=choices["hydra/launcher"],
        tuned=choices["hydra/sweeper"] != "basic",
        on_finish=tracker.log if is_local else None,
    )
    # Absolute, as a launcher may start its jobs in another working folder.
    places = [*from_keywords({"hydra.sweep.dir": scratch}), *from_keywords({"++out": folder})]
    tracker.warm_up()
    hydra.multirun(CONFIG, job, [*typed, *places], with_log_configuration=False)

    files = sorted(scratch.glob(f"*/{RECEIPT}"), key=lambda file: int(file.parent.name))
    results = _results(folder, [json.loads(file.read_text(encoding="utf-8")) for file in files])
    if (best := scratch / "optimization_results.yaml").exists():
        best.replace(folder / best.name)
    if results.problems.empty:  # otherwise a launcher's logs may hold the cause
        shutil.rmtree(scratch, ignore_errors=True)
    write_csv(results.problems, folder / "failures.csv")
    for run in results.runs:
        tracker.log(run)
    if results.runs:
        write_report(find_runs(folder), folder / "report.html")
    return results


def _results(folder: Path, receipts: list[dict[str, str]]) -> Results:
    runs = [Run(Path(path)) for path in dict.fromkeys(r["run"] for r in receipts if "run" in r)]
    problems = [(r["job"], "", r["error"]) for r in receipts if "error" in r]
    problems += [(run.label, basin, why) for run in runs for basin, why in run.failures.to_numpy()]
    table = pd.DataFrame(problems, columns=["job", "basin", "reason"], dtype="str")
    return Results(folder, [run for run in runs if run.has_results], table.drop_duplicates())


def _some(names: "pd.Series[str]") -> str:
    distinct = [name for name in names.unique() if name]
    return ", ".join(distinct[:5]) + (f" and {len(distinct) - 5} more" if len(distinct) > 5 else "")
