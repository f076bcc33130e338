"""Measure a command or a call."""

import os
import subprocess
import sys
import tempfile
import time
from typing import NamedTuple

HYDROCAST = (sys.executable, "-m", "hydrocast")


class Cost(NamedTuple):
    seconds: float
    peak_mb: float  # of the largest single process


def command_cost(*command, env=None):
    """The cost of a whole command, start-up included."""
    with tempfile.TemporaryFile("w+") as output:
        started = time.perf_counter()
        process = subprocess.Popen(list(map(str, command)), stdout=output, stderr=output, env=env)
        _, status, usage = os.wait4(process.pid, 0)
        seconds = time.perf_counter() - started
        process.returncode = os.waitstatus_to_exitcode(status)
        output.seek(0)
        assert process.returncode == 0, output.read()[-3000:]
    return Cost(seconds, usage.ru_maxrss / (2**20 if sys.platform == "darwin" else 2**10))


def call_seconds(call, repeats=1):
    """The shortest time of a call."""
    times = []
    for _ in range(repeats):
        started = time.perf_counter()
        call()
        times.append(time.perf_counter() - started)
    return min(times)
