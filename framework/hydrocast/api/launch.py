"""From overrides to finished, reported and tracked runs."""

import secrets
from collections.abc import Sequence
from datetime import datetime

from hydra.types import RunMode

from hydrocast.api.job import run_job
from hydrocast.api.multirun import run_sweep
from hydrocast.api.results import Results
from hydrocast.base.settings import build
from hydrocast.config.composition import CONFIG, hydra_session, plain
from hydrocast.config.overrides import for_hydra
from hydrocast.interfaces.registry import installed
from hydrocast.memory.staging import NO_TABLES, Staging
from hydrocast.tracking import Tracker, Tracking


def launch(overrides: Sequence[str], multirun: bool, staging: Staging = NO_TABLES) -> Results:
    if not any(override.lstrip("+").startswith("out=") for override in overrides):
        name = f"{datetime.now():%Y-%m-%d_%H%M%S}_{secrets.token_hex(2)}"
        overrides = [*overrides, f"out=runs/{name}"]
    with hydra_session() as hydra:
        typed = for_hydra(overrides, multirun)
        config = hydra.compose_config(CONFIG, typed, RunMode.MULTIRUN if multirun else RunMode.RUN)
        values = plain(config)
        with Tracker(build(Tracking, values.get("tracking", {}), "tracking")) as tracker:
            if multirun or config.hydra.mode == RunMode.MULTIRUN:
                return run_sweep(hydra, config, typed, tracker, staging)
            experiment = staging.experiment(values, installed())
            tracker.warm_up()
            run = run_job(experiment, experiment.config.out, experiment.label, staging)
            tracker.log(run)
            return Results(run.path, [{"job": run.label, "run": str(run.path)}])
