"""What a report says and holds, read without a browser."""

from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.signal import find_peaks

from hydrocast import find_runs
from hydrocast.cli import main
from hydrocast.cli.summary import summary
from hydrocast.report import chapters, write_report
from hydrocast.report.thinning import thin
from hydrocast.report.wording import at_leads, between, difference
from reporting import page_data, page_text, sweep
from support import refusal, river, run, save


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    folder = tmp_path_factory.mktemp("report") / "sweep"
    sweep(folder, "model.bias=0,3", "clean.max_gap=3", "metrics=[worst]")
    return folder


def test_the_verdict_needs_none_of_the_usual_metrics(folder):
    text = page_text(folder / "report.html")
    assert "stores,bias=0 is the best model, and it beats persistence at every lead." in text
    assert "stores,bias=0 is clearly ahead of stores,bias=3 at every lead." in text
    assert "upper bound" not in text.lower()


def test_the_verdicts_figure_is_that_of_the_forecasts(folder):
    rows = find_runs(folder)[0].forecasts.query("lead == 1")
    errors = rows[["predicted", "reference"]].sub(rows["observed"], axis=0).abs()
    totals = errors.groupby(rows["basin"]).sum()
    gain = 1 - (totals["predicted"] / totals["reference"]).median()
    assert f"is {gain:.0%} lower at 1 day" in page_text(folder / "report.html")


def test_a_model_that_loses_is_said_to(folder):
    text = page_text(folder / "stores,bias=3" / "report.html")
    assert "stores,bias=3 loses to persistence, with " in text
    assert "It is worse than persistence in the lowest" in text


def test_warnings_come_before_the_figures_and_gaps_are_counted(folder):
    above, _, below = page_text(folder / "report.html").partition("Data and runs")
    assert above.count("Warning. Fitted by eye.") == 1
    assert "Nothing was learnt." in below
    assert "gaps in 1 basin. Cleaning filled 3 values, which left 10 flows" in below


def test_the_summary_gives_each_note_once_and_marks_a_warning(folder):
    lines = summary(find_runs(folder)).splitlines()
    assert lines.count("Warning: Fitted by eye.") == lines.count("Nothing was learnt.") == 1


def test_the_summarys_footer_follows_its_columns_and_not_the_names_in_it(folder):
    assert "Skill is 1 - error" not in summary(find_runs(folder))
    runs = sweep("sweep", "dataset.count=1", "metrics=[mae]", "model.fails=skill,none")
    assert "fails=skill" in summary(runs)
    assert "Skill is 1 - error" not in summary(runs)
    assert "Skill is 1 - error" in summary([run("model=climatology", "metrics=[mae_skill]")])


def test_failures_are_shown_and_left_out_of_every_score():
    sweep("sweep", "dataset.count=3", "model.fails=none,001,all")
    text, (data,) = page_text(Path("sweep/report.html")), page_data(Path("sweep/report.html"))
    assert "No result from stores,fails=all" in text
    assert "Not every run finished 1 basin (001)" in text
    assert "stores,fails=001, basin 001: No luck." in text
    assert [place["basin"] for place in data["places"]] == ["000", "002"]


def test_protocols_are_ranked_apart_and_weather_ahead_is_labelled():
    sweep("sweep", "dataset.count=1", "protocol.future_weather=false,true")
    _, plain, ahead = page_text(Path("sweep/report.html")).split("Tested from")
    assert [data["upperBound"] for data in page_data(Path("sweep/report.html"))] == [False, True]
    assert "upper bound" in ahead
    assert "upper bound" not in plain


@pytest.mark.parametrize("level", [0.0, 5.0])
def test_a_river_that_never_changes(level):
    path = save(river(300).assign(flow=level))
    report = run(f"dataset.path={path}", "model=climatology", "out=run").path / "report.html"
    assert "Skill is undefined here, as persistence makes no error." in page_text(report)
    assert page_data(report)[0]["details"][0]["events"] == []


@pytest.mark.parametrize("model", ["persistence", "climatology"])
def test_a_run_to_which_no_metric_applies_has_a_report(model):
    report = run(f"model={model}", "metrics=[crps]", "out=run").path / "report.html"
    assert page_data(report)[0]["metrics"][0]["defined"] is False


