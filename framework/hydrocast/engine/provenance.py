"""What a run was made from: its settings, its code and the libraries' versions."""

import hashlib
import inspect
import platform
import sys
from contextlib import suppress
from functools import cache
from importlib.metadata import PackageNotFoundError, version
from pathlib import Path

from hydrocast.base.settings import Settings
from hydrocast.engine.script_code import ScriptCode
from hydrocast.interfaces.dataset import Dataset
from hydrocast.interfaces.registry import Entry, Registry

RECORDED_PACKAGES = ("hydrocast", "numpy", "pandas", "scipy", "torch", "numba", "pmdarima")


def versions() -> dict[str, str]:
    found = {"python": platform.python_version()}
    for package in RECORDED_PACKAGES:
        with suppress(PackageNotFoundError):
            found[package] = version(package)
    return found


@cache
def _package_digest(top: Path) -> bytes:
    """A plugin's work may lie in any module of its package, or in weights that it ships."""
    files = (
        sorted([*top.parent.rglob("*.py"), *top.parent.rglob("*.npz")])
        if top.name == "__init__.py"
        else []
    )
    return hashlib.sha256(b"".join(file.read_bytes() for file in files)).digest()


def _file_of(path: Path) -> Path:
    """A run folder is known by its manifest."""
    return path / "run.json" if path.is_dir() else path


def file_digest(path: Path) -> str:
    """A hash of a file, or "" if there is none; its reader then says so."""
    if not path.is_file():
        return ""
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


def fingerprint(entry: Entry, plugin: Settings, registry: Registry) -> str:
    """The plugin's release, and a hash that notices edits to its code and to files it reads."""
    digest = hashlib.sha256()
    module = inspect.getmodule(entry.plugin)
    if module and module.__name__ != "__main__" and getattr(module, "__file__", None):
        digest.update(Path(str(module.__file__)).read_bytes())
        if package := getattr(sys.modules.get(module.__name__.partition(".")[0]), "__file__", None):
            digest.update(_package_digest(Path(package)))
    if not entry.version:  # given to `register`, and so part of no release
        digest.update(ScriptCode(entry.plugin, registry).digest(entry.plugin, vars(plugin)))
    if not isinstance(plugin, Dataset):  # a dataset's content is hashed record by record
        for value in vars(plugin).values():
            if isinstance(value, Path) and (source := _file_of(value)).is_file():
                digest.update(bytes.fromhex(file_digest(source)))
    return f"{entry.package} {entry.version} {digest.hexdigest()[:12]}"
