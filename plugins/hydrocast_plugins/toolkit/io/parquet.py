"""A Parquet file as a table."""

from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any

import pandas as pd
import pyarrow as pa

from hydrocast import HydrocastError

SUFFIXES = {".parquet", ".pq"}
BASIN_KEY = b"hydrocast.basin"


def is_parquet(path: Path) -> bool:
    with path.open("rb") as file:
        return path.suffix.lower() in SUFFIXES or file.read(4) == b"PAR1"


def stated_basin(path: Path) -> str:
    """The id in a file that hydrocast made of one basin's DataFrame, or "" for any other file."""
    from pyarrow import parquet

    with suppress(pa.ArrowException, OSError):  # reading its rows says what is wrong
        return str((parquet.read_schema(path).metadata or {}).get(BASIN_KEY, b"").decode())
    return ""


def cell_count(path: Path) -> int:
    from pyarrow import parquet

    with _whole(path):
        layout = parquet.read_metadata(path)
    return int(layout.num_rows * layout.num_columns)


def column_names(path: Path) -> list[str]:
    from pyarrow import parquet

    return list(parquet.read_schema(path).names)


def distinct_values(path: Path, column: str) -> set[Any]:
    from pyarrow import parquet

    with _whole(path), parquet.ParquetFile(path) as file:
        parts = (batch[0].unique().drop_null() for batch in file.iter_batches(columns=[column]))
        return {value for part in parts for value in part.to_pylist()}


@contextmanager
def _whole(path: Path) -> Iterator[None]:
    try:
        yield
    except (pa.ArrowException, OSError) as error:
        raise HydrocastError(
            f"{path} is not a whole Parquet file ({error!s:.100}). Write it again."
        ) from None


def read_parquet(path: Path, only: tuple[str, Any] | None = None) -> pd.DataFrame:
    """All columns, with those that pandas saved as its index unless they only count the rows.

    Args:
        path: The file.
        only: A column and a value, to read just the rows that have it.
    """
    from pyarrow import parquet

    with _whole(path):
        schema = parquet.read_schema(path)
        texts = [field.name for field in schema if field.type in (pa.string(), pa.large_string())]
        if only:
            table = parquet.read_table(path, filters=[(only[0], "==", only[1])])
        else:
            with parquet.ParquetFile(path, read_dictionary=texts) as file:
                table = file.read()
    if len(set(table.column_names)) < table.num_columns:
        raise HydrocastError(f"{path} has two columns of one name. Rename one.")
    frame = table.to_pandas(
        date_as_object=False, ignore_metadata=True, self_destruct=True, split_blocks=True
    )
    counters = [name for name in frame if name.startswith("__index") and frame[name].dtype == int]
    return frame.drop(columns=counters)
