import subprocess
import sys
from pathlib import Path

import pytest

import hydrocast
from hydrocast.cli import main
from hydrocast.config.composition import compose
from hydrocast.results.comparable import comparable_groups
from support import QUIET, refusal, river, run, save


@pytest.mark.parametrize(
    ("arguments", "expected"),
    [
        (["dataset.path=absent.csv"], "absent.csv does not exist"),
        (["dataset=table"], "dataset.path is needed"),
        (["model=lstn"], "Unknown model 'lstn'. Did you mean 'lstm'?"),
        (["-m", "model=persistence,lstn"], "Unknown model 'lstn'"),
        (["model=lstm", "model.epoch=3"], "Did you mean 'model.epochs'?"),
        (["model=lstm", "model.epochs=0"], "model.epochs cannot be '0'"),
        (["modle=lstm"], "Did you mean 'model'?"),
        (["models.lsmt.epochs=3"], "Unknown model 'lsmt'"),
        (["metrics=[nse,kgee]"], "Unknown metric 'kgee'"),
        (["experiment=camels_day"], "Did you mean 'camels_daily'?"),
        (["model=lstm,persistence"], "hydrocast run -m"),
        (["seed=1,2"], "hydrocast run -m"),
        (["river.csv"], "KEY=VALUE"),
        (["protocol.leads=[1,2"], "Cannot read the list"),
        (["protocol.leads=99999999999"], "protocol.leads cannot be"),
        (["split.train=[1979,1985]", "split.test=[1985,1988]"], "overlap"),
        (["dataset.path=short.csv", "model=lstm"], "too short"),
        (["dataset.basins=absent.txt"], "no such file"),
    ],
)
def test_bad_input_gets_one_clear_line(capsys, arguments, expected):
    save(river(40), "short.csv")
    assert expected in refusal(capsys, "run", *QUIET, *arguments)


def test_a_run_ends_with_the_model_against_persistence(capsys):
    assert main(["run", *QUIET, "model=climatology", "out=o"]) == 0
    printed = capsys.readouterr().out
    assert "persistence" in printed and "climatology" in printed and "MAE skill" in printed
    assert printed.rstrip().endswith(str(Path("o/report.html").resolve()))


def test_the_default_models_median_and_mean_are_named(capsys):
    assert main(["run", *QUIET, "model.epochs=2", "protocol.leads=1", "out=o"]) == 0
    rows = [line.split() for line in capsys.readouterr().out.splitlines() if "blend (" in line]
    table = hydrocast.Run("o").forecasts.rename(columns={"predicted": "median"})
    assert [row[1] for row in rows] == ["(median)", "(mean)"]
    for _, name, *_, volume in rows:
        excess = 100 * (table[name.strip("()")].sum() / table.observed.sum() - 1)
        assert float(volume) == pytest.approx(excess, abs=0.051)


def test_ids_reach_the_dataset_as_typed():
    settings = compose(["dataset.basins=[01013500,12010000,1_1_1,1e3]"])
    assert settings["dataset"]["basins"] == ["01013500", "12010000", "1_1_1", "1e3"]


def test_an_unquoted_id_in_yaml_asks_for_quotes(capsys):
    Path("conf/dataset").mkdir(parents=True)
    Path("conf/dataset/mine.yaml").write_text("defaults: [demo]\nbasins: [01013500]")
    assert "Put it in quotes" in refusal(capsys, "run", "--config-dir", "conf", "dataset=mine")


@pytest.mark.parametrize("sweep", [[], ["-m"]])
def test_an_awkward_path_opens(sweep):
    name = "Rhône (new), l'été=2 [a].csv"
    save(river(200), name)
    assert (
        main(["run", *sweep, *QUIET, "model=persistence", f"dataset.path={name}", "out=é, (1)"])
        == 0
    )
    assert Path("é, (1)/report.html").exists()


def test_python_keywords_mean_the_same_as_overrides():
    typed = run("model=persistence", "protocol.leads=[1,4]", "split.test=[1987,1988]")
    keywords = run(
        model={"name": "persistence"}, protocol={"leads": [1, 4]}, split={"test": (1987, 1988)}
    )
    assert typed.config == keywords.config
    assert typed.config["protocol"]["leads"] == [1, 4]


def test_a_preset_survives_a_change_of_group():
    settings = compose(["experiment=camels_daily", "dataset=table", "protocol=free_run"])
    assert settings["protocol"] == {"name": "free_run"}
    assert settings["dataset"]["basins"] is None


def test_a_sweep_runs_a_model_without_a_loss_once_and_sets_models_apart():
    runs = hydrocast.sweep(
        *QUIET, f"dataset.path={save(river(400))}", "model=persistence,lstm", "loss=mse,mae",
        "models.lstm.epochs=1", "models.lstm.units=4,5", "out=o",
    )  # fmt: skip
    labels = ["persistence", *(f"lstm-{loss},units={n}" for loss in ("mse", "mae") for n in (4, 5))]
    assert [own.label for own in runs] == labels
    assert sorted(path.name for path in Path("o").glob("[!.]*/")) == sorted(labels)
    assert runs[0].config["loss"] is None
    assert (runs[-1].config["loss"]["name"], runs[-1].config["model"]["units"]) == ("mae", 5)


def test_every_failed_job_is_shown_and_saved(capsys):
    save(river(200), "a.csv")
    arguments = ["model=persistence", "dataset.path=a.csv,x.csv,y.csv", "out=o"]
    assert main(["run", "-m", *QUIET, *arguments]) == 1
    errors = capsys.readouterr().err
    for name in ("x.csv", "y.csv"):
        assert f"{name} does not exist" in errors
        assert f"{name} does not exist" in Path("o/failures.csv").read_text()
    assert len(hydrocast.find_runs("o")) == 1


def test_a_run_and_a_sweep_never_share_a_folder(capsys):
    run("model=persistence", "out=single")
    hydrocast.sweep(*QUIET, "model=persistence", "out=sweep")
    assert "already holds" in refusal(
        capsys, "run", "-m", *QUIET, "model=persistence", "out=single"
    )
    assert "already holds" in refusal(capsys, "run", *QUIET, "model=persistence", "out=sweep")


def test_runs_under_other_rules_are_never_ranked_together():
    rules = [
        [],
        ["model=climatology"],
        ["protocol=free_run"],
        ["protocol.future_weather=true"],
        ["split.test=0.2"],
    ]
    runs = [run("model=persistence", *own) for own in rules]
    assert comparable_groups(runs) == [runs[:2], *([own] for own in runs[2:])]


def test_plugins_lists_names_and_settings(capsys):
    assert main(["plugins"]) == main(["plugins", "lstm"]) == 0
    printed = capsys.readouterr().out
    assert all(name in printed for name in ("camels_us", "kge121", "mae_skill", "model.units=48"))


@pytest.mark.parametrize("arguments", [["--help"], ["run", "--help"], ["plugins"]])
def test_help_and_listing_load_no_heavy_library(arguments):
    command = [sys.executable, "-X", "importtime", "-m", "hydrocast", *arguments]
    imports = subprocess.run(command, capture_output=True, text=True, check=True).stderr
    loaded = {line.rpartition("|")[2].strip() for line in imports.splitlines()}
    assert "pandas" in loaded
    assert not loaded & {"torch", "mlflow", "numba", "pmdarima", "scipy", "statsmodels"}
