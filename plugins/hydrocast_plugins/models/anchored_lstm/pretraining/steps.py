"""Train the network on random days of the corpus."""

import logging

import torch
from torch import Tensor, nn

from hydrocast import Task
from hydrocast_plugins.models.anchored_lstm.objective import RatioObjective
from hydrocast_plugins.models.anchored_lstm.pretrained.backbone import RiverNetwork
from hydrocast_plugins.models.anchored_lstm.pretraining.corpus import Corpus
from hydrocast_plugins.models.anchored_lstm.pretraining.outlooks import draw_outlook

WIDTH, BLOCKS, UNITS = 80, 4, 48
STEPS, BATCH_SIZE = 30_000, 2048
RATE, WEIGHT_DECAY = 3e-3, 0.1
WARM_UP_STEPS, FALLING_SHARE = 50, 0.7
HORIZONS = (3, 3, 3, 7, 3, 3, 3, 7, 3, 14)  # of successive batches; most users ask for few days

log = logging.getLogger(__name__)


def pretrain(corpus: Corpus, task: Task, steps: int) -> RiverNetwork:
    """A network trained on so many batches. The corpus's rows are scaled in place."""
    network = RiverNetwork(corpus.rows.shape[1], WIDTH, BLOCKS, UNITS, task.leads)
    sample = corpus.rows[::97].float()
    network.offset.copy_(sample.mean(dim=0).half())  # rounded now, as it will be when saved
    network.scale.copy_(sample.std(dim=0).clamp(min=0.01).half())
    for rows in corpus.rows.split(10_000):
        rows.copy_(network.scaled(rows.float()))
    _train(network, corpus, RatioObjective(task.loss), steps)
    return network


def _train(network: RiverNetwork, corpus: Corpus, objective: RatioObjective, steps: int) -> None:
    # On the hidden layers, Muon gets further than AdamW in the same time.
    edges = {*network.blind.parameters(), *network.day.parameters(), network.correction.weight}
    hidden = [p for p in network.parameters() if p.ndim == 2 and p not in edges]
    others = [p for p in network.parameters() if p.ndim < 2 or p in edges]
    optimisers = [
        torch.optim.Muon(hidden, weight_decay=WEIGHT_DECAY, adjust_lr_fn="match_rms_adamw"),
        torch.optim.AdamW(others, betas=(0.9, 0.98), weight_decay=WEIGHT_DECAY, fused=True),
    ]
    total = 0.0
    for step in range(1, steps + 1):
        network.zero_grad()
        loss = _batch_loss(network, corpus, objective, HORIZONS[step % len(HORIZONS)])
        loss.backward()
        nn.utils.clip_grad_norm_(network.parameters(), 1.0, foreach=True)
        share = min(step / WARM_UP_STEPS, 1, (1 - step / steps) / FALLING_SHARE)
        for optimiser in optimisers:
            optimiser.param_groups[0]["lr"] = RATE * share
            optimiser.step()
        total += loss.item()
        if step % 1000 == 0:
            log.info("Step %d of %d: loss %.4f", step, steps, total / 1000)
            total = 0.0


def _batch_loss(
    network: RiverNetwork, corpus: Corpus, objective: RatioObjective, days: int
) -> Tensor:
    """The loss of the same cases without the weather ahead and with it."""
    cases = corpus.cases[torch.randint(len(corpus.cases), (BATCH_SIZE,))]
    flows, precip, temp = corpus.ahead(cases, days)
    elsewhere = (cases - torch.randint(20, 400, (BATCH_SIZE,))).clamp(min=0)
    outlook = draw_outlook(precip, temp, corpus.ahead(elsewhere, days)[1])
    with torch.autocast("cpu", torch.bfloat16):
        hidden = network.past(corpus.rows.index_select(0, cases).bfloat16())
        blind = network.from_past(hidden, days)
        sighted = blind + network.from_outlook(hidden, outlook)
    batch = corpus.batch(cases, flows)
    without, with_weather = (objective(o.flatten(0, 1), batch, True) for o in (blind, sighted))
    return without + with_weather
