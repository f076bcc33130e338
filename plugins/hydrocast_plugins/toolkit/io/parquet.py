"""A Parquet file as a table."""

from contextlib import suppress
from pathlib import Path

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


def read_parquet(path: Path) -> pd.DataFrame:
    """All columns, with those that pandas saved as its index unless they only count the rows."""
    from pyarrow import parquet

    try:
        schema = parquet.read_schema(path)
        texts = [field.name for field in schema if field.type in (pa.string(), pa.large_string())]
        with parquet.ParquetFile(path, read_dictionary=texts) as file:
            table = file.read()
    except (pa.ArrowException, OSError) as error:
        raise HydrocastError(
            f"{path} is not a whole Parquet file ({error!s:.100}). Write it again."
        ) from None
    if len(set(table.column_names)) < table.num_columns:
        raise HydrocastError(f"{path} has two columns of one name. Rename one.")
    frame = table.to_pandas(
        date_as_object=False, ignore_metadata=True, self_destruct=True, split_blocks=True
    )
    counters = [name for name in frame if name.startswith("__index") and frame[name].dtype == int]
    return frame.drop(columns=counters)
