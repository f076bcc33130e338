"""Train the weights that ship with hydrocast, and write them to a file.

DATA is the folder that holds `rivers` and `camels-us/benchmark_basins.txt`.
"""

import argparse
import logging
from functools import partial
from pathlib import Path

import numpy as np
from torch.nn import Module, ModuleDict

from hydrocast import Failure, Task, atomic, plugin, run_calls
from hydrocast_plugins.models.anchored_lstm.fingerprints import fingerprints
from hydrocast_plugins.models.anchored_lstm.pretraining import rivers
from hydrocast_plugins.models.anchored_lstm.pretraining.corpus import LEADS, Corpus
from hydrocast_plugins.models.anchored_lstm.pretraining.steps import STEPS, pretrain
from hydrocast_plugins.toolkit.neural.training import torch_session, weights_of

NETWORKS = 2


def main() -> None:
    parser = argparse.ArgumentParser(f"python -m {__package__}", description=__doc__)
    parser.add_argument("data", type=Path, metavar="DATA")
    parser.add_argument("out", type=Path, metavar="FILE.npz")
    parser.add_argument("--steps", type=int, default=STEPS, help="batches for each network")
    parser.add_argument("--rivers", type=int, help="learn from only so many, for a quick trial")
    options = parser.parse_args()
    ids = rivers.divide(options.data)[0][: options.rivers]
    calls = {
        str(seed): partial(_network, options.data, ids, seed, options.steps)
        for seed in range(NETWORKS)
    }
    networks = ModuleDict()
    for number, network in sorted(run_calls(calls)):
        if isinstance(network, Failure):
            raise SystemExit(network.reason)
        networks[number] = network
    weights = weights_of(networks, "float16")
    seen = fingerprints(list(rivers.read(options.data, ids)))
    with atomic(options.out) as scratch, scratch.open("wb") as file:
        np.savez_compressed(file, allow_pickle=False, **weights, **seen)


def _network(data: Path, ids: list[str], seed: int, steps: int) -> Module:
    """Each has its own draw of stretches and rain products."""
    logging.basicConfig(level=logging.INFO, format=f"%(asctime)s network {seed}: %(message)s")
    task = Task(LEADS, False, loss=plugin("loss", "blend"))
    with torch_session("cpu", seed=seed):
        return pretrain(Corpus.of(rivers.read(data, ids), task, seed), task, steps)


if __name__ == "__main__":
    main()
