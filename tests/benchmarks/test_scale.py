"""How a job grows with its basins, and shrinks with its workers."""

from pathlib import Path

from benchmarks.timing import command_cost
from support import HYDROCAST, shared


def camels_copies(count):
    """A CAMELS folder of links to the benchmark basins, under new ids."""
    camels, root = shared("data/camels-us"), Path(f"copies{count}").resolve()
    basins = (camels / "benchmark_basins.txt").read_text().split()
    for folder in ("usgs_streamflow", "basin_mean_forcing/nldas"):
        (root / folder / "01").mkdir(parents=True)
        files = [next((camels / folder).glob(f"*/{basin}_*")) for basin in basins]
        for number in range(count):
            file = files[number % len(files)]
            (root / folder / "01" / f"{number:08}{file.name[8:]}").symlink_to(file)
    return root


def test_two_workers_against_one(note):
    data = "experiment=camels_daily", f"dataset.path={shared('data/camels-us')}", "model=lstm"
    one, two = (command_cost(*HYDROCAST, "run", *data, f"workers={n}").seconds for n in (1, 2))
    note(
        "`lstm` on 29 basins", f"one worker {one:.1f} s; two {two:.1f} s: {one / two:.2f}×", "1.8×"
    )
    assert one / two >= 1.8


def test_ten_times_the_basins(note):
    small, large = (
        command_cost(
            *HYDROCAST,
            "run",
            "dataset=camels_us",
            f"dataset.path={camels_copies(count)}",
            "model=climatology",
        )
        for count in (273, 2730)
    )
    time, memory = large.seconds / small.seconds, large.peak_mb / small.peak_mb
    note(
        "`climatology`, from 273 basins to 2,730",
        f"{small.seconds:.1f} s to {large.seconds:.1f} s: {time:.1f}×; "
        f"{small.peak_mb:.0f} MB to {large.peak_mb:.0f} MB: {memory:.1f}×",
        "at most 11× and 2×",
    )
    assert time <= 11
    assert memory <= 2
