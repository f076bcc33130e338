"""Inspect a dataset a basin at a time, and write its records out as they were read."""

import tempfile
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq
from pyarrow import feather

from hydrocast.base.errors import HydrocastError, explain
from hydrocast.base.files import first_bytes, write_tables
from hydrocast.base.settings import flatten
from hydrocast.data.inspection import Inspection, describe_record
from hydrocast.data.record import Record
from hydrocast.interfaces.registry import installed
from hydrocast.memory.staging import NO_TABLES, Staging


def inspect_dataset(values: Mapping[str, Any], staging: Staging = NO_TABLES) -> Inspection:
    """`values` are composed settings. The records go to any file that `out` names."""
    out = _output_file(values) if values.get("out") else None
    experiment = staging.experiment({**values, "out": "."}, installed())
    found, failures = [], {}
    with tempfile.TemporaryDirectory() as scratch:
        parts: dict[Path, pa.Schema] = {}
        for basin, load in experiment.loaders().items():
            try:
                raw = load()
                record = experiment.cleaning.apply(raw, weather_is_known=experiment.task.free_run)
            except Exception as error:  # as in a run, one basin's failure leaves the others
                failures[basin] = explain(error)
                continue
            found.append(describe_record(raw, record))
            if out:  # the file's columns are known only after the last basin
                part, table = Path(scratch, str(len(parts))), _table(record)
                feather.write_feather(table, part)
                parts[part] = table.schema
        if out and parts:
            write_tables(out, _common_schema(list(parts.values())), map(feather.read_table, parts))
    return Inspection.of(found, failures)


def _output_file(values: Mapping[str, Any]) -> Path:
    out = Path(values["out"]).expanduser().resolve()
    if out.suffix not in (".csv", ".parquet") or out.is_dir():
        raise HydrocastError(f"out={values['out']} must name a .csv or .parquet file.")
    if not out.exists():
        return out
    settings = flatten(values["dataset"]).values()
    given = (Path(value).expanduser() for value in settings if isinstance(value, str))
    if any(path.samefile(out) or path.resolve() in out.parents for path in given if path.exists()):
        raise HydrocastError(f"{out} is among the dataset's own files. Choose another out=FILE.")
    if not _is_earlier_output(out):
        raise HydrocastError(f"{out} holds other data. Delete it, or choose another out=FILE.")
    return out


def _is_earlier_output(file: Path) -> bool:
    if file.suffix == ".csv":
        return first_bytes(file).startswith(b'"basin","time","flow"')
    try:
        schema = pq.read_schema(file)
    except pa.ArrowInvalid:
        return False
    # Ours has no metadata, unlike a table of the same columns that pandas saved.
    return schema.names[:3] == ["basin", "time", "flow"] and not schema.metadata


def _table(record: Record) -> pa.Table:
    times = pa.array(record.times).cast(pa.timestamp("s"), safe=False)
    is_daily = record.step == pd.Timedelta(days=1)
    marks = record.filled.loc[:, record.filled.any()].add_prefix("filled_")
    return pa.table(
        {
            "basin": pa.repeat(record.basin, len(record)),
            "time": times.cast(pa.date32()) if is_daily else times,
            **{name: pa.array(column) for name, column in [*record.data.items(), *marks.items()]},
            **({"flow_unit": pa.repeat(record.flow_unit, len(record))} if record.flow_unit else {}),
        }
    )


def _common_schema(schemas: list[pa.Schema]) -> pa.Schema:
    types = {field.name: field.type for schema in schemas for field in schema}
    if len({schema.field("time").type for schema in schemas}) > 1:
        types["time"] = pa.timestamp("s")
    names = sorted(types, key=lambda name: (name == "flow_unit", name.startswith("filled_")))
    return pa.schema((name, types[name]) for name in names)
