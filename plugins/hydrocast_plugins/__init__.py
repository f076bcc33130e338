"""The built-in plugins. Each module of the six packages lists its own in `PLUGINS`.

Every command imports all of those modules, so they load heavy libraries only when used.
"""

from importlib import import_module
from pkgutil import iter_modules
from typing import Any

from hydrocast import hookimpl


def _plugins_in(kind: str) -> dict[str, Any]:
    package = f"{__name__}.{kind}"
    modules = iter_modules(import_module(package).__path__, f"{package}.")
    return {name: cls for m in modules for name, cls in import_module(m.name).PLUGINS.items()}


@hookimpl
def hydrocast_datasets() -> dict[str, Any]:
    return _plugins_in("datasets")


@hookimpl
def hydrocast_models() -> dict[str, Any]:
    return _plugins_in("models")


@hookimpl
def hydrocast_losses() -> dict[str, Any]:
    return _plugins_in("losses")


@hookimpl
def hydrocast_metrics() -> dict[str, Any]:
    return _plugins_in("metrics")


@hookimpl
def hydrocast_outputs() -> dict[str, Any]:
    return _plugins_in("outputs")


@hookimpl
def hydrocast_archives() -> dict[str, Any]:
    return _plugins_in("archives")
