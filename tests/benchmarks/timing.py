"""Measure a command or a call."""

import subprocess
import sys
import time
from typing import NamedTuple

# A child's peak memory starts at its parent's, so a bare process stands between it and pytest.
MEASURE = """
import resource, subprocess, sys, time
started = time.perf_counter()
subprocess.run(sys.argv[1:], stdout=sys.stderr, check=True)
seconds = time.perf_counter() - started
peak = resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss
print(seconds, peak / (2**20 if sys.platform == "darwin" else 2**10))
"""


class Cost(NamedTuple):
    seconds: float
    peak_mb: float  # of the largest single process


def command_cost(*command, env=None):
    """The cost of a whole command, start-up included."""
    measured = [sys.executable, "-c", MEASURE, *map(str, command)]
    done = subprocess.run(measured, env=env, capture_output=True, text=True)
    assert done.returncode == 0, done.stderr[-3000:]
    return Cost(*map(float, done.stdout.split()))


def call_seconds(call, repeats=1):
    """The shortest time of a call."""
    times = []
    for _ in range(repeats):
        started = time.perf_counter()
        call()
        times.append(time.perf_counter() - started)
    return min(times)
