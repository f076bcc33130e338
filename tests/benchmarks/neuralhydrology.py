"""Time NeuralHydrology 1.13, from a virtual environment of its own, on the benchmark tasks.

It gets every advantage that a careful user could give it: its data already converted to NetCDF,
one single-threaded process for each core that starts only once, and no validation or logging.
"""

import os
import subprocess
import sys
import tempfile
import time
from concurrent.futures import ThreadPoolExecutor
from functools import cache
from importlib.metadata import version
from pathlib import Path

import loky
import yaml

from benchmarks.timing import command_cost
from support import ROOT, load, shared

TRAIN_AND_TEST = """
import sys
from pathlib import Path
from neuralhydrology.nh_run import eval_run, start_run
for config in map(Path, sys.argv[1:]):
    start_run(config)
    (run,) = (config.parent / "runs").iterdir()
    eval_run(run, "test")
"""
COMMON = {
    "dataset": "generic",
    "device": "cpu",
    "model": "cudalstm",
    "head": "regression",
    "output_activation": "linear",
    "hidden_size": 64,
    "initial_forget_bias": 3,
    "output_dropout": 0.2,
    "optimizer": "Adam",
    "loss": "MSE",
    "batch_size": 256,
    "clip_gradient_norm": 1,
    "metrics": ["NSE"],
    "log_tensorboard": False,
    "verbose": 0,
    "seed": 1,
}


@cache
def interpreter():
    """Its Python: NEURALHYDROLOGY_VENV, or an environment made here with our release of torch."""
    venv = Path(os.environ.get("NEURALHYDROLOGY_VENV") or ROOT / ".venv-neuralhydrology")
    python = venv / "bin" / "python"
    if not python.exists():
        subprocess.run([sys.executable, "-m", "venv", venv], check=True)
    wanted = [f"torch=={version('torch').partition('+')[0]}", "neuralhydrology==1.13.0"]
    subprocess.run([python, "-m", "pip", "install", "--quiet", *wanted], check=True)
    return python


def _seconds(frames, periods, settings):
    python = interpreter()
    with tempfile.TemporaryDirectory() as scratch:
        root = Path(scratch)
        (root / "time_series").mkdir()
        configs = []
        for basin, frame in frames.items():
            frame.rename_axis("date").to_xarray().to_netcdf(root / "time_series" / f"{basin}.nc")
            folder = root / basin
            (folder / "runs").mkdir(parents=True)
            (folder / "basins.txt").write_text(basin)
            config = COMMON | settings | {"experiment_name": "peer", "data_dir": str(root)}
            config |= {"run_dir": str(folder / "runs"), "save_weights_every": config["epochs"]}
            for period, (first, last) in periods.items():
                config[f"{period}_basin_file"] = str(folder / "basins.txt")
                config |= {f"{period}_start_date": first, f"{period}_end_date": last}
            configs.append(folder / "config.yml")
            configs[-1].write_text(yaml.safe_dump(config))
        processes = min(loky.cpu_count(), len(configs))
        environment = os.environ | {"OMP_NUM_THREADS": str(loky.cpu_count() // processes)}

        def share(number):
            command_cost(python, "-c", TRAIN_AND_TEST, *configs[number::processes], env=environment)

        started = time.perf_counter()
        with ThreadPoolExecutor(processes) as pool:
            list(pool.map(share, range(processes)))
        return time.perf_counter() - started


@cache
def camels_seconds(basins=None):
    """One network for each basin: 10 days in, three leads out, 30 epochs."""
    camels = shared("data/camels-us")
    records = load("camels_us", path=camels, basins=basins or str(camels / "benchmark_basins.txt"))
    inputs = ["flow", "precip", "temp", "radiation"]
    frames = {
        basin: record.data[inputs].assign(
            **{f"lead_{lead}": record.data["flow"].shift(-lead) for lead in (1, 2, 3)}
        )
        for basin, record in records.items()
    }
    periods = {"train": ("01/01/1982", "31/12/2004"), "test": ("01/01/2009", "28/12/2013")}
    settings = {
        "dynamic_inputs": inputs,
        "target_variables": ["lead_1", "lead_2", "lead_3"],
        "seq_length": 10,
        "predict_last_n": 1,
        "epochs": 30,
        "learning_rate": {0: 3e-3, 15: 1e-3, 25: 3e-4},
    }
    return _seconds(frames, periods, settings)


@cache
def posina_seconds():
    """The hourly LSTM, on all cores: 336 hours of weather in, the loss on the last 24."""
    (record,) = load("table", path=shared("data/posina/posina_hourly_1995_1998.csv")).values()
    periods = {"train": ("15/01/1995", "12/03/1997"), "test": ("20/10/1997", "31/12/1998")}
    settings = {
        "dynamic_inputs": ["precip", "temp"],
        "target_variables": ["flow"],
        "seq_length": 336,
        "predict_last_n": 24,
        "epochs": 15,
        "learning_rate": {0: 3e-3, 8: 1e-3},
    }
    return _seconds({"posina": record.data}, periods, settings)
