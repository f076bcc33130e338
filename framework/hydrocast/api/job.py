"""One job of a run or a sweep, wherever Hydra's launcher puts it."""

import hashlib
import json
import math
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import Any, cast

from hydra.core.hydra_config import HydraConfig
from omegaconf import DictConfig, OmegaConf

from hydrocast.base.errors import HydrocastError, unknown
from hydrocast.base.files import atomic, folder_name
from hydrocast.base.settings import Settings, UnknownSettingError, build
from hydrocast.base.workers import Failure, attempt
from hydrocast.config.composition import plain
from hydrocast.config.overrides import parse
from hydrocast.engine.experiment import Experiment
from hydrocast.engine.runner import run_experiment
from hydrocast.interfaces.registry import Registry
from hydrocast.memory.staging import Staging
from hydrocast.report import write_report
from hydrocast.results.run_folder import Run

RECEIPT = "receipt.json"
LONGEST_NAME = 120


@dataclass(frozen=True, kw_only=True)
class Tuning(Settings):
    metric: str = "mae_skill"
    """The metric that a tuning sweeper improves, as a median over basins in validation."""

    def shortfall(self, run: Run) -> float:
        """How far the score is from the metric's best value, averaged over leads."""
        medians = run.medians("validation").reindex(columns=[self.metric])[self.metric]
        shortfall = float((medians - run.manifest["metrics"][self.metric]["best"]).abs().mean())
        if math.isnan(shortfall):
            raise HydrocastError(
                f"There is no validation {self.metric} to tune on. See tune.metric."
            )
        return shortfall


def run_job(experiment: Experiment, folder: Path, label: str, staging: Staging) -> Run:
    run = run_experiment(experiment, folder, label)
    staging.keep_in(run.path)
    if run.has_results:
        write_report([run], run.path / "report.html")
    return run


@dataclass(frozen=True)
class SweepJob:
    """Hydra's task function. It leaves a receipt in place of raising, so no job stops another."""

    registry: Registry
    staging: Staging
    swept: tuple[str, ...]  # the keys whose values differ between jobs
    workers: int | None
    tuned: bool
    on_finish: Callable[[Run], None] | None  # only where jobs run in the calling process

    def __call__(self, config: DictConfig) -> float:
        """The job's validation shortfall, which a tuning sweeper minimises."""
        hydra = HydraConfig.get()
        choices = {
            override.key_or_group: override.get_value_element_as_str().replace("'", "")
            for override in parse(hydra.overrides.task)
            if override.key_or_group in self.swept
        }
        receipt: dict[str, Any] = {"job": " ".join(f"{k}={v}" for k, v in choices.items())}
        failure = attempt(lambda: self._run(config, choices, receipt))
        if isinstance(failure, Failure):
            receipt["error"] = self.staging.reworded(failure.reason)
        # Hydra has resolved this path already, and a second time would expand a `${` in it.
        runtime = cast(dict[str, Any], OmegaConf.to_container(hydra.runtime, resolve=False))
        with atomic(Path(runtime["output_dir"]) / RECEIPT) as scratch:
            scratch.write_text(json.dumps(receipt), encoding="utf-8")
        return float(receipt.get("shortfall", math.inf))

    def _run(self, config: DictConfig, choices: dict[str, str], receipt: dict[str, Any]) -> None:
        values = {"workers": self.workers} | plain(config)
        try:
            experiment = self.staging.experiment(values, self.registry)
        except UnknownSettingError as error:
            if "model" in choices and error.args[1] == "model":
                remedy = "To set it for one model of a sweep, use models.NAME.KEY."
                raise HydrocastError(f"{error} {remedy}") from None
            raise
        tuning = build(Tuning, experiment.config.tune, "tune")
        if self.tuned and tuning.metric not in experiment.metrics:
            raise unknown("tune.metric", tuning.metric, experiment.metrics)
        label = receipt["job"] = _label(experiment, choices)
        folder = experiment.config.out / _short(folder_name(label))
        run = run_job(experiment, folder, label, self.staging)
        receipt["run"] = str(run.path)
        if self.on_finish:
            self.on_finish(run)
        if self.tuned and run.failures.empty:  # a trial must not win by losing its hardest basins
            receipt["shortfall"] = tuning.shortfall(run)


def _label(experiment: Experiment, choices: dict[str, str]) -> str:
    """Jobs that differ only in what their model ignores share a label, and so run once."""
    model = experiment.settings["model"]["name"]
    parts = [experiment.label]
    for key, value in choices.items():
        group, _, rest = key.partition(".")
        if key in {"model", "loss"} or (group == "loss" and experiment.loss is None):
            continue
        if group != "models" or rest.startswith(f"{model}."):
            short = rest.removeprefix(f"{model}.") if group in {"model", "models"} else key
            parts.append(f"{short}={value}")
    return ",".join(parts)


def _short(name: str) -> str:
    if len(name) <= LONGEST_NAME:
        return name
    return f"{name[: LONGEST_NAME - 9]}-{hashlib.sha256(name.encode()).hexdigest()[:8]}"
