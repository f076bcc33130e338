"""Save a small run of each model, once for each new format or model: `python -m saved_runs.make`.

Run it in the folder `tests`. The folders of earlier formats must never change.
"""

import contextlib
from pathlib import Path

from chronos_files import tiny_chronos
from forecasting import archive_of
from hydrocast.results.run_folder import FORMAT_VERSION
from importing import system, written
from support import river, run, save

SMALL = {"epochs": 2, "units": 4}
MODELS = {
    "persistence": {},
    "climatology": {},
    "arimax": {},
    "sma": {"generations": 2},
    "anchored_lstm": SMALL | {"dense": 8},
    "shipped": {"name": "anchored_lstm", "epochs": 1},
    "lstm": SMALL | {"dense": 8},
    "rolling_lstm": SMALL | {"layers": 2, "window": 6, "horizon": 3, "method": "study"},
    "hec_hms": {"path": "hms.csv"},
    "gru": SMALL | {"dense": 8},
    "tcn": SMALL | {"dense": 8},
    "transformer": SMALL | {"dense": 8, "layers": 1},
    "regional_lstm": SMALL | {"dense": 4, "warm_up": 4},
    "chained": {"name": "rolling_lstm", **SMALL, "layers": 2, "window": 6, "horizon": 3},
    "lightgbm": {"trees": 4, "leaves": 4},
    "chronos": {"path": "tiny-chronos", "context": 32},
    "combined": {"members": ["arimax", "climatology"]},
}
UNIT = "dataset.units.flow=m3/s"
SETTINGS = "protocol.leads=2", "protocol.future_weather=true", "metrics=[nse,mae_skill]"


def save_run(name, *overrides, **settings):
    saved = run(*overrides, "split.test=0.1", "bands=[0,0.5,1]", out=name, **settings).path
    manifest = saved / "run.json"
    manifest.write_text(manifest.read_text().replace(f"{Path.cwd()}/", ""))
    for unneeded in ("report.html", ".lease"):
        (saved / unneeded).unlink(missing_ok=True)


def each_model():
    frame = river(300)
    save(frame)
    save((1.1 * frame["flow"]).round(4).rename("Outflow (M3/S)"), "hms.csv")
    if not Path("tiny-chronos").exists():
        tiny_chronos()
    for name, model in MODELS.items():
        if not Path(name).exists():
            save_run(name, *SETTINGS, "dataset.path=river.csv", UNIT, model={"name": name, **model})
    with_imported()


def with_imported():
    """Another system's ensemble, as it is and as the default model corrects it."""
    written(system(river(300), leads=2, members=3), "system.csv.gz")
    models = {
        "external": {"name": "external", "path": "system.csv.gz"},
        "corrected": {
            "name": "anchored_lstm",
            **MODELS["lstm"],
            "external": {"path": "system.csv.gz"},
        },
    }
    for name, model in models.items():
        if not Path(name).exists():
            save_run(name, SETTINGS[2], "dataset.path=river.csv", UNIT, model=model)


def with_inputs():
    """The default model, with a weather ensemble and a gauge upstream."""
    if Path("default").exists():
        return
    above, below = river(700), river(700, seed=1)
    save(above[["flow"]], "rivers/above.csv")
    save(below.assign(flow=(below.flow + above.flow.shift(1).bfill()).round(4)), "rivers/below.csv")
    save(archive_of(below[250:], days=2, members=2), "runs.csv.gz")
    Path("gauges.csv").write_text("basin,downstream\nabove,below\n")
    files = {"path": "rivers", "gauges": "gauges.csv", "weather_forecasts": "runs.csv.gz"}
    save_run(
        "default", SETTINGS[0], SETTINGS[2], dataset={"name": "table", "basins": ["below"], **files}
    )


if __name__ == "__main__":
    for name, make in {"format": each_model, "inputs": with_inputs}.items():
        folder = Path(__file__).resolve().with_name(f"{name}{FORMAT_VERSION}")
        folder.mkdir(exist_ok=True)
        with contextlib.chdir(folder):
            make()
