"""Input past a stated limit is refused before it takes memory."""

import os
import subprocess
import sys
from pathlib import Path

import pytest

from support import QUIET, river, save

# The cap is 400 MB above what the loaded program holds. Each input would need gigabytes.
CAPPED = """
import resource, sys
from pathlib import Path
import pandas, hydrocast.cli.run
pandas.read_csv("river.csv", engine="pyarrow")  # starts the threads of the readers
held = int(Path("/proc/self/statm").read_text().split()[5]) * resource.getpagesize()
resource.setrlimit(resource.RLIMIT_DATA, (held + 400 * 2**20,) * 2)
for case in sys.argv[1:]:
    assert hydrocast.cli.main(["run", *case.split()]) == 1
"""


@pytest.mark.skipif(sys.platform != "linux", reason="needs Linux's limit on a process's data")
def test_each_limit_is_refused_under_a_memory_cap():
    save(river(60_000, step="h"))
    seconds = (f"{year}-01-01 00:00:0{s},1\n" for year in (2000, 2010) for s in range(9))
    Path("seconds.csv").write_text("time,flow\n" + "".join(seconds))
    Path("wide.csv").write_text(
        "".join(f"{cell}{',1' * 5000}\n" for cell in ("time", "2000-01-01"))
    )
    for name in ("huge.csv", "huge.xlsx"):
        Path(name).touch()
        os.truncate(name, 3 * 2**30)
    cases = {
        "dataset.path=seconds.csv": "6,000,000",
        "dataset.path=wide.csv": "2000",
        "dataset.path=huge.csv": "1000 MB",
        "dataset.path=huge.xlsx": "100 MB",
        "dataset.path=river.csv protocol.leads=1000": "50,000,000",
        "dataset.path=river.csv protocol.leads=9999999999": "1000",
    }
    commands = [" ".join([case, *QUIET]) for case in cases]
    done = subprocess.run([sys.executable, "-c", CAPPED, *commands], capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
    for line, limit in zip(done.stderr.splitlines(), cases.values(), strict=True):
        assert limit in line
