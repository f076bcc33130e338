from dataclasses import dataclass
from pathlib import Path
from unittest.mock import patch

import numpy as np
import pytest
import torch
from pandas.testing import assert_frame_equal

from hydrocast import HydrocastError, Record, Task, Training, plugin, run_calls
from hydrocast.base.workers import limit_workers
from hydrocast_plugins.toolkit.neural import training
from hydrocast_plugins.toolkit.neural.concentration import Concentration
from hydrocast_plugins.toolkit.neural.model import NeuralModel
from hydrocast_plugins.toolkit.neural.schedule import Schedule
from hydrocast_plugins.toolkit.windows import examples
from support import FULDA, river, run, save, shared

SMALL = ("model=lstm", "model.units=8", "model.dense=8", "model.epochs=2")
LOSSES = ["mse", "rmse", "nse", "kge111", "kge121", "mae", "log_mse"]


def two_basins():
    camels = shared("data/camels-us")
    basins = "dataset.basins=[01022500,09512280]"
    return "dataset=camels_us", f"dataset.path={camels}", basins, "split.train=[2005,2010]"


def test_it_has_the_published_size():
    network = plugin("model", "lstm").network(inputs=4, outputs=3)
    layers = 4 * 48 * (4 + 48 + 2) + 4 * 48 * (48 + 48 + 2)
    assert sum(p.numel() for p in network.parameters()) == layers + 49 * 96 + 97 * 3


def test_it_beats_persistence_on_the_fulda():
    result = run(f"dataset.path={FULDA}", "model=lstm", "model.epochs=12", "model.layers=1")
    assert (result.medians()["mae_skill"] > 0.1).all()


def test_test_flows_times_100_change_no_weight():
    frame = river()
    louder = frame.assign(flow=frame.flow.mask(np.arange(1200) >= 840, frame.flow * 100))
    first, second = (run(f"dataset.path={save(own)}", *SMALL) for own in (frame, louder))
    assert second.forecasts.observed.mean() == pytest.approx(100 * first.forecasts.observed.mean())
    assert_frame_equal(first.diagnostics["training"], second.diagnostics["training"])
    for name, values in first.state("river").items():
        assert np.array_equal(values, second.state("river")[name]), name


def test_one_worker_and_two_give_the_same_forecasts():
    one, two, other = (
        run(*two_basins(), *SMALL, own).forecasts for own in ("workers=1", "workers=2", "seed=1")
    )
    assert_frame_equal(one, two, check_exact=True)
    assert not np.allclose(one.predicted, other.predicted)


@pytest.mark.parametrize("loss", LOSSES)
def test_every_loss_trains_on_a_dry_gappy_river_with_a_constant_input(loss):
    frame = river(600).assign(temp=5.0)
    frame["flow"] = (frame.flow - 5).clip(lower=0).mask(np.random.default_rng(0).random(600) < 0.1)
    frame.iloc[340:400, 1] = np.nan  # rain is missing in validation alone
    result = run(f"dataset.path={save(frame)}", *SMALL, f"loss={loss}", "model.batch_size=16")
    assert (
        np.isfinite(result.diagnostics["training"][["train_loss", "validation_loss"]]).all().all()
    )
    assert (result.forecasts.predicted >= 0).all()


def test_the_log_loss_can_forecast_flows_whose_transform_is_negative():
    path = save(river().assign(flow=lambda own: own.flow / 100))  # the transform is 0 at 0.81 m³/s
    result = run(f"dataset.path={path}", *SMALL, "loss=log_mse", "model.epochs=15")
    assert result.forecasts.predicted.mean() == pytest.approx(result.forecasts.observed.mean(), 0.2)


