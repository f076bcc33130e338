import pandas as pd
import pytest

import hydrocast
from chronos_files import tiny_chronos
from grdc_files import daily, write_station
from hydrocast.base.settings import defaults_of
from hydrocast.cli import main
from hydrocast.interfaces.registry import installed
from importing import system, written
from support import FULDA, load, refusal, river, save, shared

BUILT_IN = sorted(
    {
        n
        for kind in installed().entries.values()
        for n, e in kind.items()
        if e.package == "hydrocast"
    }
)
SMALL = {"layers": 1, "units": 4, "epochs": 1}


def fulda():
    (record,) = load("table", path=FULDA).values()
    return record.data


def exported_run():
    return save((1.1 * fulda().flow).rename("flow (m3/s)"), "exported.csv")


def caravan():
    area = pd.DataFrame({"gauge_id": ["x_1"], "area": [100], "gauge_lat": 50, "gauge_lon": 9})
    save(area.set_index("gauge_id"), "caravan/attributes/x/attributes_other_x.csv")
    names = {
        "flow": "streamflow",
        "precip": "total_precipitation_sum",
        "temp": "temperature_2m_mean",
    }
    save(river(99).rename(columns=names).rename_axis("date"), "caravan/timeseries/csv/x/x_1.csv")
    return "caravan"


def camels_gb():
    names = {"flow": "discharge_vol", "precip": "precipitation", "temp": "temperature"}
    series = river(99).rename(columns=names).rename_axis("date")
    return save(series, "gb/CAMELS_GB_hydromet_timeseries_54001_19701001-20150930.csv").parent


PATHS = {
    "camels_ch": lambda: f"dataset.path={shared('formats/camels-ch')}",
    "camels_de": lambda: f"dataset.path={shared('formats/camels-de')}",
    "camels_gb": lambda: f"dataset.path={camels_gb()}",
    "caravan": lambda: f"dataset.path={caravan()}",
    "grdc": lambda: f"dataset.path={write_station(daily([1.5, None, 0, 4])).parent}",
    "usgs": lambda: f"dataset.path={shared('formats/usgs/02177000_dv.txt')}",
    "dss": lambda: f"dataset.path={shared('formats/hms/kelani_lumped/Run_1.dss')}",
    "table": lambda: f"dataset.path={FULDA}",
    "camels_us": lambda: f"dataset.path={shared('data/camels-us')}",
    "hec_hms": lambda: f"model.path={exported_run()}",
    "external": lambda: f"model.path={written(system(fulda(), members=3))}",
    "chronos": lambda: f"model.path={tiny_chronos()}",
}
QUICK = {
    "chronos": ["model.context=16", "protocol.future_weather=true"],
    "combined": ["model.members=[persistence,climatology]"],
    "lightgbm": ["model.trees=6", "protocol.future_weather=true"],
}


@pytest.mark.parametrize("name", BUILT_IN)
def test_every_built_in_keeps_its_contract(name):
    overrides = [PATHS[name]()] if name in PATHS else []
    if model := installed().entries["model"].get(name):
        small = SMALL.keys() & defaults_of(model.plugin).keys()
        overrides += [f"model.{key}={SMALL[key]}" for key in small]
    hydrocast.check(name, *overrides, *QUICK.get(name, ()))


def test_a_regional_model_keeps_it_too():
    hydrocast.check("lstm", model={"regional": True, **SMALL}, protocol="rolling")


def test_the_command_lists_each_promise_of_each_plugin_with_the_name(capsys):
    assert main(["check", "mae"]) == 0
    lines = capsys.readouterr().out.splitlines()
    assert [line for line in lines[:-1] if not line.startswith("  ok")] == [
        "loss mae",
        "metric mae",
    ]
    assert lines[-1] == f"All {len(lines) - 3} checks passed."


def test_a_failure_says_how_to_fix_it_on_the_command_line_and_in_a_test(registered, capsys):
    class Bias(hydrocast.Metric):
        best = 1.0

        def __call__(self, sample):
            return sample.error.mean()

    registered("bias", Bias)
    assert main(["check", "bias"]) == 1
    printed = capsys.readouterr()
    assert "That scores 0; best is 1. Fix: set `best`" in printed.out
    assert printed.err.startswith("error: 1 of")
    with pytest.raises(hydrocast.HydrocastError, match="Fix: set `best`"):
        hydrocast.check("bias")


@pytest.mark.parametrize(
    ("arguments", "words"),
    [
        (["table"], "Add dataset.path=..."),
        (["lsmt"], "Did you mean 'lstm'?"),
        (["lstm", "model.unit=4"], "Did you mean 'model.units'?"),
        (["huber", "delta=2"], "Write loss.KEY=VALUE"),
        (["csi", "metric.csi.quantile=2"], "metric.csi.quantile cannot be"),
    ],
)
def test_a_mistake_gets_one_line(arguments, words, capsys):
    assert words in refusal(capsys, "check", *arguments)
