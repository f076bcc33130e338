"""Write a run folder basin by basin, so that a killed run loses only unfinished work."""

import hashlib
import json
import shutil
import uuid
from collections.abc import Mapping, Sequence
from dataclasses import astuple
from datetime import UTC, datetime
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.csv
from pyarrow import feather

from hydrocast.base.errors import HydrocastError
from hydrocast.base.files import atomic, folder_name, write_csv, write_tables
from hydrocast.base.notes import Note
from hydrocast.base.settings import flatten
from hydrocast.interfaces.model import Fit, State
from hydrocast.results.run_folder import FORMAT_VERSION, Run, fold_suffix, read_state, state_file
from hydrocast.results.units import common_unit, metrics_in

LOCK = ".lease"


class BasinResult(NamedTuple):
    states: dict[int, State]  # by fold
    tables: dict[str, pd.DataFrame]  # its rows of each file in the run folder


def refuse_foreign(folder: Path, marker: str = "run.json") -> None:
    """Stop before anything is written into a folder that has files, but not our `marker`."""
    if folder.is_file() or (not (folder / marker).exists() and any(folder.glob("[!.]*"))):
        raise HydrocastError(f"{folder} already holds other files. Choose another out=FOLDER.")


def write_state(path: Path, state: State) -> None:
    with atomic(path) as scratch, scratch.open("wb") as file:
        np.savez(file, allow_pickle=False, **state)


