"""Keep hourly basin means, so that no grid is read twice for the same polygon."""

import hashlib
import logging
import os
from collections import defaultdict
from collections.abc import Callable, Iterator, Mapping, Sequence
from functools import partial
from operator import call
from pathlib import Path

import loky
import numpy as np
import pandas as pd
from filelock import FileLock, Timeout
from numpy.typing import NDArray
from tqdm import tqdm

from hydrocast import HydrocastError, Positions
from hydrocast_plugins.datasets.grdc.boundaries import Outline
from hydrocast_plugins.datasets.grdc.means import Averager
from hydrocast_plugins.datasets.grdc.pieces import Piece, Rows, read_pieces, write_piece

log = logging.getLogger(__name__)

LAYOUT = 1  # raise it when the means or their storage change
# A kill loses only the batches in hand: so many files each, or fewer of more than an hour's grid.
BATCH_FILES, HOUR_BYTES = 372, 2_000_000
BATCHES_WORTH_WORKERS = 4  # starting them takes about as long as one batch

Batch = Callable[[], dict[str, str]]


def cached_means(
    root: Path, source: Path, files: Sequence[str], outlines: Mapping[str, Outline]
) -> dict[str, list[Rows]]:
    """Compute what the cache under `root` lacks, and say where each basin's means are."""
    folder = root / f"nldas-{LAYOUT}-{hashlib.sha256(bytes(source)).hexdigest()[:16]}"
    inventory = _inventory(files)
    polygons = {outline.digest: outline for outline in outlines.values()}
    try:
        pieces = _extend(folder, inventory, polygons)
    except OSError as error:
        raise HydrocastError(
            f"Cannot keep basin means in {folder}: {error.strerror}. Set dataset.cache=FOLDER."
        ) from None
    rows = defaultdict(list)
    for piece in pieces:
        is_current = (_positions(inventory, piece) >= 0)[piece.sources]
        for position, digest in enumerate(piece.polygons if is_current.any() else ()):
            rows[digest].append(Rows(piece.path, position, piece.hours, is_current))
    return {basin: rows[outline.digest] for basin, outline in outlines.items()}


def _inventory(files: Sequence[str]) -> pd.DataFrame:
    """Each file's name and size, under a signature that changes whenever the file does."""
    signatures, sizes = np.empty(len(files), np.uint64), np.empty(len(files), np.int64)
    for position, file in enumerate(files):
        status = os.stat(file)  # noqa: PTH116
        # Copying can keep the time of modification, but not the time of change.
        identity = repr((file, status.st_size, status.st_mtime_ns, status.st_ctime_ns)).encode()
        signatures[position] = int.from_bytes(hashlib.sha256(identity).digest()[:8])
        sizes[position] = status.st_size
    return pd.DataFrame({"file": pd.array(files, object), "size": sizes}, signatures)


def _positions(inventory: pd.DataFrame, piece: Piece) -> Positions:
    """Where a piece's files are in the inventory; -1 for any that has changed or gone."""
    return inventory.index.get_indexer(pd.Index(piece.signatures))


def _extend(folder: Path, inventory: pd.DataFrame, polygons: Mapping[str, Outline]) -> list[Piece]:
    folder.mkdir(parents=True, exist_ok=True)
    lock = FileLock(folder / "lock")
    try:
        held = lock.acquire(blocking=False)
    except Timeout:
        log.warning("Waiting for another command that is working on the basin means.")
        held = lock.acquire()
    with held:
        pieces = read_pieces(folder)
        batches: list[Batch] = []
        for digests, lacking in _lacking(pieces, inventory, sorted(polygons)):
            averager = Averager([polygons[digest].shares() for digest in digests])
            for part in _split(lacking["size"].to_numpy()):
                files, signatures = lacking["file"].iloc[part], lacking.index[part].to_numpy()
                batches.append(
                    partial(write_piece, folder, digests, averager, files.tolist(), signatures)
                )
        if faults := _run(batches):
            first, *others = faults
            names = ", ".join(Path(file).name for file in others[:3])
            more = f" Other files that fail ({len(others)}) include {names}." if others else ""
            raise HydrocastError(faults[first] + more)
        return read_pieces(folder) if batches else pieces


def _lacking(
    pieces: Sequence[Piece], inventory: pd.DataFrame, polygons: Sequence[str]
) -> Iterator[tuple[list[str], pd.DataFrame]]:
    """Sets of polygons, each with the files that lack means for just those."""
    members = [set(piece.polygons) for piece in pieces]
    groups = defaultdict(list)  # polygons that are in the same pieces lack the same files
    for digest in polygons:
        groups[tuple(digest in own for own in members)].append(digest)
    lacks = np.ones((len(inventory), len(groups)), bool)
    for number, piece in enumerate(pieces):
        files = _positions(inventory, piece)
        lacks[np.ix_(files[files >= 0], np.array([is_in[number] for is_in in groups]))] = False
    while lacks.any():
        pattern = lacks[lacks.any(axis=1).argmax()].copy()
        alike = (lacks == pattern).all(axis=1)
        lacks[alike] = False
        chosen = (group for group, lacked in zip(groups.values(), pattern, strict=True) if lacked)
        yield [digest for group in chosen for digest in group], inventory[alike]


def _split(sizes: NDArray[np.int64]) -> list[Positions]:
    work = np.maximum(sizes / HOUR_BYTES, 1)
    batch = (np.cumsum(work) - work) // BATCH_FILES
    return np.split(np.arange(len(sizes)), np.flatnonzero(np.diff(batch)) + 1)


def _run(batches: Sequence[Batch]) -> dict[str, str]:
    def faults(results: Iterator[dict[str, str]]) -> dict[str, str]:
        shown = tqdm(results, "NLDAS basin means", len(batches), leave=False, disable=None, delay=1)
        return {file: fault for result in shown for file, fault in result.items()}

    workers = min(loky.cpu_count(), len(batches))
    if len(batches) < BATCHES_WORTH_WORKERS or workers == 1:
        return faults(map(call, batches))
    # Idle workers leave after the timeout, so none outlives a killed command for long.
    pool = loky.ProcessPoolExecutor(workers, timeout=10)
    try:
        return faults(pool.map(call, batches))
    finally:
        pool.shutdown(kill_workers=True)