def test_it_stops_early_and_keeps_the_best_weights():
    frame = river(500).assign(flow=np.random.default_rng(0).exponential(1, 500))  # nothing to learn
    settings = "model=lstm", "model.epochs=200", "model.patience=3", "model.decay=none", "loss=mse"
    result = run(f"dataset.path={save(frame)}", *settings, "protocol.leads=1")
    losses = result.diagnostics["training"].validation_loss
    assert len(losses) == losses.idxmin() + 4 < 200
    rmse = result.medians("validation")["rmse"].item()
    assert (rmse / frame.flow.iloc[:275].std(ddof=0)) ** 2 == pytest.approx(losses.min(), 1e-3)


def test_loss_concentration_is_followed_through_training():
    frame = river()
    frame.iloc[300, 0] = 1000  # one flood holds nearly all of the squared error
    result = run(f"dataset.path={save(frame)}", *SMALL, "loss=mse", "protocol.leads=1")
    assert list(result.diagnostics["training"].half_loss_share) == pytest.approx([1 / 659] * 2)
    assert list(result.diagnostics["heavy_samples"].time) == [frame.index[300]] * 3


def test_loss_concentration_by_hand():
    followed = Concentration(plugin("loss", "mse"))
    simulated, observed = np.array([[2.0], [4], [6], [7]]), np.array([[1.0], [2], [3], [4]])
    shares = followed.observe(np.arange(4), simulated, observed)  # squared errors 1, 4, 9, 9
    assert shares == pytest.approx({"half_loss_share": 2 / 4, "low_flow_loss_share": 5 / 23})


def test_a_regional_network_is_shared_and_takes_attributes():
    settings = *two_basins(), *SMALL, "model.regional=true"
    result = run(*settings, "model.attributes=[elev_mean,aridity]")
    first, second = (result.state(basin) for basin in result.basins.basin)
    assert first["weights.lstm.weight_ih_l0"].shape[1] == len(first["offset"]) + 2
    assert np.array_equal(first["weights.lstm.weight_ih_l0"], second["weights.lstm.weight_ih_l0"])
    assert np.array_equal(*(s["weights.head.0.weight"] for s in (first, result.region_state())))
    assert list(first["attributes"]) == pytest.approx(-second["attributes"])
    with pytest.raises(HydrocastError, match=r"01022500 has no number for the attribute 'height'"):
        run(*settings, "model.attributes=[height]")


def test_the_order_of_a_regions_basins_does_not_matter():
    for seed in "abc":
        save(river(400, ord(seed)), f"rivers/{seed}.csv")
    first, second = (
        run("dataset.path=rivers", f"dataset.basins={order}", *SMALL, "model.regional=true")
        for order in ("[a,b,c]", "[c,a,b]")
    )
    assert first.forecasts.equals(second.forecasts)


def test_weather_gaps_in_validation_alone_leave_its_loss_finite():
    frame = river()
    frame.iloc[660:840, 1:] = np.nan
    result = run(f"dataset.path={save(frame)}", *SMALL)
    assert np.isfinite(result.diagnostics["training"].validation_loss).all()


def test_a_batch_without_a_target_leaves_the_weights_untouched():
    network = torch.nn.Linear(2, 1)
    before = network.weight.clone()
    periods = Training(Task((1,), False), slice(0, 8), slice(8, 9), 0)
    schedule = Schedule(epochs=1, weight_decay=1)
    training.train(network, 8, lambda *_: None, lambda: 1.0, schedule, periods)
    assert network.weight.equal(before)


def test_a_region_cannot_train_on_another_basins_test_years():
    save(river(600), "rivers/a.csv")
    save(river(900), "rivers/b.csv")
    with pytest.raises(HydrocastError, match="A regional model needs dates"):
        run("dataset.path=rivers", *SMALL, "model.regional=true")


def test_a_new_architecture_needs_only_its_module(registered):
    @dataclass(frozen=True, kw_only=True)
    class Linear(NeuralModel):
        def network(self, inputs, outputs):
            return torch.nn.Sequential(
                torch.nn.Flatten(), torch.nn.Linear(inputs * self.window, outputs)
            )

    registered("linear", Linear)
    settings = f"dataset.path={save(river())}", "model=linear", "model.batch_size=32"
    # The made-up river is linear in its past flow and rain.
    assert run(*settings).medians()["nse"][1] > 0.98
    assert run(*settings, "protocol=free_run").medians()["nse"][0] > 0.8


