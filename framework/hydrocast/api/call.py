"""The arguments of a Python call, as they would be typed on the command line."""

import os
import tempfile
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from hydrocast.base.errors import HydrocastError
from hydrocast.config.choices import with_choices
from hydrocast.config.overrides import from_keywords, typed_values
from hydrocast.memory.staging import NO_TABLES, Staging, has_tables

# With these, other machines read the files, and they do not share this one's temporary folder.
REMOTE = ("hydra/launcher=", "cluster=")


@contextmanager
def typed_call(
    overrides: Sequence[str], data: Any, settings: Mapping[str, Any], multirun: bool = False
) -> Iterator[tuple[list[str], Staging]]:
    """All the call's settings, and the files that stand for its tables until the block ends."""
    for override in overrides:
        if not isinstance(override, str):
            raise HydrocastError(
                f"An argument of type {type(override).__name__} needs a keyword: data= for a "
                "table, out= for the run folder, or a setting's name."
            )
    settings = with_choices(settings) if multirun else dict(settings)
    dataset = settings.get("dataset")
    if data is None and isinstance(dataset, Mapping) and has_tables(dataset.get("path")):
        data, settings["dataset"] = (
            dataset["path"],
            {k: v for k, v in dataset.items() if k != "path"},
        )
    if data is None and not has_tables(settings):
        yield [*overrides, *from_keywords(settings)], NO_TABLES
        return
    plain = [*overrides, *from_keywords({k: v for k, v in settings.items() if not has_tables(v)})]
    with tempfile.TemporaryDirectory(prefix=".hydrocast-", dir=_shared_folder(plain)) as scratch:
        staging = Staging(Path(scratch).resolve())
        try:
            typed = [*overrides, *from_keywords(staging.write_settings(settings))]
            yield [*typed, *_reading(data, typed, staging)], staging
        except HydrocastError as error:
            raise HydrocastError(staging.reworded(str(error))) from None


def _reading(data: Any, typed: list[str], staging: Staging) -> Iterator[str]:
    """The overrides with which the dataset reads `data`."""
    if data is None:
        return
    if _given("dataset.path", typed):
        raise HydrocastError("Give data= or dataset.path, not both.")
    if isinstance(data, str | os.PathLike):
        yield from from_keywords({"dataset.path": data})
    else:
        files = staging.write_data(data, _given("dataset.gauges", typed))
        yield from from_keywords(files, "dataset.")


def _given(key: str, typed: list[str]) -> Path | None:
    """The path that the last override of this key gives."""
    own = [override for override in typed if override.lstrip("+").startswith(f"{key}=")]
    value = typed_values(own[-1:]).get(key)
    return Path(value).expanduser() if isinstance(value, str) else None


def _shared_folder(typed: list[str]) -> Path | None:
    if not any(override.lstrip("+").startswith(REMOTE) for override in typed):
        return None
    out = (_given("out", typed) or Path()).resolve()
    return next(folder for folder in (out, *out.parents) if folder.is_dir())
