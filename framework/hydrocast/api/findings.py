"""Try a plugin against its contract, with settings given as for a run."""

from collections.abc import Iterator, Sequence
from typing import Any

from hydrocast.base.errors import HydrocastError
from hydrocast.base.settings import defaults_of
from hydrocast.checks.contract import EVERY_PLUGIN, Finding
from hydrocast.checks.datasets import DATASET, OpenedDataset
from hydrocast.checks.metrics import METRIC
from hydrocast.checks.models import MODEL, ModelCase
from hydrocast.checks.outputs import OUTPUT
from hydrocast.config.composition import compose
from hydrocast.engine.experiment import Experiment
from hydrocast.interfaces.registry import Entry, installed

PROTOCOLS = {
    "rolling": ["protocol=rolling"],
    "rolling with the weather ahead": ["protocol=rolling", "protocol.future_weather=true"],
    "free_run": ["protocol=free_run"],
}
FULDA = ["dataset.area_km2=2976", "dataset.latitude=50.8"]
FULDA_STEPS = 1096  # three years are enough, and quick


def findings(name: str, overrides: Sequence[str]) -> Iterator[Finding]:
    """The result of each check of each plugin with this name, as soon as it is known."""
    named = installed().named(name)
    if not any(kind == "model" for kind, _ in named):
        _refuse_others(
            overrides, [f"metric.{name}." if k == "metric" else f"{k}." for k, _ in named]
        )
    for kind, entry in named:
        if kind == "model":
            yield from _model_findings(name, entry, overrides)
            continue
        subject, plugin = f"{kind} {name}", _built(kind, name, overrides)
        yield from EVERY_PLUGIN.findings(subject, plugin)
        if kind == "dataset":
            yield from DATASET.findings(subject, OpenedDataset(plugin))
        elif kind == "metric":
            yield from METRIC.findings(subject, plugin)
        elif kind == "output":
            yield from OUTPUT.findings(subject, plugin)
        elif kind == "loss":
            from hydrocast.checks.losses import LOSS  # loads torch

            yield from LOSS.findings(subject, plugin)


def _refuse_others(overrides: Sequence[str], prefixes: list[str]) -> None:
    for override in overrides:
        if not override.lstrip("+").startswith(tuple(prefixes)):
            forms = " or ".join(f"{prefix}KEY=VALUE" for prefix in prefixes)
            raise HydrocastError(f"{override} is no setting of this plugin. Write {forms}.")


def _built(kind: str, name: str, overrides: Sequence[str]) -> Any:
    if kind == "metric":
        settings = compose(overrides).get("metric", {}).get(name, {})
    elif kind in ("output", "archive"):
        settings = compose(overrides).get(kind, {})
    else:
        settings = compose([f"{kind}={name}", *overrides])[kind]
        del settings["name"]
    return installed().build(kind, name, settings)


def _model_findings(name: str, entry: Entry, overrides: Sequence[str]) -> Iterator[Finding]:
    groups = {override.lstrip("+").partition("=")[0].partition(".")[0] for override in overrides}
    on_fulda = not groups & {"dataset", "experiment", "split"}
    defaults = [f"model={name}", "out=unused", *(FULDA if on_fulda else ())]
    if "epochs" in defaults_of(entry.plugin):
        defaults.append("model.epochs=2")
    protocols: dict[str, list[str]] = {"": []} if groups & {"protocol", "experiment"} else PROTOCOLS
    experiments, refusals = {}, []
    for protocol, chosen in protocols.items():
        try:
            values = compose([*defaults, *chosen, *overrides])
            experiments[protocol] = Experiment(values, installed())
        except HydrocastError as refusal:
            refusals.append(refusal)
    if not experiments:  # a model may refuse some protocols; if all, its settings are at fault
        raise refusals[-1]
    first = next(iter(experiments.values()))
    raw = next(iter(first.loaders().values()))()
    if on_fulda and not raw.flow_runs:
        raw = raw.head(FULDA_STEPS)
    yield from EVERY_PLUGIN.findings(f"model {name}", first.model)
    for protocol, experiment in experiments.items():
        case = ModelCase(experiment, raw)
        yield from MODEL.findings(f"model {name}, {protocol}".rstrip(", "), case)
