"""Find the installed plugins, and build them by name."""

from collections.abc import Callable, Mapping
from contextvars import ContextVar
from dataclasses import dataclass, field
from functools import cache, partial
from importlib.metadata import entry_points
from typing import Any

import cloudpickle
import pluggy

from hydrocast.base.errors import HydrocastError, explain, unknown
from hydrocast.base.settings import Settings, build
from hydrocast.interfaces import hookspecs
from hydrocast.interfaces.archive import Archive
from hydrocast.interfaces.dataset import Dataset
from hydrocast.interfaces.loss import Loss
from hydrocast.interfaces.metric import Metric
from hydrocast.interfaces.model import Model
from hydrocast.interfaces.output import Output

KINDS: dict[str, tuple[str, type[Settings]]] = {
    "dataset": ("hydrocast_datasets", Dataset),
    "model": ("hydrocast_models", Model),
    "loss": ("hydrocast_losses", Loss),
    "metric": ("hydrocast_metrics", Metric),
    "output": ("hydrocast_outputs", Output),
    "archive": ("hydrocast_archives", Archive),
}


@dataclass(frozen=True)
class Entry:
    plugin: type[Settings]
    package: str
    version: str = ""


@dataclass
class Registry:
    entries: dict[str, dict[str, Entry]] = field(default_factory=lambda: {k: {} for k in KINDS})
    broken: dict[str, str] = field(default_factory=dict)  # why an entry point gave no plugins

    def add(self, kind: str, name: str, entry: Entry) -> None:
        known = self.entries[kind].get(name)
        if known and known.plugin is entry.plugin:
            return
        # A notebook cell that is run again, or a module that is reloaded, defines a new class.
        in_notebook = known and known.package == entry.package == "__main__"
        if known and not in_notebook and repr(known.plugin) != repr(entry.plugin):
            raise HydrocastError(
                f"Both {known.package} and {entry.package} provide a {kind} named '{name}'. "
                "Uninstall one, or rename its plugin."
            )
        self.entries[kind][name] = entry

    def entry(self, kind: str, name: str) -> Entry:
        if name not in self.entries[kind]:
            raise HydrocastError(f"{unknown(kind, name, self.entries[kind])}{self.load_failures()}")
        return self.entries[kind][name]

    def named(self, name: str) -> list[tuple[str, Entry]]:
        """The plugins of any kind with this name: `mae` is both a loss and a metric."""
        found = [(kind, entries[name]) for kind, entries in self.entries.items() if name in entries]
        if not found:
            names = {name for entries in self.entries.values() for name in entries}
            raise HydrocastError(f"{unknown('plugin', name, names)}{self.load_failures()}")
        return found

    def load_failures(self) -> str:
        return "".join(f" {point} failed to load: {why}" for point, why in self.broken.items())

    def build(self, kind: str, name: str, settings: Mapping[str, Any] | None = None) -> Any:
        """The plugin of that kind and name, with its settings checked."""
        group = f"metric.{name}" if kind == "metric" else kind
        return self.call(partial(build, self.entry(kind, name).plugin, settings or {}, group))

    def call[T](self, function: Callable[[], T]) -> T:
        """Run `function` so that `plugin` finds this registry's plugins, in any process."""
        token = _in_use.set(self)
        try:
            return function()
        finally:
            _in_use.reset(token)

    def __reduce__(self) -> tuple[Any, ...]:
        """Each plugin travels apart, so one that cannot reach a worker stops no run without it."""
        parcels, broken = {}, dict(self.broken)
        for kind, entries in self.entries.items():
            for name, entry in entries.items():
                try:
                    parcels[kind, name] = cloudpickle.dumps(entry)
                except Exception as error:
                    broken[f"The {kind} {name}"] = explain(error)
        return _unpacked, (parcels, broken)


def _unpacked(parcels: dict[tuple[str, str], bytes], broken: dict[str, str]) -> Registry:
    registry = Registry(broken=broken)
    for (kind, name), parcel in parcels.items():
        try:
            registry.entries[kind][name] = cloudpickle.loads(parcel)
        except Exception as error:
            broken[f"The {kind} {name}"] = explain(error)
    return registry


# A plugin made of others finds them in its own registry, which travels with the work.
_in_use = ContextVar[Registry | None]("in_use", default=None)


@cache
def installed() -> Registry:
    """The plugins of every installed package, and those given to `register`."""
    registry = Registry()
    for point in entry_points(group="hydrocast"):
        package, version = (point.dist.name, point.dist.version) if point.dist else (point.name, "")
        try:
            offered = _offered_by(point.load())
        except (Exception, SystemExit) as error:  # one broken package must not stop the others
            registry.broken[f"{package} ({point.value})"] = explain(error)
            continue
        for kind, name, cls in offered:
            registry.add(kind, name, Entry(cls, package, version))
    return registry


def register(name: str, cls: type[Settings]) -> None:
    """Add a plugin that no package installs, such as one written in a notebook.

    Args:
        name: The name that selects it, as in `model=NAME`.
        cls: A subclass of `Dataset`, `Model`, `Loss`, `Metric`, `Output` or `Archive`.
    """
    installed().add(_kind_of(cls), name, Entry(cls, cls.__module__))


def plugin(kind: str, name: str, /, **settings: Any) -> Any:
    """A plugin by name, ready to use: `plugin("dataset", "table", path="river.csv")`.

    Args:
        kind: `dataset`, `model`, `loss`, `metric`, `output` or `archive`.
        name: Its name, as `hydrocast plugins` lists it.
        **settings: Its settings, which are checked as on the command line.

    Returns:
        An instance of the plugin's class.
    """
    return (_in_use.get() or installed()).build(kind, name, settings)


def plugins_of(kind: str, /, **settings: Any) -> list[Any]:
    """Every plugin of a kind, with the same settings."""
    return [plugin(kind, name, **settings) for name in (_in_use.get() or installed()).entries[kind]]


def _offered_by(module: object) -> list[tuple[str, str, type[Settings]]]:
    manager = pluggy.PluginManager("hydrocast")
    manager.add_hookspecs(hookspecs)
    manager.register(module)
    manager.check_pending()
    if not manager.get_hookcallers(module):
        raise HydrocastError("It has no hook. Put @hydrocast.hookimpl above each hook function.")
    return [
        (_kind_of(cls), name, cls)
        for hook, _ in KINDS.values()
        for plugins in getattr(manager.hook, hook)()
        for name, cls in plugins.items()
    ]


def _kind_of(cls: object) -> str:
    for kind, (_, base) in KINDS.items():
        if isinstance(cls, type) and issubclass(cls, base):
            return kind
    raise HydrocastError(
        f"{cls!r} must be a subclass of Dataset, Model, Loss, Metric, Output or Archive."
    )
