"""The cache's storage: pieces, each made from a batch of grids and never changed.

A piece is a `.means` file of float32, polygons × rows × WIDTH with a row for each hour read, and
a `.npz` index that is written after it. The index knows files by a signature and polygons by a
digest, so a change in either only puts rows out of reach.
"""

import hashlib
from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple
from zipfile import BadZipFile

import numpy as np
from numpy.typing import NDArray

from hydrocast import HydrocastError, atomic
from hydrocast_plugins.datasets.grdc.means import WIDTH, Averager

ROW_BYTES = 4 * WIDTH

Signatures = NDArray[np.uint64]


class Piece(NamedTuple):
    path: Path
    polygons: list[str]
    signatures: Signatures
    sources: NDArray[np.int32]  # for each row, the position of its file
    hours: NDArray[np.int32]


class Rows(NamedTuple):
    """One polygon's means in a piece."""

    path: Path
    polygon: int
    hours: NDArray[np.int32]
    is_current: NDArray[np.bool_]  # False where the file has since changed or gone

    def read(self) -> NDArray[np.float32]:
        count = len(self.hours)
        start = self.polygon * count * ROW_BYTES
        means = np.fromfile(self.path, "<f4", count * WIDTH, offset=start)
        return means.reshape(count, WIDTH)[self.is_current]

    def files_at(self, hour: int) -> list[str]:
        with np.load(self.path.with_suffix(".npz")) as index:
            return index["files"][index["sources"][self.is_current & (self.hours == hour)]].tolist()


def read_pieces(folder: Path) -> list[Piece]:
    """The whole pieces in a folder. Any that a crash has damaged will be made again."""
    pieces = []
    for path in sorted(folder.glob("*.means")):
        try:
            with path.with_suffix(".npz").open("rb") as file, np.load(file) as index:
                arrays = index["signatures"], index["sources"], index["hours"]
                piece = Piece(path, index["polygons"].tolist(), *arrays)
        except (FileNotFoundError, EOFError, ValueError, BadZipFile):
            continue
        if path.stat().st_size == len(piece.polygons) * len(piece.hours) * ROW_BYTES:
            pieces.append(piece)
    return pieces


def write_piece(
    folder: Path,
    polygons: Sequence[str],
    averager: Averager,
    files: Sequence[str],
    signatures: Signatures,
) -> dict[str, str]:
    """Average the files into a new piece, and say what is wrong with any that are left out."""
    read, faults = {}, {}
    for position, file in enumerate(files):
        try:
            read[position] = averager.read(file)
        except HydrocastError as error:
            faults[file] = str(error)
    if read:
        hours, means = zip(*read.values(), strict=True)
        kept = signatures[list(read)]
        name = hashlib.sha256(kept.tobytes() + "".join(polygons).encode()).hexdigest()[:32]
        with atomic(folder / f"{name}.means") as scratch:
            scratch.write_bytes(np.concatenate(means, axis=1, dtype="<f4").data)
        with atomic(folder / f"{name}.npz") as scratch, scratch.open("wb") as index:
            np.savez(
                index,
                polygons=polygons,
                signatures=kept,
                files=[files[position] for position in read],
                sources=np.repeat(np.arange(len(read), dtype=np.int32), list(map(len, hours))),
                hours=np.concatenate(hours, dtype=np.int32),
            )
    return faults
