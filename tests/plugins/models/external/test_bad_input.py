"""Each fault gets one line that names the cause and the remedy."""

from pathlib import Path

import pandas as pd
import pytest

from importing import DAY, GAUGE, system, written
from support import QUIET, refusal, save

TABLE = system()
LATER = TABLE.assign(
    issue_time=TABLE.issue_time + 999 * DAY, valid_time=TABLE.valid_time + 999 * DAY
)
WORDY = TABLE.astype({"flow": object})
WORDY.loc[4, "flow"] = "high"
FAULTS = {
    "no overlap": (LATER, "runs from 2002-09-26 to 2003-10-27, and the flow of river from 2000"),
    "other gauges": (
        pd.concat(TABLE.assign(basin=name) for name in "ab"),
        "no forecasts for gauge river, only for a, b",
    ),
    "conflict": (pd.concat([TABLE, TABLE[:1].assign(flow=9)]), "line 2: another row gives"),
    "no issue time": (TABLE.drop(columns="issue_time"), "model.columns"),
    "two flows": (TABLE.assign(discharge=1), "Name it with model.columns.flow"),
    "no rows": (TABLE[:0], "system.csv"),
    "word": (WORDY, "line 6"),
    "all past": (TABLE.assign(issue_time=TABLE.issue_time + 5 * DAY), "no later time than"),
    "no median": (TABLE.assign(q10=1, q90=2).drop(columns="flow"), "with the median among them"),
    "level": (TABLE.assign(unit="ft"), "'ft' is no known unit of flow"),
}


def refused(capsys, *overrides):
    gauge = f"dataset.path={save(GAUGE)}"
    return refusal(capsys, "run", *QUIET, "model=external", gauge, *overrides)


@pytest.mark.parametrize(("table", "words"), FAULTS.values(), ids=FAULTS)
def test_a_faulty_table(table, words, capsys):
    assert words in refused(capsys, f"model.path={written(table)}")


@pytest.mark.parametrize("suffix", ["nc", "xml", "parquet", "csv.gz"])
def test_a_damaged_file(suffix, capsys):
    Path(name := f"system.{suffix}").write_bytes(bytes(range(256)))
    assert name in refused(capsys, f"model.path={name}")


@pytest.mark.parametrize(
    ("setting", "words"),
    [
        ("model.path=absent.csv", "does not exist. Check model.path"),
        ("model.columns.flwo=Q", "Did you mean 'flow'?"),
        ("model.columns.flow=flows", "Did you mean 'flow'?"),
        ("model.unit=feet", "such as m3/s"),
        ("model.timezone=Mars", "such as UTC"),
        ("protocol=free_run", "Use protocol=rolling"),
        ("protocol.leads=[9]", "none of protocol.leads"),
    ],
)
def test_a_wrong_setting(setting, words, capsys):
    path = [] if setting.startswith("model.path") else [f"model.path={written(TABLE)}"]
    assert words in refused(capsys, *path, setting)
