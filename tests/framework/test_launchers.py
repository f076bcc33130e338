import os
import secrets
import shlex
import subprocess
import sys
import tempfile
from pathlib import Path

import pytest
import yaml
from pandas.testing import assert_frame_equal

import hydrocast
from hydrocast.cli import main
from servers import kill_group
from support import HYDROCAST, QUIET, refusal, river, save

ONLY_LOOPBACK = ["unshare", "--user", "--map-root-user", "--net"]


@pytest.fixture
def sweep():
    for seed in range(3):
        save(river(400, seed), f"rivers/{seed}.csv")
    return [
        "dataset.path=rivers",
        "model=climatology,lstm",
        "models.lstm.epochs=2",
        "tracking.enabled=false",
    ]


def assert_as_local(folder, sweep):
    local = hydrocast.sweep(*sweep, "workers=1", "out=local")
    for run, expected in zip(hydrocast.find_runs(folder), local, strict=True):
        assert_frame_equal(run.forecasts, expected.forecasts, check_exact=True)


@pytest.mark.parametrize("launcher", ["joblib", "submitit_local"])
def test_a_launcher_gives_the_local_forecasts(sweep, launcher):
    pytest.importorskip(f"hydra_plugins.hydra_{launcher.removesuffix('_local')}_launcher")
    subprocess.run(
        [*HYDROCAST, "run", "-m", *sweep, f"hydra/launcher={launcher}", "out=o"], check=True
    )
    assert_as_local("o", sweep)


def test_a_ray_cluster_of_two_nodes_gives_the_local_forecasts(sweep):
    pytest.importorskip("hydra_plugins.hydra_ray_launcher")
    if subprocess.run(
        shlex.join([*ONLY_LOOPBACK, "ip", "link"]), shell=True, capture_output=True
    ).returncode:
        pytest.skip("needs a network namespace, to keep Ray from asking which cloud it is on")
    Path("ray_bootstrap_config.yaml").write_text("provider: {type: local}")
    address = "127.0.0.1:6379"
    start = f"{Path(sys.executable).parent}/ray start --node-ip-address 127.0.0.1 --num-cpus 1"
    start += " --object-store-memory 100000000 --disable-usage-stats"
    command = shlex.join([*HYDROCAST, "run", "-m", *sweep])
    with tempfile.TemporaryDirectory(dir="/tmp") as short:  # Ray's socket paths must be short
        script = f"""
            ip link set lo up
            {start} --head --port 6379 --include-dashboard false --temp-dir {short}
            {start} --address {address} --min-worker-port 20000 --max-worker-port 20999
            {command} out=by_job hydra/launcher=ray hydra.launcher.ray.init.address={address}
            {command} out=by_basin cluster={address}
        """
        environment = os.environ | {"HOME": str(Path.cwd()), "RAY_USAGE_STATS_ENABLED": "0"}
        environment["RAY_AUTH_TOKEN"] = secrets.token_hex(16)
        isolated = [*ONLY_LOOPBACK, "--pid", "--fork", "--mount-proc", "--kill-child"]
        process = subprocess.Popen(
            [*isolated, "sh", "-ec", script], env=environment, start_new_session=True
        )
        try:
            assert process.wait(300) == 0
        finally:
            kill_group(process)
        assert len(list(Path(short).glob("session_latest/logs/raylet*.out"))) == 2
    assert_as_local("by_job", sweep)
    assert_as_local("by_basin", sweep)


def test_a_launcher_in_a_swept_file_is_refused(capsys):
    pytest.importorskip("hydra_plugins.hydra_joblib_launcher")
    Path("conf/experiment").mkdir(parents=True)
    for name in "ab":
        preset = "# @package _global_\ndefaults: [override /hydra/launcher: joblib]"
        Path(f"conf/experiment/{name}.yaml").write_text(preset)
    assert "must be selected before the sweep starts" in refusal(
        capsys, "run", "-m", "--config-dir", "conf", "experiment=a,b", *QUIET
    )


def test_optuna_tunes_on_the_validation_score_alone(capsys):
    pytest.importorskip("hydra_plugins.hydra_optuna_sweeper")
    settings = [
        *QUIET,
        "hydra/sweeper=optuna",
        "hydra.sweeper.n_trials=4",
        "model=lstm",
        "model.epochs=2",
    ]
    settings += ["model.units=range(2,20)", "model.learning_rate=tag(log,interval(0.0001,0.1))"]
    frame = river(400)
    assert main(["run", "-m", *settings, f"dataset.path={save(frame)}", "out=a"]) == 0
    best = yaml.safe_load(Path("a/optimization_results.yaml").read_text())
    skill = {
        run.label: run.medians("validation")["mae_skill"].mean() for run in hydrocast.find_runs("a")
    }
    assert len(skill) == 4
    assert best["best_value"] == pytest.approx(1 - max(skill.values()))
    assert f"in validation: {max(skill, key=skill.get)}" in capsys.readouterr().out

    frame.iloc[280:, 0] *= 100
    hydrocast.sweep(*settings, f"dataset.path={save(frame)}", "out=b")
    assert yaml.safe_load(Path("b/optimization_results.yaml").read_text()) == best


def test_optuna_keeps_its_trials_in_sqlite():
    optuna = pytest.importorskip("optuna")
    sweeper = {"n_trials": 2, "storage": "sqlite:///trials.db", "study_name": "mine"}
    settings = [f"hydra.sweeper.{key}={value}" for key, value in sweeper.items()]
    settings += [f"dataset.path={save(river(100))}", "model=climatology", "seed=range(0,99)"]
    assert main(["run", "-m", *QUIET, "hydra/sweeper=optuna", *settings, "out=o"]) == 0
    assert len(optuna.load_study(study_name="mine", storage=sweeper["storage"]).trials) == 2
