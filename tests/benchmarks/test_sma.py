"""The default `sma` on both benchmark tasks, and its whole run against NeuralHydrology's."""

import os

import pytest

import hydrocast
from benchmarks.neuralhydrology import posina_seconds
from benchmarks.timing import command_cost
from support import HYDROCAST, shared

POSINA = "data/posina/posina_hourly_1995_1998.csv"


def scores_in_test(result, metric):
    return result.scores.query("period == 'test' and band == 'all' and metric == @metric")["value"]


@pytest.fixture(scope="module")
def posina(tmp_path_factory):
    """A run, and the seconds of the command that first compiles the model and of the next."""
    folder = tmp_path_factory.mktemp("posina")
    command = (*HYDROCAST, "run", "experiment=posina_hourly", "model=sma")
    environment = os.environ | {"NUMBA_CACHE_DIR": str(folder / "compiled")}
    first, later = (
        command_cost(*command, f"dataset.path={shared(POSINA)}", f"out={out}", env=environment)
        for out in (folder / "first", folder / "later")
    )
    return hydrocast.Run(folder / "later"), first.seconds, later.seconds


def test_skill_on_the_hourly_posina(posina, note):
    nse, kge, mae = (scores_in_test(posina[0], metric).item() for metric in ("nse", "kge", "mae"))
    note("sma, Posina", f"NSE {nse:.3f}, KGE {kge:.3f}, MAE {mae:.2f} m³/s", "both at least 0.88")
    assert min(nse, kge) >= 0.88


def test_the_whole_run_is_40_times_as_fast_as_the_hourly_lstm(posina, note):
    _, first, later = posina
    peer = posina_seconds()
    note(
        "sma, the whole Posina command",
        f"{later:.1f} s, NeuralHydrology {peer:.0f} s: {peer / later:.0f}×; "
        f"{first:.1f} s the first time, which compiles: {peer / first:.0f}×",
        "at least 40×",
    )
    assert peer / later >= 40


def test_skill_on_the_daily_basins(note):
    path = shared("data/camels-us")
    result = hydrocast.run(
        "experiment=camels_daily", "protocol=free_run", f"dataset.path={path}", "model=sma"
    )
    nse, kge = (scores_in_test(result, metric) for metric in ("nse", "kge"))
    measured = f"median NSE {nse.median():.3f}, KGE {kge.median():.3f}"
    note("sma, free run on 29 daily basins", measured, "NSE at least 0.62")
    assert nse.count() == 29
    assert nse.median() >= 0.62
