"""Compose settings with Hydra, with every plugin as an option of its group."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from importlib.resources import files
from typing import Any, cast

from hydra import initialize_config_module
from hydra.core.config_store import ConfigStore
from hydra.core.global_hydra import GlobalHydra
from hydra.errors import HydraException, MissingConfigException
from hydra.types import RunMode
from omegaconf import DictConfig, OmegaConf
from omegaconf.errors import OmegaConfBaseException

from hydrocast.base.errors import HydrocastError, unknown
from hydrocast.base.settings import defaults_of
from hydrocast.config.overrides import for_hydra
from hydrocast.evaluation.protocols import AUTO, PROTOCOLS
from hydrocast.interfaces.registry import installed

CONFIG = "config"


def _bundled(name: str) -> str:
    return str(files("hydrocast_conf") / name)


@contextmanager
def hydra_session() -> Iterator[Any]:
    """Hydra, ready to compose and sweep. Its errors leave as one line."""
    options: dict[str, Any] = {
        kind: {name: entry.plugin for name, entry in installed().entries[kind].items()}
        for kind in ("dataset", "model", "loss")
    }
    for group, plugins in (options | {"protocol": PROTOCOLS}).items():
        for name, plugin in plugins.items():
            defaults = {"name": name, **defaults_of(plugin)}
            if group == "protocol" and "leads" in defaults:  # an imported forecast has its own
                defaults["leads"] = AUTO
            ConfigStore.instance().store(name, defaults, group, replace=True)
    OmegaConf.register_resolver("bundled", _bundled, replace=True)
    # The caller may be a Hydra application of its own; the block puts its state back.
    outer = GlobalHydra.instance().hydra
    GlobalHydra.instance().clear()
    try:
        with initialize_config_module("hydrocast_conf", "hydrocast"):
            yield GlobalHydra.instance().hydra
    except MissingConfigException as error:
        group, _, name = str(error.missing_cfg_file).rpartition("/")
        causes = installed().load_failures()
        raise HydrocastError(f"{unknown(group, name, error.options or ())}{causes}") from None
    except (HydraException, OmegaConfBaseException) as error:
        raise HydrocastError(_one_line(error)) from None
    finally:
        GlobalHydra.instance().hydra = outer


def plain(config: DictConfig) -> dict[str, Any]:
    """The settings as plain values, without Hydra's own."""
    ours = OmegaConf.masked_copy(config, [str(key) for key in config if key != "hydra"])
    try:
        return cast(dict[str, Any], OmegaConf.to_container(ours, resolve=True))
    except OmegaConfBaseException as error:
        raise HydrocastError(_one_line(error)) from None


def compose(overrides: Sequence[str]) -> dict[str, Any]:
    """The settings of one job."""
    with hydra_session() as hydra:
        return plain(hydra.compose_config(CONFIG, for_hydra(overrides), RunMode.RUN))


def _one_line(error: Exception) -> str:
    first = str(error).strip().partition("\n")[0]
    return f"Cannot read the settings: {first}"
