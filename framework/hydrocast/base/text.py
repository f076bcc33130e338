"""Text files, however they were saved."""

import gzip
import zlib
from pathlib import Path

from hydrocast.base.errors import HydrocastError

MAX_UNPACKED_MB = 1000
# The strictest first: text that is valid UTF-8 is also valid, as nonsense, in the last two.
ENCODINGS = ["utf_8", "utf_16", "cp1252", "latin_1"]


def unpacked(path: Path) -> Path:
    """The path without `.gz`, for its stem and suffix."""
    return path.with_suffix("") if path.suffix.lower() == ".gz" else path


def read_text(path: Path, most_bytes: int = -1) -> str:
    """Decode a file in UTF-8, UTF-16, Windows-1252 or Latin-1. A `.gz` file is unpacked.

    Args:
        path: The file.
        most_bytes: How much of its start to read. By default, all of it.

    Returns:
        The text, with every line ending in a line feed alone.
    """
    text = _decoded(_content(path, most_bytes))
    if "\r" in text:
        text = text.replace("\r\n", "\n").replace("\r", "\n")
    return text.rstrip("\x1a")


def _decoded(content: bytes) -> str:
    from charset_normalizer import from_bytes

    readings = from_bytes(content, cp_isolation=ENCODINGS, threshold=100)
    return str(min(readings, key=lambda reading: ENCODINGS.index(reading.encoding), default=""))


def _content(path: Path, most_bytes: int) -> bytes:
    if path == unpacked(path):
        with path.open("rb") as file:
            return file.read(most_bytes)
    limit = MAX_UNPACKED_MB * 10**6
    try:
        with gzip.open(path) as packed:
            content = packed.read(limit if most_bytes < 0 else most_bytes)
    except (gzip.BadGzipFile, EOFError, zlib.error) as error:
        raise HydrocastError(f"{path} is not a whole gzip file ({error}). Get it again.") from None
    if len(content) == limit:
        raise HydrocastError(f"{path} unpacks to over {MAX_UNPACKED_MB} MB. Split it.")
    return content
