"""In a sweep from Python, a list for a setting that takes one value holds the values to sweep."""

from collections.abc import Collection, Mapping
from dataclasses import fields
from typing import Any, get_args, get_origin

import numpy as np

from hydrocast.config.overrides import Choices
from hydrocast.data.cleaning import Cleaning
from hydrocast.data.split import Split
from hydrocast.engine.experiment import Config
from hydrocast.evaluation.protocols import PROTOCOLS
from hydrocast.interfaces.registry import installed


def with_choices(settings: Mapping[str, Any], prefix: str = "") -> dict[str, Any]:
    """The keywords of a call, with `Choices` in place of each such list."""
    marked = {}
    for key, value in settings.items():
        if isinstance(value, Mapping):
            value = with_choices(value, f"{prefix}{key}.")
        elif _is_list(value) and _takes_one_value(prefix + key):
            value = Choices(value)
        marked[key] = value
    return marked


def _is_list(value: object) -> bool:
    return isinstance(value, list | tuple | range) or (
        isinstance(value, np.ndarray) and value.ndim == 1
    )


def _takes_one_value(key: str) -> bool:
    *groups, name = key.split(".")
    owners = _owners(groups[0]) if groups else [Config]
    hints = [field.type for owner in owners for field in fields(owner) if field.name == name]
    # A type that is written as text may be any.
    return bool(hints) and not any(isinstance(hint, str) or _takes_list(hint) for hint in hints)


def _owners(group: str) -> list[type]:
    """The classes that may hold a group's settings."""
    entries = installed().entries.get("model" if group == "models" else group, {})
    own: dict[str, list[type]] = {
        "protocol": [*PROTOCOLS.values()],
        "split": [Split],
        "clean": [Cleaning],
    }
    return own.get(group) or [entry.plugin for entry in entries.values()]


def _takes_list(hint: Any) -> bool:
    kind = get_origin(hint) or hint
    is_collection = isinstance(kind, type) and issubclass(kind, Collection) and kind is not str
    return kind is Any or is_collection or any(map(_takes_list, get_args(hint)))
