"""Find input files, however they are arranged in folders."""

import os
import re
from pathlib import Path


def files_under(path: Path, suffixes: tuple[str, ...]) -> list[str]:
    """The files at any depth that end in one of the suffixes, hidden ones aside.

    They come as text, since `Path` objects for decades of hourly files cost seconds.
    """
    if not path.is_dir():
        return [str(path)] if path.name.lower().endswith(suffixes) else []
    found = []
    for folder, folders, names in os.walk(path, onerror=_fail, followlinks=True):
        folders[:] = [name for name in folders if not name.startswith(".")]
        found += [
            f"{folder}{os.sep}{name}"
            for name in names
            if name.lower().endswith(suffixes) and not name.startswith(".")
        ]
    return sorted(found)


def _fail(error: OSError) -> None:
    raise error


def gauge_in(name: str) -> str:
    """The GRDC number in a file's name, or nothing. All have seven digits."""
    numbers = re.findall(r"(?<!\d)(?<!\d\.)\d{7}(?!\d)", name)
    return numbers[-1] if numbers else ""
