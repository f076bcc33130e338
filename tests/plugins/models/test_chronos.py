from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest

import hydrocast
from chronos_files import tiny_chronos
from forecasting import archive_of, record_with
from hydrocast import Record, Task, Training
from hydrocast_plugins.models.chronos.series import Contexts, forecast_of, input_names
from support import refusal, river, run, save


@pytest.fixture(scope="module")
def tiny(tmp_path_factory):
    return tiny_chronos(tmp_path_factory.mktemp("chronos"))


def forecast(model, record, issues, task):
    state = model.fit(record, Training(task, slice(0, 0), slice(0, 0), 0)).state
    return model.forecast(state, record, np.array(issues), task)


def test_the_published_weights_continue_a_cycle_whatever_else_is_in_the_batch():
    from huggingface_hub import try_to_load_from_cache

    if not (file := try_to_load_from_cache("amazon/chronos-2", "model.safetensors")):
        pytest.skip("needs the weights that a first run of model=chronos downloads")
    model, task = (
        hydrocast.plugin("model", "chronos", path=Path(file).parent),
        Task((1, 3, 6), False),
    )
    flow = 50 + 30 * np.sin(2 * np.pi * np.arange(300) / 12)
    frame = river(300, step="h").assign(flow=flow)
    frame.iloc[140:180] = np.nan
    record, issues = Record.from_frame("tide", frame), np.array([90, 230, 233, 236])
    together = forecast(model, record, issues, task)
    np.testing.assert_allclose(together.predicted, flow[issues[:, None] + task.leads], rtol=0.1)
    for row in (0, 1):
        alone = forecast(model, record.head(issues[row] + 1), [issues[row]], task)
        np.testing.assert_allclose(alone.stacked()[0], together.stacked()[row], rtol=1e-4)


def test_it_gives_what_the_library_gives_for_the_scaled_flow(tiny):
    from chronos import Chronos2Pipeline

    frame = river(50)
    past, knee = frame[8:40].to_dict("series"), 0.02 * frame["flow"][8:40].mean()
    item = {
        "target": np.arcsinh(past.pop("flow").to_numpy() / knee),
        "past_covariates": {name: values.to_numpy() for name, values in past.items()},
        "future_covariates": {name: frame[name][40:43].to_numpy() for name in past},
    }
    scaled = np.sort(Chronos2Pipeline.from_pretrained(tiny).predict([item], 3)[0][0], axis=0)
    model = hydrocast.plugin("model", "chronos", path=tiny, context=32)
    found = forecast(model, Record.from_frame("river", frame), [39], Task((1, 3), True))
    for row, flows in {2: found.quantiles[0.1], 10: found.predicted}.items():
        np.testing.assert_allclose(flows[0], knee * np.sinh(scaled[row, [0, 2]]), rtol=1e-4)


def test_gaps_are_masked_and_only_forecast_weather_lies_ahead():
    frame = river(40)
    record = record_with(save(archive_of(frame, days=2, error=0), "runs.csv"), frame)
    data = record.data.assign(**{"upstream_flow:a": 3.0, "soil": 1.0})
    filled = data.isna()
    filled.iloc[8] = True
    record = replace(record, data=data, filled=filled)
    names = input_names(record, None)
    assert names == ["precip", "temp", "upstream_flow:a"]
    (item,), _ = Contexts(record, names, 16, Task((3,), False)).items(np.array([9]))
    for series in (item["target"], *item["past_covariates"].values()):
        assert np.flatnonzero(np.isnan(series)).tolist() == [0, 1, 2, 3, 4, 5, 14]
    assert list(item["future_covariates"]) == ["precip", "temp"]
    rain = [*frame["precip"][10:12], np.nan]
    np.testing.assert_allclose(item["future_covariates"]["precip"], rain, atol=0.01)


def test_the_mean_of_an_even_spread_is_its_middle():
    levels = np.array([0.01, *np.linspace(0.05, 0.95, 19), 0.99])
    found = forecast_of(10 * levels[None, None, ::-1])
    assert [found.mean.item(), found.quantiles[0.25].item()] == pytest.approx([5, 2.5])


def test_a_run_skips_the_training_period_and_keeps_to_its_weights():
    frame, folder = river(300)[["flow"]], tiny_chronos()
    result = run(f"dataset.path={save(frame)}", "model=chronos", f"model.path={folder}")
    assert set(result.scores["period"]) == {"validation", "test"}
    early = save(frame[:60], "early.csv")
    assert hydrocast.forecast(result.path, f"dataset.path={early}")["q95"].notna().all()
    tiny_chronos(folder, seed=1)
    with pytest.raises(hydrocast.HydrocastError, match="not those that the run was scored with"):
        hydrocast.forecast(result.path)


@pytest.mark.parametrize(
    ("file", "content", "words"),
    [
        ("model.safetensors", None, "pickled weights are not loaded"),
        ("model.safetensors", "cut short", "is damaged"),
        ("config.json", '{"architectures": ["GPT2LMHeadModel"]}', "is no Chronos-2 model"),
        ("config.json", "{", "is no Chronos-2 model"),
    ],
)
def test_a_bad_folder_is_refused(file, content, words):
    path = tiny_chronos() / file
    path.write_text(content) if content else path.rename(path.with_name("pytorch_model.bin"))
    with pytest.raises(hydrocast.HydrocastError, match=words):
        run("model=chronos", f"model.path={path.parent}")


def test_bad_settings_get_one_line(tiny, capsys):
    assert "or give a folder" in refusal(capsys, "run", "model=chronos", "model.hub_name=a/b/c")
    assert "has no free run" in refusal(capsys, "run", "model=chronos", "protocol=free_run")
    with pytest.raises(hydrocast.HydrocastError, match="Did you mean 'precip'"):
        run("model=chronos", f"model.path={tiny}", "model.inputs=[precp]")
