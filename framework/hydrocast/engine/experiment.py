"""One job's settings, checked and built into plugins."""

from collections.abc import Collection, Mapping
from dataclasses import dataclass, field, replace
from functools import partial
from pathlib import Path
from typing import Annotated, Any, Literal

from pydantic import AfterValidator, Field, NonNegativeInt, PositiveInt

from hydrocast.base.errors import HydrocastError, unknown
from hydrocast.base.settings import Names, Settings, build, values_of
from hydrocast.base.workers import Failure, attempt, limit_workers
from hydrocast.data.cleaning import Cleaning
from hydrocast.data.networks import basin_folds
from hydrocast.data.split import Split
from hydrocast.data.thresholds import GivenThresholds, read_thresholds
from hydrocast.engine.provenance import file_digest, fingerprint, versions
from hydrocast.evaluation.protocols import AUTO, MAX_LEAD, PROTOCOLS, Protocol
from hydrocast.interfaces.dataset import Dataset, Loader
from hydrocast.interfaces.loss import Loss
from hydrocast.interfaces.metric import Metric
from hydrocast.interfaces.model import Model
from hydrocast.interfaces.registry import Registry

Group = dict[str, Any]


def _edges(edges: tuple[float, ...]) -> tuple[float, ...]:
    if len(edges) == 1 or list(edges) != sorted(set(edges)) or any(not 0 <= e <= 1 for e in edges):
        raise ValueError("Give rising fractions between 0 and 1, such as [0,0.5,1]")
    return edges


@dataclass(frozen=True, kw_only=True)
class Config(Settings):
    """The top level of the settings. The groups are checked by the classes that they name."""

    dataset: Group
    model: Group
    protocol: Group
    loss: Group | None = None
    split: Group = field(default_factory=dict)
    clean: Group = field(default_factory=dict)
    models: dict[str, Group] = field(default_factory=dict)
    """Settings for one model of a sweep: `models.lstm.epochs=10`."""
    metrics: Annotated[Names, Field(min_length=1)]
    """The metrics to report."""
    metric: dict[str, Group] = field(default_factory=dict)
    """Settings for one metric: `metric.NAME.KEY=VALUE`."""
    bands: Annotated[tuple[float, ...], AfterValidator(_edges)] = (0, 0.1, 0.5, 0.9, 1)
    """The edges of the flow bands, as fractions of non-exceedance."""
    band_by: Literal["observed", "issue"] = "observed"
    """Whether a step's band follows its observed flow or the flow at its issue time."""
    thresholds: Path | None = None
    """A table of `basin`, `name` and `flow`: the flows that each gauge warns of."""
    weather_worth: bool = True
    """With weather forecasts, also fit the model with none and with the observed weather ahead, to
    say what they were worth. It takes up to three times as long."""
    seed: NonNegativeInt = 0
    """Each basin's seed is made from this and its id."""
    device: Literal["auto", "cpu", "cuda"] = "auto"
    """Where networks run."""
    workers: PositiveInt | None = None
    """The number of processes. By default, one for each core."""
    cluster: str | None = None
    """The address of a Ray cluster, or `auto`, to spread a job's basins over."""
    out: Path
    """The run folder, or the folder of a sweep's runs. By default, a new one under `runs`."""
    tracking: Group = field(default_factory=dict)
    tune: Group = field(default_factory=dict)


