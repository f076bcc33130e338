from pathlib import Path

import numpy as np
import pytest
import torch

import hydrocast
from hydrocast import Record, Task, Training, plugin
from hydrocast_plugins.toolkit.neural import training
from hydrocast_plugins.toolkit.neural.training import load_weights
from support import river, run, save, without_flow_from

FREE = Task((), True, loss=plugin("loss", "mae"))
SMALL = {
    "layers": 2,
    "units": 8,
    "window": 5,
    "horizon": 3,
    "chain": 4,
    "stride": 1,
    "learning_rate": 0.03,
}


def fitted(frame, checkpoints=None, train=slice(0, 400), validation=slice(400, 500), **settings):
    model = plugin("model", "rolling_lstm", **SMALL | {"epochs": 4} | settings)
    record = Record.from_frame("river", frame)
    return model, record, model.fit(record, Training(FREE, train, validation, 1, checkpoints))


def plain_chain(model, state, record, start, first_kept):
    """One run, which keeps so many steps of its first forecast and all of each later one."""
    weather = ((record.data.to_numpy() - state["offset"]) / state["scale"])[:, 1:]
    weather = np.vstack([weather, *[weather[-1:]] * model.horizon])
    network = model.network(3 + 2 * model.horizon, model.horizon)
    load_weights(network, {name.replace(".link.", "."): state[name] for name in state})
    flows, kept = list(record.flow[:start] / state["mean_flow"]), first_kept
    while len(flows) < len(record):
        rows = [
            [np.log(flows[t] + 0.05), *weather[t], *weather[t + 1 :][: model.horizon].T.ravel()]
            for t in range(len(flows) - model.window, len(flows))
        ]
        flows += network(torch.tensor([rows], dtype=torch.float32))[0, :kept].exp().tolist()
        kept = model.horizon
    return np.array(flows[start : len(record)]) * state["mean_flow"]


def plain_closed_loop(model, state, record, start):
    """As the study describes it, with the rows built by hand."""
    scaled = (record.data.to_numpy() - state["offset"]) / state["scale"]
    weather = np.vstack([scaled[:, 1:], *[scaled[-1:, 1:]] * model.horizon])
    coming = [weather[t + 1 : t + 1 + model.horizon].T.ravel() for t in range(len(scaled))]
    rows = torch.tensor(np.hstack([scaled, coming]), dtype=torch.float32)
    network = model.network(rows.shape[1], model.horizon)
    load_weights(network, state)
    flows = []
    with torch.inference_mode():
        for step in range(start, len(rows)):
            first_hour = network(rows[None, step - model.window : step])[0, 0].item()
            flows.append(max((first_hour + state["target_level"]) * state["target_scale"], 0))
            rows[step, 0] = (flows[-1] - state["offset"][0]) / state["scale"][0]
    return np.array(flows)


def test_it_has_the_published_size():
    network = plugin("model", "rolling_lstm").network(inputs=3, outputs=24)
    layers = 400 * (3 + 100 + 2) + 7 * 400 * (100 + 100 + 2)
    assert sum(p.numel() for p in network.parameters()) == layers + 101 * 24


@pytest.mark.parametrize(("window", "horizon"), [(24, 24), (5, 9), (1, 1)])
def test_the_closed_loop_equals_a_plain_one(window, horizon):
    frame = river(1000, step="h")
    settings = {"layers": 3, "units": 8, "epochs": 3, "stride": 1, "learning_rate": 0.03}
    settings |= {"window": window, "horizon": horizon, "scaling": "standard"}
    settings |= {"method": "study", "decay": "plateau"}
    result = run(
        f"dataset.path={save(frame)}",
        "protocol=free_run",
        model={"name": "rolling_lstm", **settings},
    )
    hidden = without_flow_from(Record.from_frame("river", frame), 700)
    plain = plain_closed_loop(
        plugin("model", "rolling_lstm", **settings), result.state("river"), hidden, 700
    )
    assert plain.std() > 0.05 * plain.mean()
    assert np.allclose(result.forecasts.predicted, plain, rtol=1e-4, atol=0)


def test_it_forecasts_daily_data_in_rolling():
    small = (
        "model.layers=1",
        "model.units=16",
        "model.epochs=20",
        "model.stride=1",
        "model.learning_rate=0.02",
    )
    result = run(f"dataset.path={save(river())}", "model=rolling_lstm", *small, "model.window=5")
    assert result.medians()["mae_skill"][1] > 0.3


