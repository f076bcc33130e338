"""The regional LSTM, and what it asks of the pipeline: blocks, threads, Muon and resuming."""

import copy
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
import torch

import hydrocast
from hydrocast import Record
from hydrocast.config.composition import compose
from hydrocast_plugins.toolkit.neural import training
from hydrocast_plugins.toolkit.neural.attributes import fit_attributes, scaled_attributes
from hydrocast_plugins.toolkit.neural.optimiser import Optimiser
from hydrocast_plugins.toolkit.neural.side_by_side import side_by_side
from support import river, run, save, shared

SMALL = "model=regional_lstm", "model.units=8", "model.dense=8", "model.warm_up=8"


def region(count=4, steps=1200):
    """Rivers that keep a different share of their rain, which only an attribute tells."""
    gauges = pd.DataFrame(
        {"area_km2": np.geomspace(10, 1000, count), "share": np.linspace(0.2, 1.5, count)},
        pd.Index([f"r{n}" for n in range(count)], name="basin"),
    )
    for seed, (basin, area, share) in enumerate(gauges.itertuples()):
        frame = river(steps, seed)
        frame["flow"] *= share * area / 86.4
        save(frame.rename(columns={"flow": "flow_m3s"}), f"rivers/{basin}.csv")
    return "dataset.path=rivers", f"dataset.gauges={save(gauges, 'gauges.csv')}"


def test_an_attribute_tells_it_the_runoff_of_a_basin_that_it_never_saw():
    task = *region(10), *SMALL, "protocol=free_run", "split.by=basin", "split.folds=3"
    blind, told = (
        run(*task, "model.members=1", "model.learning_rate=0.02", *given).medians()["nse"].item()
        for given in ((), ["model.attributes=[share]"])
    )
    assert told > 0.8 > blind


def test_a_forecast_does_not_depend_on_where_the_record_starts():
    result = run(*region(), *SMALL, "model.epochs=3")
    scored = result.forecasts.query("basin == 'r1'")
    frame = pd.read_csv("rivers/r1.csv", index_col="time")
    for cut in (20, 27):
        save(frame[-cut - 400 : -cut], "latest/r1.csv")
        table = hydrocast.forecast(result, "dataset.path=latest", "dataset.basins=[r1]")
        expected = scored[scored.issue_time == table.issue_time[0]].predicted
        assert list(table.predicted) == pytest.approx(list(expected), rel=1e-4)


def test_members_on_two_cores_resume_after_a_kill_to_the_weights_of_one_core(monkeypatch):
    task = *region(), *SMALL, "model.epochs=3"
    whole, epochs = run(*task).region_state(), []

    def interrupt(*_):
        epochs.append(None)
        if len(epochs) == 3:
            raise KeyboardInterrupt

    monkeypatch.setattr(training, "CHECKPOINT_SECONDS", -1)
    monkeypatch.setattr(training.log, "info", interrupt)
    with pytest.raises(KeyboardInterrupt):
        run(*task, "workers=2", "out=o")
    assert not Path("o/region").exists()
    resumed = run(*task, "out=o").region_state()
    assert len(epochs) == 2 * 3  # none was trained twice
    assert all(np.array_equal(values, resumed[name]) for name, values in whole.items())


def test_a_failing_member_stops_the_others_at_once():
    def waits(stop):
        assert stop.wait(20)
        stopped.append(True)

    stopped = []
    with pytest.raises(ZeroDivisionError):
        side_by_side([waits, lambda _: 1 / 0], cores=2)
    assert stopped


def test_muon_takes_the_steps_of_torchs_own():
    torch.manual_seed(0)
    ours = torch.nn.Sequential(torch.nn.Linear(6, 9, bias=False), torch.nn.Linear(9, 1))
    theirs, inputs, start = copy.deepcopy(ours), torch.randn(50, 6), ours[0].weight.detach().clone()
    optimiser = Optimiser(ours, "muon", weight_decay=0.3)
    peers = [
        torch.optim.Muon(theirs[0].parameters(), 0.01, 0.3, adjust_lr_fn="match_rms_adamw"),
        torch.optim.AdamW(theirs[1].parameters(), 0.01, weight_decay=0.3),
    ]
    for _ in range(4):
        # The first layer's own term gives its gradient full rank.
        losses = [
            net(inputs).square().mean() + net[0](inputs).square().mean() for net in (ours, theirs)
        ]
        optimiser.step(losses[0], 0.01)
        theirs.zero_grad()
        losses[1].backward()
        torch.nn.utils.clip_grad_norm_(theirs.parameters(), 1)
        for peer in peers:
            peer.step()
    moved, expected = ours[0].weight - start, theirs[0].weight - start
    assert (moved - expected).norm() < 0.03 * expected.norm()  # torch's is in bfloat16


def test_attributes_become_ranks_and_older_networks_keep_their_scales():
    records = [Record.from_frame("a", river(9), attributes={"size": s}) for s in (1, 2, 3, 1000)]
    table = fit_attributes(records, ["size"])
    ranks = [scaled_attributes(record, ["size"], table).item() for record in records]
    assert ranks == pytest.approx(np.sqrt(3) * np.array([-3, -1, 1, 3]) / 4)
    older = {"attribute_offset": np.array([1.0]), "attribute_scale": np.array([4.0])}
    assert scaled_attributes(records[2], ["size"], older) == 0.5


def test_the_preset_has_the_published_basins_and_attributes():
    settings = compose(["experiment=camels_531"])
    assert settings["dataset"]["basins"] == shared("data/rivers/us_531.txt").read_text().split()
    columns = pd.read_csv(shared("data/rivers/us_basins.csv")).columns
    assert settings["model"]["attributes"] == list(columns[4:])
