"""Seeds of one model are one row with a spread."""

import numpy as np
import pytest

import hydrocast
from hydrocast.cli import main
from support import QUIET, river, save


def test_seeds_share_a_row_and_other_settings_do_not(capsys):
    task = f"dataset.path={save(river(600))}", "model=lstm", "model.epochs=1", "protocol.leads=1"
    assert main(["run", "-m", *QUIET, *task, "seed=0,1,2", "model.units=4,6", "out=o"]) == 0
    runs = hydrocast.find_runs("o")
    rows = hydrocast.analysis.skill(runs).query("measure == 'mae' and band == 'all'")
    assert list(rows.model) == ["lstm-mae,units=4", "lstm-mae,units=6"]

    tables = [run.forecasts for run in runs if run.config["model"]["units"] == 4]
    skills = [
        1 - (t.predicted - t.observed).abs().sum() / (t.reference - t.observed).abs().sum()
        for t in tables
    ]
    expected = [np.mean(skills), 3, min(skills), max(skills)]
    found = rows[["skill", "seeds", "worst_seed", "best_seed"]].iloc[0]
    assert list(found) == pytest.approx(expected) and min(skills) < max(skills)

    (line,) = [line for line in capsys.readouterr().out.splitlines() if "units=4" in line]
    assert f"{np.mean(skills):.3f}" in line and line.endswith(f"{np.ptp(skills) / 2:.3f}")