class Experiment:
    def __init__(self, values: Mapping[str, Any], registry: Registry) -> None:
        self.config = config = build(Config, values)
        self.registry = registry
        # Everything that decides the results, as plain values: a finished run must match both.
        self.settings: Group = {"loss": None}
        self.code: dict[str, str] = {}

        def plugin(kind: str, group: Group) -> Any:
            name, given = _name_and_rest(group)
            built = registry.build(kind, name, given)
            self.settings[kind] = {"name": name, **values_of(built)}
            self.code[f"{kind} {name}"] = fingerprint(registry.entry(kind, name), built, registry)
            return built

        for kind, groups in (("model", config.models), ("metric", config.metric)):
            for name in groups:
                registry.entry(kind, name)
        self.dataset: Dataset = plugin("dataset", config.dataset)
        overrides = config.models.get(config.model["name"], {})
        self.model: Model = plugin("model", config.model | overrides)
        self.loss: Loss | None = None
        if self.model.default_loss:
            self.loss = plugin("loss", {"name": self.model.default_loss, **(config.loss or {})})
        self.metrics: dict[str, Metric] = {
            n: plugin("metric", {**_metric_settings(n, config, registry), "name": n})
            for n in config.metrics
        }
        protocol_name, protocol_values = _name_and_rest(config.protocol)
        if protocol_name not in PROTOCOLS:
            raise unknown("protocol", protocol_name, PROTOCOLS)
        if protocol_values.get("leads") == AUTO:
            del protocol_values["leads"]
            if self.model.imports_forecasts:
                protocol_values["leads"] = self._imported_leads()
        self.protocol: Protocol = build(PROTOCOLS[protocol_name], protocol_values, "protocol")
        self.cleaning = build(Cleaning, config.clean, "clean")
        self.split = build(Split, config.split, "split")
        is_import = self.model.imports_forecasts and not self.model.needs_training
        if is_import and not self.split.given and self.split.folds == 1:
            self.split = replace(self.split, test=1.0)
        self.settings |= {
            "protocol": {"name": protocol_name, **values_of(self.protocol)},
            "clean": values_of(self.cleaning),
            "split": values_of(self.split),
            "metrics": list(self.metrics),
            "metric": {name: given for name, m in self.metrics.items() if (given := values_of(m))},
            "bands": list(config.bands),
            "band_by": config.band_by,
            "seed": config.seed,
        }
        if config.thresholds:
            self.settings["thresholds"] = str(config.thresholds)
            self.code["thresholds"] = file_digest(config.thresholds)
        self.task = replace(self.protocol.task(), device=config.device, loss=self.loss or Loss())
        if self.task.free_run and config.band_by == "issue":
            raise HydrocastError("A free run has no flow at the issue time. Use band_by=observed.")
        self.model.check(self.task)
        if (
            self.split.by == "basin"
            and self.model.needs_training
            and not self.model.serves_ungauged
        ):
            raise HydrocastError(
                "split.by=basin tests basins that no fit has seen, which needs a regional model. "
                "Use model=regional_lstm or, for another network, add model.regional=true."
            )

    @property
    def label(self) -> str:
        """The model's name, with its loss if it has one."""
        return "-".join(self.settings[k]["name"] for k in ("model", "loss") if self.settings[k])

    def loaders(self, known_as: str = "") -> dict[str, Loader]:
        with limit_workers(self.config.workers):
            loaders = self.registry.call(partial(self.dataset.open, known_as))
            return dict(self.model.with_forecasts(loaders, self.dataset))

    def thresholds(self, basins: Collection[str]) -> dict[str, GivenThresholds]:
        if not (path := self.config.thresholds):
            return {}
        return read_thresholds(path, basins, self.dataset.is_named_by_file(basins))

    def _imported_leads(self) -> list[int]:
        """Those of the first basin that can be read. If none can, the run itself says why."""
        for load in self.loaders().values():
            record = attempt(partial(self.registry.call, load))
            if not isinstance(record, Failure) and record.flow_runs:
                return record.flow_runs.leads.clip(max=MAX_LEAD).tolist()
        return [1]

    def basin_folds(self, basins: Collection[str]) -> dict[str, int]:
        """The fold that leaves each basin out, if the split is by basin."""
        if self.split.by != "basin":
            return {}
        return basin_folds(basins, self.dataset.gauge_rows(basins), self.split.folds)

    def manifest(self, label: str) -> dict[str, Any]:
        """The part of `run.json` that says what was run."""
        return {
            "label": label,
            "config": self.settings,
            "reference": self.protocol.reference,
            "imports_forecasts": self.model.imports_forecasts,
            "metrics": {name: {"best": m.best, "unit": m.unit} for name, m in self.metrics.items()},
            "plugins": self.code,
            "versions": versions(),
        }


def _metric_settings(name: str, config: Config, registry: Registry) -> Group:
    """A metric's own settings, and those that it shares with others, such as a threshold."""

    def shared(metric: str) -> tuple[str, ...]:
        return getattr(registry.entry("metric", metric).plugin, "shared", ())

    settings = dict(config.metric.get(name, {}))
    for other, given in config.metric.items():
        for key in {*shared(name)} & {*shared(other)} & given.keys():
            if given[key] is not None and config.thresholds:
                raise HydrocastError(f"Give either thresholds=FILE or metric.{other}.{key}.")
            if str(settings.setdefault(key, given[key])) != str(given[key]):
                raise HydrocastError(
                    f"metric.{name} and metric.{other} share one {key}. Give it once."
                )
    return settings


def _name_and_rest(group: Group) -> tuple[str, Group]:
    return str(group.get("name")), {key: value for key, value in group.items() if key != "name"}