def test_runs_with_one_label_are_told_apart(capsys):
    for name in "ab":
        run("model=climatology", f"out={name}")
    assert main(["report", "a", "b"]) == 0
    text = page_text(Path("report.html"))
    assert "between climatology [a] and climatology [b] could be chance" in text


def test_a_page_holds_the_flows_to_three_digits(folder):
    (data,) = page_data(folder / "report.html")
    detail, series = data["details"][1], find_runs(folder)[0].series("001")
    observed = series["flow"].mask(series["filled_flow"])
    np.testing.assert_allclose(detail["observed"], observed, rtol=3e-4)
    np.testing.assert_allclose(detail["forecasts"][1, 2], series["predicted_3"], rtol=3e-4)
    assert np.isfinite(detail["filled"]).sum() == 3


def test_a_page_keeps_to_its_room_and_says_what_it_left_out(folder, monkeypatch):
    monkeypatch.setattr(chapters, "DATA_ROOM", 120_000)
    monkeypatch.setattr(chapters, "DIAGNOSTICS_ROOM", (10_000, 20_000))
    write_report(find_runs(folder), Path("small.html"))
    text = Path("small.html").read_text(encoding="utf-8")
    assert len(text.partition('id="data">')[2].partition("</script>")[0]) < 120_000
    drawn = len(page_data(Path("small.html"))[0]["details"])
    assert f"Hydrographs are drawn for {drawn} of the 7 basins." in page_text(Path("small.html"))


@given(st.integers(0, 1000), st.integers(300, 900))
def test_thinning_keeps_the_floods_and_every_forecasts_peak(seed, room):
    flow = river(2000, seed)["flow"].to_numpy()
    forecasts = np.array([np.roll(flow, 2), flow[::-1]])
    steps = thin(flow, forecasts, room)
    floods, _ = find_peaks(flow, height=np.quantile(flow, 0.95))
    assert len(steps) <= room
    assert {*floods, flow.argmin(), *forecasts.argmax(axis=1)} <= set(steps)


def test_plain_words():
    days = ["1 day", "2 days", "3 days", "4 days", "5 days"]
    assert at_leads(days, np.array([1, 1, 1, 0, 1], bool)) == " at 1 to 3 and 5 days"
    assert at_leads(["12 hours", "1 day", "2 days"], np.array([1, 1, 0], bool)) == (
        " at 12 hours and 1 day"
    )
    assert [difference(skill) for skill in (0.31, -0.2, -2.4)] == [
        *("31% lower", "20% higher", "3.4 times as large")
    ]
    assert between(-0.02, 0.26) == "2% higher to 26% lower"
    assert between(-0.6, -0.08) == "8% to 60% higher"


def test_the_command_writes_chosen_events_basins_and_tables(folder, capsys):
    arguments = ["--event", "2000-06", "--basin", "003", "--tables", "tables", "-o", "a/b.html"]
    for _ in range(2):  # it may replace its own files
        assert main(["report", str(folder), *arguments]) == 0
    ((detail,),) = (data["details"] for data in page_data(Path("a/b.html")))
    assert [event["period"] for event in detail["events"]] == ["train"]
    tables = {f.stem: pd.read_csv(f, dtype={"basin": str}) for f in Path("tables").iterdir()}
    of_warnings = {"warnings", "first_warnings", "reliability", "roc", "ranks"}
    assert set(tables) == {"skill", "scores", "signatures", "floods", *of_warnings}
    assert set(tables["scores"]["model"]) == {"persistence", "stores,bias=0", "stores,bias=3"}
    assert set(tables["floods"]["basin"]) == set(tables["signatures"]["basin"]) == {"003"}


@pytest.mark.parametrize(
    ("file", "arguments"),
    [("report.html", []), ("river.csv", ["-o", "river.csv"]), ("scores.csv", ["--tables", "."])],
)
def test_the_command_replaces_nothing_else(folder, capsys, file, arguments):
    Path(file).write_text("mine")
    assert "Choose another" in refusal(capsys, "report", folder, *arguments)
    assert [path.name for path in Path().iterdir()] == [file]
    assert Path(file).read_text() == "mine"


def test_the_command_names_what_it_cannot_find(folder, capsys):
    assert "Did you mean '006'?" in refusal(capsys, "report", folder, "--basin", "0066")
    assert "outside the record" in refusal(capsys, "report", folder, "--event", "1950")
    assert "no finished run" in refusal(capsys, "report", "nowhere")
