"""The figures hold the numbers of the data, and a user can restyle and save them."""

from pathlib import Path

import matplotlib.pyplot as plt
import numpy as np
import pytest
from matplotlib.dates import num2date

import hydrocast
from hydrocast import HydrocastError
from support import QUIET, river, run

A = river(1096)
FLOW = A["flow"]
PLOTS = ["hydrograph", "floods", "duration_curve", "skill", "skill_by_band"]


@pytest.fixture(autouse=True)
def without_windows():
    plt.switch_backend("agg")
    yield
    plt.close("all")


@pytest.fixture(scope="module")
def runs(tmp_path_factory):
    settings = {"dataset": {"units": {"flow": "m3/s"}}, "split": {"test": [2002, 2002]}}
    out, models = tmp_path_factory.mktemp("runs") / "sweep", ["persistence", "climatology"]
    return hydrocast.sweep(*QUIET, data={"$x_$": A}, model=models, out=out, **settings)


def lines(figure, panel=0):
    return {line.get_label(): line.get_data() for line in figure.axes[panel].lines}


def test_the_hydrograph_is_by_valid_time(runs):
    figure = runs[0].plot_hydrograph(lead=2, start="2002-03", end="2002-04")
    (times, observed), (_, forecast) = lines(figure).values()
    assert list(times) == list(FLOW["2002-03":"2002-04"].index)
    assert list(observed) == list(FLOW["2002-03":"2002-04"])
    assert list(forecast) == list(FLOW.shift(2)["2002-03":"2002-04"])
    assert [ax.get_ylabel() for ax in figure.axes] == ["Flow (m³/s)", "Rain (mm/day)"]
    assert list(lines(runs.plot_hydrograph())["observed"][1]) == list(FLOW["2002"])


def test_the_first_flood_is_the_largest_of_the_test(runs):
    figure = runs.plot_floods()
    assert figure.axes[0].get_title() == f"{FLOW['2002'].idxmax():%Y-%m-%d} (test)"
    assert list(lines(figure)) == ["observed", "persistence", "climatology"]
    window = lines(runs.plot_floods(dates=["2002-05-01..2002-05-10"]))
    assert list(window["observed"][1]) == list(FLOW["2002-05-01":"2002-05-10"])


def test_the_duration_curve_falls_from_the_highest_flow(runs):
    percent, flow = lines(runs.plot_duration_curve())["observed"]
    scored = FLOW["2002-01-02":"2002-12-29"]
    assert np.interp([0, 10, 100], percent, flow) == pytest.approx(scored.quantile([1, 0.9, 0]))


def test_skill_is_one_minus_the_ratio_of_errors(runs):
    table = runs[1].forecasts
    errors = table[["predicted", "reference"]].sub(table["observed"], axis=0).pow(2)
    by_lead = errors.groupby(table["lead"]).sum().eval("1 - predicted / reference")
    leads, skill = lines(runs.plot_skill(measure="mse"))["climatology"]
    assert list(leads) == [1, 2, 3] and skill == pytest.approx(by_lead)
    _, by_band = lines(runs.plot_skill_by_band(measure="mse", lead=3))["climatology"]
    assert len(by_band) == 5 and by_band[0] == pytest.approx(by_lead[3])


def test_all_draw_into_one_figure_of_the_users(runs):
    figure, axes = plt.subplots(5)
    for name, ax in zip(PLOTS, axes, strict=True):
        assert getattr(runs, f"plot_{name}")(ax=ax) is figure and ax.lines
    figure.savefig("all.svg")  # with a name that is no valid formula
    assert plt.get_fignums() == [figure.number] and Path("all.svg").exists()


def test_a_free_run_with_no_unit_and_no_rain():
    result = run(data=FLOW, model="persistence")
    assert [ax.get_ylabel() for ax in result.plot_hydrograph().axes] == ["Flow (unit unstated)"]
    free = run(data=A, model="climatology", protocol="free_run")
    assert free.plot_duration_curve().axes[0].get_title() == "data, free run"


@pytest.mark.parametrize(
    ("name", "arguments", "message"),
    [
        ("hydrograph", {"basin": "b"}, "Unknown basin 'b'"),
        ("hydrograph", {"lead": 9}, "Choose from: 1, 2, 3"),
        ("hydrograph", {"start": "2010"}, "within 2000-01-01 to 2002-12-31"),
        ("hydrograph", {"end": "May"}, "Cannot read the date 'May'"),
        ("floods", {"dates": ["1990"]}, "outside the record"),
        ("skill", {"band": "low"}, "Unknown band 'low'"),
        ("skill", {"measure": "nse"}, "Choose from: mae, mse"),
        ("skill_by_band", {"against": "lstm"}, "Unknown model 'lstm'"),
    ],
)
def test_a_wrong_choice_is_named_and_leaves_no_empty_figure(runs, name, arguments, message):
    with pytest.raises(HydrocastError, match=message):
        getattr(runs, f"plot_{name}")(**arguments)
    assert not plt.get_fignums()


def test_folds_are_drawn_as_one_test():
    figure = run(data=A, model="persistence", split={"folds": 3}).plot_hydrograph()
    (_, observed), _, *borders = lines(figure).values()
    assert list(observed) == list(FLOW)
    assert [f"{num2date(x[0]):%Y-%m-%d}" for x, _ in borders] == ["2001-01-01", "2002-01-01"]


def test_an_ungauged_basin_shows_its_simulation():
    data = {"a": A.drop(columns="flow"), "b": A, "c": river(1096, seed=1)}
    model = {"name": "anchored_lstm", "regional": True, "epochs": 1, "units": 4}
    result = run(
        data=data,
        dataset={"area_km2": 90, "units": {"flow": "m3/s"}},
        model=model,
        protocol="free_run",
    )
    simulated = result.to_xarray()["predicted"].sel(basin="a").dropna("valid_time")
    ((_, drawn),) = lines(result.plot_hydrograph("a")).values()
    assert drawn == pytest.approx(simulated)
    assert "observed" not in lines(result.plot_duration_curve("a"))
    assert "observed" in lines(result.plot_hydrograph())
    assert "no flow to be scored by: a." in result._repr_html_()