def test_training_resumes_from_its_checkpoint(monkeypatch):
    model = plugin("model", "rolling_lstm", method="study", layers=1, units=4, epochs=4, stride=2)
    record = Record.from_frame("a", river(500, step="h"))
    task = Task((), True, loss=plugin("loss", "mae"))

    def fit(checkpoints):
        return model.fit(record, Training(task, slice(0, 400), slice(400, 500), 1, checkpoints))

    whole = fit(None)
    epochs = []

    def interrupt(_message, epoch, *_):
        epochs.append(epoch)
        if epoch == 2:
            raise KeyboardInterrupt

    monkeypatch.setattr(training, "CHECKPOINT_SECONDS", -1)
    monkeypatch.setattr(training.log, "info", interrupt)
    with pytest.raises(KeyboardInterrupt):
        fit(Path("saved"))
    resumed = fit(Path("saved"))
    assert epochs == [1, 2, 3, 4]
    assert all(np.array_equal(values, resumed.state[name]) for name, values in whole.state.items())


def test_training_takes_the_steps_of_torchs_optimiser():
    torch.manual_seed(0)
    ours, theirs, inputs = torch.nn.Linear(3, 2), torch.nn.Linear(3, 2), 10 * torch.randn(5, 3)
    theirs.load_state_dict(ours.state_dict())
    schedule = Schedule(epochs=3, decay="none", learning_rate=0.1, weight_decay=0.5)
    periods, falling = Training(Task((1,), False), slice(0, 5), slice(5, 6), 0), [1, 2, 3]
    training.train(ours, 5, lambda *_: ours(inputs).square().mean(), falling.pop, schedule, periods)
    reference = torch.optim.AdamW(theirs.parameters(), 0.1, weight_decay=0.5)
    for _ in range(3):
        reference.zero_grad()
        theirs(inputs).square().mean().backward()
        torch.nn.utils.clip_grad_norm_(theirs.parameters(), 1)
        reference.step()
    assert torch.allclose(ours.weight, theirs.weight, atol=1e-5)


def test_the_rate_halves_each_time_that_training_stalls():
    schedule = Schedule(decay="plateau", learning_rate=1, patience=10)
    assert [schedule.rate(0, [3, 2, *[2.5] * n]) for n in range(5)] == [1, 1, 0.5, 0.5, 0.25]


def test_examples_need_an_observed_issue_and_stay_inside_their_period():
    issues, targets = examples(np.array([0, 1, np.nan, 3, 4, 5]), slice(1, 5), [1, 2])
    assert list(issues) == [1, 3]
    assert np.array_equal(targets, [[np.nan, 3], [4, np.nan]], equal_nan=True)


def test_a_gpu_that_is_counted_but_cannot_run_is_passed_over(monkeypatch):
    def full(*_, **__):
        raise RuntimeError("CUDA error: out of memory")

    monkeypatch.setattr(torch.cuda, "is_available", lambda: True)
    monkeypatch.setattr(torch, "ones", full)
    monkeypatch.setattr(training, "_gpu_fault", training._gpu_fault.__wrapped__)
    with training.torch_session("auto") as device:
        assert device.type == "cpu"
    with pytest.raises(HydrocastError, match="out of memory"), training.torch_session("cuda"):
        pass


def test_workers_leave_the_gpu_alone_unless_it_is_asked_for():
    def device():
        with patch.object(training, "_gpu_fault", str), training.torch_session("auto") as chosen:
            return chosen.type

    with limit_workers(2):
        assert dict(run_calls({"a": device, "b": device})) == {"a": "cpu", "b": "cpu"}


@pytest.mark.skipif(torch.cuda.is_available(), reason="needs a machine without a GPU")
def test_cuda_without_a_gpu_is_explained():
    with pytest.raises(HydrocastError, match="finds no GPU"):
        run(*SMALL, "device=cuda")
