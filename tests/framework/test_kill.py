import os
import random
import shutil
import sqlite3
import subprocess
import time
from contextlib import closing
from pathlib import Path

import pytest
from pandas.testing import assert_frame_equal

import hydrocast
from servers import kill_group, wait_until
from support import HYDROCAST, QUIET, river, save

MOMENTS = 20


@pytest.fixture
def sweep():
    for seed in range(4):
        save(river(400, seed), f"rivers/{seed}.csv")
    return ["dataset.path=rivers", "model=persistence,climatology", "metrics=[nse,mae_skill]"]


def started(arguments, out):
    command = [*HYDROCAST, "run", "-m", *arguments, f"out={out}"]
    process = subprocess.Popen(command, start_new_session=True, stdout=subprocess.PIPE)
    wait_until(lambda: any(Path(out).glob("*/run.json")))
    return process


def assert_same(runs, expected):
    assert [run.label for run in runs] == [run.label for run in expected]
    for run, other in zip(runs, expected, strict=True):
        assert_frame_equal(run.forecasts, other.forecasts, check_exact=True)
        assert_frame_equal(run.scores, other.scores, check_exact=True)


def test_a_sweep_killed_at_any_moment_resumes_to_the_same_result(sweep):
    expected = hydrocast.sweep(*sweep, "workers=1", "out=first", "tracking.experiment=other")
    shutil.copy("mlflow.db", "used.db")
    process = started([*sweep, "workers=1"], "timed")
    began = time.monotonic()
    wait_until(Path("timed/report.html").exists)
    computing = time.monotonic() - began
    process.communicate()
    whole = time.monotonic() - began

    rng = random.Random(7)
    unfinished = 0
    for moment in range(MOMENTS):
        out, store = f"killed{moment}", f"store{moment}.db"
        if moment % 5:  # the others are killed with their store still to be created
            shutil.copy("used.db", store)
        arguments = [*sweep, "workers=1", f"tracking.uri=sqlite:///{store}"]
        process = started(arguments, out)
        # Most moments fall in the computing; the rest in the logging, which ends later.
        time.sleep(rng.uniform(0, computing) if moment < 14 else rng.uniform(0.7, 1) * whole)
        kill_group(process)
        unfinished += not Path(out, "report.html").exists()
        saved = {file: file.stat().st_mtime_ns for file in finished_models(out)}

        assert_same(hydrocast.sweep(*arguments, f"out={out}"), expected)
        assert saved == {file: file.stat().st_mtime_ns for file in saved}
        with closing(sqlite3.connect(store)) as database:
            query = """select runs.name, status from runs join experiments using (experiment_id)
                where experiments.name = 'hydrocast'"""
            assert sorted(database.execute(query)) == [
                (run.label, "FINISHED") for run in expected[::-1]
            ]
    assert unfinished


def finished_models(out):
    for model in Path(out).glob("*/models/*/state.npz"):
        run = model.parents[2]
        if (run / ".work/done" / model.parent.name).exists() or (run / "scores.csv").exists():
            yield model


def test_workers_stop_when_the_command_is_killed(sweep):
    process = started([*sweep, "seed=range(50)", "workers=2"], "o")
    wait_until(lambda: any(Path("o").glob("*/scores.csv")))
    os.kill(process.pid, 9)
    try:
        process.communicate(timeout=50)  # the pipe closes only when every helper has gone
    finally:
        kill_group(process)
    assert process.returncode == -9


def test_two_commands_on_one_folder_do_not_corrupt_it(sweep):
    command = [*HYDROCAST, "run", "-m", *sweep, *QUIET, "out=o"]
    assert [process.wait() for process in [subprocess.Popen(command) for _ in range(2)]] == [0, 0]
    assert_same(hydrocast.find_runs("o")[::-1], hydrocast.sweep(*sweep, *QUIET))
