from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import hydrocast
from hydrocast import Fit, Forecast, HydrocastError
from hydrocast_plugins.models.combined.mixing import mixed
from hydrocast_plugins.models.combined.weights import fit_weights
from hydrocast_plugins.toolkit.scaling import Target
from support import refusal, river, run, save


@dataclass(frozen=True, kw_only=True)
class Steady(hydrocast.Model):
    """Set flows at the first and the second lead."""

    flows: tuple[float, float] = (10, 10)
    refuses: str = ""
    rows: int = 1
    seen: tuple[str, str] | None = None
    source: Path | None = None

    def history(self, step):
        return self.rows

    def seen_span(self, record):
        return self.seen and tuple(map(pd.Timestamp, self.seen))

    def fit(self, record, training):
        if record.basin == self.refuses:
            raise HydrocastError("Not this river. Change model.refuses.")
        return Fit({"flows": np.array(self.flows)})

    def forecast(self, state, record, issues, task):
        return np.tile(state["flows"], (len(issues), 1))

    def simulate(self, state, record, start, task):
        assert np.isnan(record.flow[start:]).all()
        return np.full(len(record) - start, state["flows"][0])


@pytest.fixture(autouse=True)
def steady(registered):
    registered("steady", Steady)


def members(**settings):
    named = {label: {"name": "steady", **given} for label, given in settings.items()}
    return {"members": list(settings), "settings": named}


def combined(model, *overrides, test_flow=10.0):
    frame = river(1461)
    save(frame.assign(flow=np.where(frame.index.year < 2003, 10.0, test_flow)), "rivers/a.csv")
    split = {"train": [2000, 2000], "validation": [2001, 2002], "test": [2003, 2003]}
    model = {"name": "combined", **model}
    protocol = () if overrides else ("protocol.leads=2",)
    return run("dataset.path=rivers", *protocol, *overrides, model=model, split=split)


@pytest.mark.parametrize("test_flow", [10.0, 1000.0])
def test_each_lead_gets_the_weights_that_fit_validation(test_flow):
    model = members(low={"flows": [9, 8]}, high={"flows": [13, 10]})
    result = combined(model, test_flow=test_flow)
    weights = result.diagnostics["weights"][["lead", "low", "high"]]
    np.testing.assert_allclose(weights, [[1, 0.75, 0.25], [2, 0, 1]])  # 10 = 0.75 × 9 + 0.25 × 13
    np.testing.assert_allclose(result.forecasts["predicted"], 10)


def test_a_free_run_is_weighted_too():
    result = combined(members(low={"flows": [8, 0]}, high={"flows": [12, 0]}), "protocol=free_run")
    np.testing.assert_allclose(result.diagnostics["weights"][["low", "high"]], 0.5)
    np.testing.assert_allclose(result.forecasts["predicted"], 10)


@pytest.mark.parametrize(
    ("cases", "years", "expected"),
    [(50, 2, [1, 0]), (50, 0.5, [0.9, 0.1]), (50, 0, [0.8, 0.2]), (0, 0, [0.5, 0.5])],
)
def test_a_short_validation_does_not_decide_alone(cases, years, expected):
    # Errors of 1 and 2 give weights of 1 to 1/4.
    flows, target = np.tile([[11.0], [12.0]], cases), Target(hydrocast.plugin("loss", "mae"), 1)
    assert fit_weights(flows, np.full(cases, 10.0), target, years, 0) == pytest.approx(expected)


def test_one_flood_does_not_decide_alone():
    observed, flows = np.full(240, 10.0), np.tile([[10.0], [11.0]], 240)
    observed[100] = flows[1, 100] = 300  # which outweighs the second's 239 small errors
    weights = fit_weights(flows, observed, Target(hydrocast.plugin("loss", "mae"), 1), 2, 0)
    assert weights.min() > 0.1


def test_bands_move_with_the_median_and_a_silent_member_leaves_its_weight():
    def column(*flows):
        return np.array(flows, float)[:, None]

    bands = {0.1: column(1, 1, 1), 0.9: column(16, 16, 16)}
    with_bands = Forecast(column(10, 10, 10), column(12, 12, 12), bands)
    found = mixed([with_bands, Forecast(column(20, 2, np.nan))], column(0.75, 0.25))
    expected = [[12.5, 14.5, 3.5, 18.5], [8, 10, 0, 14], [10, 12, 1, 16]]
    np.testing.assert_allclose(found.stacked()[:, 0], expected)


def test_a_member_that_cannot_be_fitted_is_left_out_of_that_basin():
    result = combined(members(good={"refuses": "a"}, poor={"flows": [7, 7]}))
    assert result.diagnostics["weights"]["good"].tolist() == [0, 0]
    np.testing.assert_allclose(hydrocast.forecast(result.path)["predicted"], 7)
    (warning,) = result.notes.query("text.str.contains('Member good')")["text"]
    assert "Change model.settings.good.refuses" in warning
    with pytest.raises(HydrocastError, match="No member could be fitted"):
        combined(members(good={"refuses": "a"}, poor={"refuses": "a"}))


def test_it_needs_the_longest_history_and_has_seen_what_any_member_has():
    first, second = {"rows": 5, "seen": ["1990", "1995"]}, {"rows": 9, "seen": ["1993", "1999"]}
    model = hydrocast.plugin("model", "combined", **members(a=first, b=second, c={"source": "x"}))
    assert model.history(pd.Timedelta(days=1)) == 9
    assert model.seen_span(None) == (pd.Timestamp("1990"), pd.Timestamp("1999"))
    assert model.settings["c"]["source"] == Path.cwd() / "x"


def test_a_regional_member_is_fitted_as_it_is_alone_with_its_own_loss():
    for seed in range(2):
        save(river(500, seed), f"rivers/{seed}.csv")
    data = "dataset.path=rivers", "split.test=[2001-03-01,2001-05-14]"
    small = {"regional": True, "epochs": 2, "units": 4}
    alone = run(*data, "loss=log_mse", model={"name": "tcn", **small})
    settings = {"tcn": {"loss": "log_mse", **small}, "anchored_lstm": {"epochs": 0}}
    result = run(*data, model={"name": "combined", "settings": settings})
    for name, values in alone.state("1").items():
        np.testing.assert_array_equal(result.state("1")[f"tcn:{name}"], values)
    assert "region_tcn_training" in result.diagnostics
    assert hydrocast.forecast(result.path)[["q05", "mean"]].notna().all(axis=None)


@pytest.mark.parametrize(
    ("overrides", "words"),
    [
        (["model.members=[sma]"], "two or more different names"),
        (["model.members=[sma,lsmt]"], "Did you mean 'lstm'?"),
        (["model.settings.tnc.epochs=2"], "Did you mean 'tcn'?"),
        (["model.settings.tcn.epoch=2"], "Did you mean 'model.settings.tcn.epochs'?"),
        (["model.settings.tcn.loss.delta=2"], "model.settings.tcn.loss.delta"),
        (["model.members=[sma,arimax]", "model.settings.arimax.loss=mae"], "takes no loss"),
        (["model.members=[sma,chronos]", "protocol=free_run"], "Member chronos: "),
    ],
)
def test_a_mistake_gets_one_line(overrides, words, capsys):
    assert words in refusal(capsys, "run", "model=combined", *overrides)
