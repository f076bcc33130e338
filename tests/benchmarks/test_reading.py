"""Reading records, against the pandas calls that other tools and users' scripts make."""

import sys
import time
import timeit
from functools import partial

import pandas as pd
import pytest

from benchmarks.timing import call_seconds, command_cost
from support import HYDROCAST, load, river, save, shared


def compare(note, work, ours, peer, target=""):
    seconds, other = call_seconds(ours, 3), call_seconds(peer, 3)
    note(work, f"hydrocast {seconds:.2f} s, pandas {other:.2f} s: {other / seconds:.1f}×", target)
    return other / seconds


@pytest.mark.xfail(reason="about level with pandas: both spend their time parsing the numbers")
def test_camels_us(note):
    root = shared("data/camels-us")

    def with_pandas():
        for table in root.glob("camels_attributes*/*.txt"):
            pd.read_csv(table, sep=";", dtype={"gauge_id": str})
        for file in root.glob("usgs_streamflow/*/*.txt"):
            flow = pd.read_csv(file, sep=r"\s+", names=["id", "year", "month", "day", "q", "flag"])
            forcing = next(root.glob(f"basin_mean_forcing/nldas/*/{file.name[:8]}*"))
            weather = pd.read_csv(forcing, sep=r"\s+", skiprows=3).rename(columns={"Mnth": "Month"})
            flow.index = pd.to_datetime(flow[["year", "month", "day"]])
            weather.index = pd.to_datetime(weather[["Year", "Month", "Day"]])
            weather.join(flow["q"])

    work = "read 47 CAMELS-US basins"
    assert (
        compare(note, work, lambda: load("camels_us", path=root), with_pandas, "at least 2×") >= 2
    )


@pytest.mark.xfail(reason="about level with pandas: both must scan the whole file")
def test_a_caravan_basin(note):
    flow = river(26_000)["flow"].rename_axis("date").round(2)
    names = ["streamflow", "total_precipitation_sum", *(f"other_{n}" for n in range(38))]
    file = save(pd.DataFrame(dict.fromkeys(names, flow)), "timeseries/csv/x/x_1.csv")
    ours = cpu_seconds(lambda: load("caravan", path=".", area_km2=10))
    peer = cpu_seconds(lambda: pd.read_csv(file, index_col="date", parse_dates=True))
    measured = f"hydrocast {ours:.3f} s, pandas {peer:.3f} s: {peer / ours:.1f}×"
    note("read a Caravan CSV of 26,000 days and 40 columns", measured, "at least 2×")
    assert peer >= 2 * ours


def test_workbook(note):
    river(35_000, step="h").to_excel("river.xlsx")
    ours, peer = partial(load, "table", path="river.xlsx"), partial(pd.read_excel, "river.xlsx")
    work = "read 35,000 rows of xlsx, against pandas with"
    compare(note, f"{work} calamine", ours, partial(peer, engine="calamine"))
    assert (
        compare(
            note,
            f"{work} openpyxl, its default",
            ours,
            partial(peer, engine="openpyxl"),
            "at least 2×",
        )
        >= 2
    )


def cpu_seconds(call):
    return min(timeit.repeat(call, timer=time.process_time, repeat=5, number=1))


def gauged(rows, absent):
    """A record of so many rows, with a further share of its steps absent."""
    steps = river(round(rows * (1 + absent)), step="15min")
    return steps.sample(rows, random_state=0).sort_index()


@pytest.mark.parametrize("absent", [0, 0.05])
def test_a_million_rows_of_csv_take_at_most_three_times_what_pandas_does(note, absent):
    short, long = (save(gauged(rows, absent), f"{rows}.csv") for rows in (100_000, 1_000_000))
    ours = cpu_seconds(lambda: load("table", path=long))
    peer = cpu_seconds(lambda: pd.read_csv(long, parse_dates=[0]))
    note(
        f"read and check a million rows of CSV, {absent:.0%} absent; pandas only parses",
        f"hydrocast {ours:.2f} s, pandas {peer:.2f} s: {ours / peer:.1f} times as long",
        "at most 3 times",
    )
    assert ours <= 3 * peer
    assert ours < 15 * cpu_seconds(lambda: load("table", path=short))


@pytest.mark.parametrize("absent", [0, 0.05])
def test_a_million_rows_of_csv_take_at_most_four_times_their_size_in_memory(note, absent):
    script = "import sys, hydrocast as h; h.plugin('dataset', 'table', path=sys.argv[1]).open()"
    script += "['river']()"
    short, long = (save(gauged(n, absent), f"{n}/river.csv") for n in (100, 1_000_000))
    idle, busy = (command_cost(sys.executable, "-c", script, p).peak_mb for p in (short, long))
    size = long.stat().st_size / 2**20
    note(
        f"memory to read a million rows of CSV, {absent:.0%} absent",
        f"{busy - idle:.0f} MB for a file of {size:.0f} MB: {(busy - idle) / size:.1f} times",
        "at most 4 times",
    )
    assert busy - idle <= 4 * size


def test_writing_a_dataset_takes_flat_memory(note):
    text = river(50_000, step="h").to_csv()
    peaks = {}
    for count in (10, 100):
        for basin in range(count):
            save(river(2), f"{count}/{basin}.csv").write_text(text)
        peaks[count] = command_cost(
            *HYDROCAST, "data", f"dataset.path={count}", "out=all.csv"
        ).peak_mb
    note(
        "hydrocast data out=, 10 and 100 basins", f"{peaks[10]:.0f} and {peaks[100]:.0f} MB", "flat"
    )
    assert peaks[100] < 1.2 * peaks[10]