@pytest.mark.parametrize(("window", "horizon"), [(5, 3), (2, 6), (1, 1)])
def test_a_chained_run_is_the_mean_of_plain_ones(window, horizon):
    model, record, fit = fitted(river(600, step="h"), window=window, horizon=horizon, epochs=2)
    plain = [plain_chain(model, fit.state, record, 500, n + 1) for n in range(horizon)]
    found = model.simulate(fit.state, without_flow_from(record, 500), 500, FREE)
    assert found.std() > 0.002 * found.mean()
    np.testing.assert_allclose(found, np.mean(plain, axis=0), rtol=1e-4)


def test_training_meets_the_flows_of_a_free_run():
    model, record, fit = fitted(river(500, step="h"), epochs=2)
    pipeline = model.pipeline(FREE, fit.state)
    hidden = without_flow_from(record, 450)
    (found,) = pipeline.forecast(fit.state, hidden, np.array([449]))
    np.testing.assert_allclose(found, plain_chain(model, fit.state, record, 450, 3)[:12], rtol=1e-4)


def test_the_weights_kept_are_those_of_the_best_free_run_in_validation():
    frame = river(500, step="h")
    frame.iloc[300:320, 0] = np.nan
    model, record, fit = fitted(frame, train=slice(100, 500), validation=slice(0, 100))
    errors = model.simulate(fit.state, record, 0, FREE)[:100] - record.flow[:100]
    curve = fit.diagnostics["training"]
    assert len(fit.diagnostics["training_on_observed"]) == len(curve) == 2
    expected = np.abs(errors).mean() / np.nanstd(record.flow[100:])
    assert curve["validation_loss"].min() == pytest.approx(expected, rel=1e-4)


def test_eight_layers_follow_the_weather_after_a_short_training():
    frame = river(800)
    model, record, fit = fitted(
        frame, layers=8, units=16, epochs=10, learning_rate=0.01, batch_size=32
    )
    errors = (
        model.simulate(fit.state, without_flow_from(record, 500), 500, FREE) - record.flow[500:]
    )
    assert 1 - np.mean(errors**2) / record.flow[500:].var() > 0.7


@pytest.mark.parametrize("killed_after", [1, 2, 3])
def test_a_kill_in_either_stage_changes_no_weight(monkeypatch, killed_after):
    frame, epochs = river(500, step="h"), []
    *_, whole = fitted(frame, stride=3)

    def interrupt(*_):
        epochs.append(None)
        if len(epochs) == killed_after:
            raise KeyboardInterrupt

    monkeypatch.setattr(training, "CHECKPOINT_SECONDS", -1)
    monkeypatch.setattr(training.log, "info", interrupt)
    with pytest.raises(KeyboardInterrupt):
        fitted(frame, Path("saved"), stride=3)
    *_, resumed = fitted(frame, Path("saved"), stride=3)
    assert len(epochs) == 4
    assert all(np.array_equal(values, resumed.state[name]) for name, values in whole.state.items())


@pytest.mark.parametrize("loss", ["log_mse", "kge111"])
def test_one_network_runs_free_on_a_region_with_a_dry_river(loss):
    wet = river(500)
    save(wet, "rivers/wet.csv")
    save(wet.assign(flow=(wet["flow"] - wet["flow"].median()).clip(lower=0)), "rivers/dry.csv")
    model = {"name": "rolling_lstm", **SMALL, "epochs": 2, "regional": True}
    result = run("dataset.path=rivers", "protocol=free_run", f"loss={loss}", model=model)
    assert result.forecasts["basin"].nunique() == 2
    assert (result.forecasts["predicted"] > 0).all()


def test_the_studys_preset_keeps_its_methods():
    small = (f"+models.rolling_lstm.{key}" for key in ("layers=1", "units=2", "patience=1"))
    arimax, network = hydrocast.sweep(
        "experiment=perazzolo2025",
        "model=arimax,rolling_lstm",
        f"dataset.path={save(river(400, step='h'))}",
        *small,
        "workers=1",
        "tracking.enabled=false",
    )
    assert arimax.config["model"]["fit_to"] == "one_step"
    published = {"method": "study", "scaling": "min_max", "decay": "plateau", "epochs": 200}
    assert published.items() <= network.config["model"].items()
