import os
import subprocess
import sys
from pathlib import Path

from support import ROOT


def test_the_wheel_runs_the_demo_outside_the_checkout():
    pip = [
        sys.executable,
        "-m",
        "pip",
        "install",
        "--no-index",
        "--no-deps",
        "--no-build-isolation",
    ]
    subprocess.run([*pip, "--quiet", "--target", "site", ROOT], check=True)
    environment = os.environ | {"PYTHONPATH": str(Path("site").resolve())}
    demo = [sys.executable, "site/bin/hydrocast", "run"]
    printed = subprocess.check_output(demo, env=environment, text=True)
    assert "persistence" in printed and "lstm" in printed
    assert Path(printed.split()[-1]).exists()
    assert Path("mlflow.db").exists()
    (manifest,) = Path("runs").glob("*/run.json")
    assert "site/hydrocast_conf/fulda/fulda_climate.csv" in manifest.read_text()
    assert Path("site/hydrocast_conf/fulda/LICENSE").exists()
