"""How a check is stated and run, and the checks that every plugin must pass."""

import dataclasses
import hashlib
import inspect
from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass, field
from functools import partial
from typing import Any

import numpy as np
import pandas as pd
from loky.backend.reduction import dumps

from hydrocast.base.errors import HydrocastError
from hydrocast.base.settings import Settings
from hydrocast.base.workers import Failure, attempt


@dataclass(frozen=True)
class Finding:
    subject: str  # such as "model lstm, free_run"
    check: str
    problem: str = ""  # what went wrong and how to fix it; empty if the check passed


@dataclass(frozen=True)
class Check[T]:
    text: str
    fix: str
    test: Callable[[T], None]
    essential: bool  # once it fails, the later ones would only say so again


@dataclass
class Contract[T]:
    checks: list[Check[T]] = field(default_factory=list)

    def check(
        self, text: str, fix: str, essential: bool = False
    ) -> Callable[[Callable[[T], None]], None]:
        """Add the function below as a check. It fails if the function raises."""
        return lambda test: self.checks.append(Check(text, fix, test, essential))

    def findings(self, subject: str, candidate: T) -> Iterator[Finding]:
        for check in self.checks:
            result = attempt(partial(check.test, candidate))
            if isinstance(result, Failure):
                yield Finding(subject, check.text, f"{result.reason.rstrip('.')}. Fix: {check.fix}")
                if check.essential:
                    return
            else:
                yield Finding(subject, check.text)


def require(condition: object, problem: str) -> None:
    if not condition:
        raise HydrocastError(problem)


def require_portable(value: object) -> None:
    """Pickle as for a worker. Unpickling here would overwrite a class typed in a notebook."""
    dumps(value)


def snapshot(value: Any) -> Any:
    """A stand-in that compares equal for as long as the content stays the same."""
    if dataclasses.is_dataclass(value):
        return [snapshot(getattr(value, part.name)) for part in dataclasses.fields(value)]
    if isinstance(value, Mapping):
        return {key: snapshot(item) for key, item in value.items()}
    if isinstance(value, list | tuple):
        return [snapshot(item) for item in value]
    if isinstance(value, pd.DataFrame):
        return list(value.columns), snapshot(pd.util.hash_pandas_object(value).to_numpy())
    if isinstance(value, np.ndarray):
        return value.shape, hashlib.sha256(value.tobytes()).digest()
    return repr(value)


EVERY_PLUGIN = Contract[Settings]()


@EVERY_PLUGIN.check(
    "declares its settings",
    fix="put @dataclass(frozen=True, kw_only=True) above the class.",
)
def _declared(plugin: Settings) -> None:
    for cls in type(plugin).__mro__:
        if issubclass(cls, Settings):
            unseen = inspect.get_annotations(cls).keys() - cls.__dataclass_fields__.keys()
            require(not unseen, f"{', '.join(sorted(unseen))} cannot be set")


@EVERY_PLUGIN.check(
    "can be sent to a worker",
    fix="keep only settings on the plugin, and open files and connections inside its methods.",
)
def _portable(plugin: Settings) -> None:
    require_portable(plugin)