class RunWriter:
    """Finished basins wait under `.work` until `finish` joins them. The caller holds the lock."""

    def __init__(self, folder: Path, experiment: Mapping[str, Any]) -> None:
        """`experiment` is the part of `run.json` that says what is run."""
        self.folder = folder
        self.work = folder / ".work"
        self.manifest: dict[str, Any] = {
            "format_version": FORMAT_VERSION,
            "id": uuid.uuid4().hex,
            "status": "running",
            "started": datetime.now(UTC).isoformat(timespec="seconds"),
            "seconds": 0.0,
            "folder": str(folder.resolve()),
            **experiment,
            "metrics": metrics_in(experiment["metrics"], None),  # until the records are known
        }
        self._metrics = experiment["metrics"]
        if (folder / "run.json").exists():
            earlier = Run(folder)
            if earlier.has_results or any(path.is_file() for path in self.work.rglob("*")):
                self._refuse_other(earlier.manifest)
                self.manifest = earlier.manifest
            if not earlier.has_results:
                for leftover in folder.rglob(".*.tmp"):  # of a write that was killed
                    leftover.unlink()
        self._write_manifest()

    @property
    def is_complete(self) -> bool:
        return bool(self.manifest["status"] == "complete")

    def finished(self) -> dict[str, str]:
        """The hash of the record that each finished basin was run on."""
        if self.is_complete:
            return dict(Run(self.folder).basins[["basin", "hash"]].to_numpy())
        rows = (feather.read_table(f).to_pylist()[0] for f in self.work.glob("done/*/basins.csv"))
        return {row["basin"]: row["hash"] for row in rows}

    def is_damaged(self, basin: str | None) -> bool:
        """Whether a basin's saved model, or with no basin the region's, fails to load."""
        first = state_file(self.folder, basin)
        try:
            for file in list(first.parent.glob("state*.npz")) or [first]:
                read_state(file)
        except HydrocastError, OSError:
            return True
        return False

    def start_again(self) -> None:
        self.manifest["status"] = "running"
        self._write_manifest()
        shutil.rmtree(self.work, ignore_errors=True)

    def checkpoints(self, basin: str) -> Path:
        return self.work / "checkpoints" / folder_name(basin)

    def saved_region(self, fold: int, digest: str) -> Fit | None:
        """The regional fit of an earlier attempt, if it was made on the data with this hash."""
        if not (file := self._region_notes(fold, digest)).exists():
            return None
        notes = (Note(*note) for note in json.loads(file.read_bytes()))
        return Fit(Run(self.folder).region_state(fold), notes=tuple(notes))

    def save_region(self, fold: int, digest: str, fit: Fit) -> None:
        for earlier in self.work.glob(f"region/*-{fold}.json"):
            earlier.unlink()
        write_state(state_file(self.folder, None, fold), fit.state)
        for name, table in fit.diagnostics.items():
            file = self.folder / "diagnostics" / f"region_{name}{fold_suffix(fold)}.csv"
            write_csv(table.assign(basin="")[["basin", *table]], file)
        with atomic(self._region_notes(fold, digest)) as scratch:  # last: it marks the fit done
            scratch.write_text(json.dumps([astuple(Note.of(note)) for note in fit.notes]))

    def _region_notes(self, fold: int, digest: str) -> Path:
        return self.work / "region" / f"{digest}-{fold}.json"

    def save_states(self, basin: str, result: BasinResult) -> None:
        for fold, state in result.states.items():
            write_state(state_file(self.folder, basin, fold), state)

    def save(self, basin: str, result: BasinResult) -> None:
        self.save_states(basin, result)
        scratch = self.work / "writing"
        shutil.rmtree(scratch, ignore_errors=True)
        (scratch / "diagnostics").mkdir(parents=True)
        for name, frame in result.tables.items():
            table = pa.Table.from_pandas(frame, preserve_index=False, nthreads=1)
            if "basin" not in frame:
                table = table.add_column(0, "basin", pa.repeat(basin, len(table)))
            if name.startswith("diagnostics/"):  # fail now, not when all basins are joined
                pa.csv.write_csv(table, pa.MockOutputStream())
            feather.write_feather(table, scratch / name)
        (self.work / "done").mkdir(exist_ok=True)
        scratch.rename(self.work / "done" / folder_name(basin))
        shutil.rmtree(self.checkpoints(basin), ignore_errors=True)

    def finish(self, failures: Mapping[str, str], seconds: float) -> None:
        hashes = dict(sorted(self.finished().items()))
        parts = [self.work / "done" / folder_name(basin) for basin in hashes]
        for name in {file.relative_to(part) for part in parts for file in part.rglob("*.*")}:
            files = [part / name for part in parts if (part / name).exists()]
            schema = _common_schema([_schema(file) for file in files])
            write_tables(self.folder / name, schema, map(feather.read_table, files))
        reasons = pd.DataFrame(sorted(failures.items()), columns=["basin", "reason"], dtype="str")
        write_csv(reasons, self.folder / "failures.csv")
        unit = common_unit(Run(self.folder).basins) if hashes else None
        self.manifest |= {
            "metrics": metrics_in(self._metrics, unit),
            "status": "failed" if not hashes else "partial" if failures else "complete",
            "input_hash": hashlib.sha256(" ".join(hashes.values()).encode()).hexdigest(),
            "seconds": round(self.manifest["seconds"] + seconds, 3),
        }
        self._write_manifest()

    def tidy(self) -> None:
        """A run with failed basins keeps its parts, so that the same command retries only those."""
        if self.is_complete:
            shutil.rmtree(self.work, ignore_errors=True)

    def _write_manifest(self) -> None:
        with atomic(self.folder / "run.json") as scratch:
            scratch.write_text(json.dumps(self.manifest, indent=1) + "\n", encoding="utf-8")

    def _refuse_other(self, earlier: Mapping[str, Any]) -> None:
        for part in ("config", "plugins"):
            old, new = flatten(earlier[part]), flatten(self.manifest[part])
            for key in [*new, *old]:
                if old.get(key) != new.get(key):
                    change = f"{key} was {old.get(key)!s:.60}, now {new.get(key)!s:.60}"
                    if part == "plugins":
                        change = f"the code or files of {key} have changed"
                    raise HydrocastError(
                        f"{self.folder} holds another experiment ({change}). "
                        "Choose another out=FOLDER."
                    )


def _schema(file: Path) -> pa.Schema:
    with pa.OSFile(str(file)) as source:
        return pa.ipc.open_file(source).schema.remove_metadata()


def _common_schema(schemas: Sequence[pa.Schema]) -> pa.Schema:
    """A column that is a number in one basin's diagnostics and text in another's becomes text."""
    fields: dict[str, pa.Field] = {}
    for field in dict.fromkeys(field for schema in schemas for field in schema):
        pair = [pa.schema([fields.get(field.name, field)]), pa.schema([field])]
        try:
            fields[field.name] = pa.unify_schemas(pair, promote_options="permissive").field(0)
        except pa.ArrowTypeError, pa.ArrowInvalid:
            fields[field.name] = field.with_type(pa.large_string())
    return pa.schema(fields.values())
