"""Turn plain values into frozen dataclasses of settings, and back."""

import ast
import dataclasses
import inspect
import json
import textwrap
from collections.abc import Mapping
from itertools import pairwise
from pathlib import Path
from typing import Annotated, Any, ClassVar

from pydantic import BeforeValidator, ConfigDict, TypeAdapter, ValidationError
from pydantic_core import to_jsonable_python

from hydrocast.base.errors import HydrocastError, unknown


@dataclasses.dataclass(frozen=True, kw_only=True)
class Settings:
    """The base of every plugin: its fields are its settings, checked against their types."""

    __pydantic_config__: ClassVar[ConfigDict] = ConfigDict(extra="forbid", allow_inf_nan=False)


Names = Annotated[
    tuple[str, ...], BeforeValidator(lambda v: v.split(",") if isinstance(v, str) else v)
]


class UnknownSettingError(HydrocastError):
    """Its arguments are the message, and the group that lacks the setting."""

    def __str__(self) -> str:
        return str(self.args[0])


def defaults_of(kind: type[Settings]) -> dict[str, Any]:
    """The settings that have a default, as plain values."""
    defaults = {}
    for field in dataclasses.fields(kind):
        if field.default_factory is not dataclasses.MISSING:
            defaults[field.name] = field.default_factory()
        elif field.default is not dataclasses.MISSING:
            defaults[field.name] = field.default
    return dict(to_jsonable_python(defaults))


def describe(kind: type[Settings]) -> list[tuple[str, str, str]]:
    """Each setting's name, default and meaning, which is the docstring below its field."""
    meanings = {}
    for cls in reversed(kind.__mro__):
        try:
            body = ast.parse(textwrap.dedent(inspect.getsource(cls))).body[0].body  # type: ignore[attr-defined]
        except OSError, TypeError:  # `object`, or a class typed at a prompt
            continue
        for field, below in pairwise(body):
            match field, below:
                case ast.AnnAssign(ast.Name(name)), ast.Expr(ast.Constant(str(text))):
                    meanings[name] = " ".join(text.split())
    defaults = {
        name: json.dumps(value, separators=(",", ":")).replace('"', "")
        for name, value in defaults_of(kind).items()
    }
    names = [field.name for field in dataclasses.fields(kind)]
    return [(name, defaults.get(name, "???"), meanings.get(name, "")) for name in names]


def values_of(settings: Settings) -> dict[str, Any]:
    return dict(to_jsonable_python(dataclasses.asdict(settings)))


def flatten(values: Mapping[str, Any], prefix: str = "") -> dict[str, Any]:
    """Nested settings under dotted keys."""
    flat: dict[str, Any] = {}
    for key, value in values.items():
        flat |= (
            flatten(value, f"{prefix}{key}.")
            if isinstance(value, Mapping)
            else {prefix + key: value}
        )
    return flat


def build[S: Settings](kind: type[S], values: Mapping[str, Any], group: str = "") -> S:
    """Check `values` and make the settings. `group` is their prefix on the command line."""
    prefix = f"{group}." if group else ""
    names = [field.name for field in dataclasses.fields(kind)]
    for key in values:
        if key not in names:
            refusal = unknown("setting", prefix + key, [prefix + name for name in names])
            raise UnknownSettingError(str(refusal), group)
    try:
        settings: S = TypeAdapter(kind).validate_python(values)
    except ValidationError as error:
        raise HydrocastError(_first_problem(error, prefix)) from None
    # Jobs may start in another working folder, and a saved run is opened from anywhere.
    paths = {
        name: value.expanduser().resolve()
        for name in names
        if isinstance(value := getattr(settings, name), Path)
    }
    return dataclasses.replace(settings, **paths) if paths else settings


def _first_problem(error: ValidationError, prefix: str) -> str:
    problem = error.errors()[0]
    key = prefix + str(problem["loc"][0]) if problem["loc"] else prefix.rstrip(".")
    if problem["type"] == "missing" and len(problem["loc"]) == 1:
        return f"The setting {key} is needed. Add {key}=... to the command."
    remedy = str(problem["ctx"]["error"]) if problem["type"] == "value_error" else problem["msg"]
    if problem["type"] == "string_type" and isinstance(problem["input"], int | float):
        remedy = "Put it in quotes: unquoted, an id such as 01013500 is read as another number"
    elif isinstance(problem["input"], str) and "," in problem["input"]:
        remedy += ". Write a list as [a,b], or sweep with 'hydrocast run -m'"
    return f"{key} cannot be {problem['input']!r}. {remedy}."
