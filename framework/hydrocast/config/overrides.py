"""Rewrite overrides so that Hydra takes each value as it was typed.

Left alone, Hydra reads the basin 1_1_1 as 111, and cannot parse a path with an accent or a
bracket. So every value goes in as quoted text, and the settings' own types convert it.
"""

import os
import re
from collections.abc import Iterator, Mapping, Sequence, Set
from pathlib import Path
from typing import Any, cast

import numpy as np
import yaml
from hydra.core.override_parser.overrides_parser import OverridesParser
from hydra.core.override_parser.types import Override, Quote, QuotedString
from omegaconf import OmegaConf

from hydrocast.base.errors import HydrocastError

GROUPS = ("dataset", "model", "loss", "protocol", "split", "experiment")
SWEEP_FUNCTION = re.compile(r"(choice|range|interval|glob|tag|int|float|sort|shuffle)\(.*\)")


class Choices(list[Any]):
    """The values that a sweep gives one setting in turn, as opposed to a setting's own list."""


def for_hydra(overrides: Sequence[str], multirun: bool = False) -> list[str]:
    typed = [_typed(override, multirun) for override in overrides]
    for given, parsed in zip(overrides, parse(typed), strict=True):
        if parsed.is_sweep_override() and not multirun:
            raise HydrocastError(
                f"{given} has several values. To sweep over them, use: hydrocast run -m ..."
            )
    return typed


def parse(overrides: Sequence[str]) -> list[Override]:
    return OverridesParser.create().parse_overrides(list(overrides))


def _typed(override: str, multirun: bool) -> str:
    key, equals, value = override.partition("=")
    if key.startswith(("hydra.", "hydra/", "+hydra", "++hydra", "~")):
        return override
    key = key.lstrip("+")
    if not equals and Path(override).suffix and Path(override).exists():
        raise HydrocastError(f"Write settings as KEY=VALUE. Did you mean dataset.path={override}?")
    if not equals or not re.fullmatch(r"[\w.]+", key):
        raise HydrocastError(
            f"Cannot read '{override}'. Write settings as KEY=VALUE, without spaces."
        )
    if key in GROUPS and not value.startswith("{"):
        return f"{key}={value}"
    # `++` lets any key through, for the plugin to reject with the list of those it has.
    return f"++{key}={escaped(_value(key, value, multirun))}"


def escaped(text: str) -> str:
    """Keep OmegaConf from expanding `${...}`. Backslashes before it are doubled, as it asks."""
    return re.sub(r"(\\*)\$\{", r"\1\1\\${", text)


def typed_values(overrides: Sequence[str]) -> dict[str, Any]:
    """Each override's value by its key, without composing anything."""
    values = {found.key_or_group: found.value() for found in parse(for_hydra(overrides))}
    return cast(dict[str, Any], OmegaConf.to_container(OmegaConf.create(values), resolve=True))


def from_keywords(settings: Mapping[str, Any], prefix: str = "") -> Iterator[str]:
    for key, value in settings.items():
        if isinstance(value, Mapping):
            if "name" in value and not prefix:
                yield from from_keywords({key: value["name"]})
                value = {name: setting for name, setting in value.items() if name != "name"}
            yield from from_keywords(value, f"{prefix}{key}.")
        elif key in GROUPS and not prefix:
            yield f"{key}={_options(key, value)}"
        else:
            yield f"{prefix}{key}={literal(value)}"


def _options(group: str, value: Any) -> str:
    names = value if isinstance(value, list | tuple) else [value]
    if not all(isinstance(name, str | None) for name in names):
        raise HydrocastError(
            f"{group} takes a name, a list of names, or one dict of settings. A class gets its "
            "name from hydrocast.register; a table goes in data=."
        )
    return ",".join(name or "null" for name in names)


def _value(key: str, text: str, multirun: bool) -> str:
    if SWEEP_FUNCTION.fullmatch(text):
        return text
    is_path = key == "out" or (key.endswith("path") and Path(text).exists())
    if text.startswith(("'", '"')):
        return text
    if text.startswith(("[", "{")) and not is_path:
        spaced = re.sub(r"([{,]\s*[A-Za-z_]\w*):", r"\1: ", text) if "{" in text else text
        try:
            choices = yaml.load(f"[{spaced}]", yaml.BaseLoader)  # this loader keeps text as text
        except yaml.YAMLError:
            raise HydrocastError(f"Cannot read the list in {key}={text}. Write [a,b,c].") from None
    else:
        choices = text.split(",") if multirun and not is_path else [text]
    return ",".join(map(literal, choices))


def literal(value: Any) -> str:
    if isinstance(value, os.PathLike):
        value = os.fspath(value)
    if isinstance(value, Choices):
        return f"choice({','.join(map(literal, value))})"
    if isinstance(value, Mapping):
        return "{" + ",".join(f"{key}:{literal(item)}" for key, item in value.items()) + "}"
    if isinstance(value, Set):  # in one order, so that the same call resumes
        value = sorted(value)
    if isinstance(value, list | tuple | range) or np.ndim(value):
        return "[" + ",".join(map(literal, value)) + "]"
    if value is None or value == "null":
        return "null"
    return QuotedString(str(value), Quote.single).with_quotes()
