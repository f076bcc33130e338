"""Runs and live forecasts with an archive of weather forecasts."""

from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import hydrocast
from forecasting import archive_of, record_with
from hydrocast import Task
from hydrocast.cli import main
from hydrocast.evaluation.weather_bias import WeatherBias
from hydrocast.results.comparable import comparable_groups
from support import QUIET, river, run, save

RIVER = river(1500)
ARCHIVE = archive_of(RIVER)
FLOWS = ["predicted", "mean", "q05", "q95"]
MODELS = {
    "shipped": {"name": "anchored_lstm"},
    "scratch": {"name": "anchored_lstm", "pretrained": False, "epochs": 6},
    "lstm": {"name": "lstm", "epochs": 12, "layers": 1, "units": 16},
    "arimax": {"name": "arimax"},
    "sma": {"name": "sma", "generations": 8},
}


def run_with(archive, *overrides, frame=RIVER, **settings):
    given = [] if archive is None else [f"dataset.weather_forecasts={save(archive, 'runs.csv')}"]
    return run(f"dataset.path={save(frame)}", *given, *overrides, **settings)


def live(result, last_day, archive, frame=RIVER):
    paths = save(frame[:last_day], "latest.csv"), save(archive, "today.csv")
    return hydrocast.forecast(
        result.path, f"dataset.path={paths[0]}", f"dataset.weather_forecasts={paths[1]}"
    )


def notes(result):
    return " ".join(result.notes.text)


@pytest.mark.parametrize("model", MODELS.values(), ids=MODELS)
def test_every_model_gains_from_a_short_biased_archive_with_holes_and_repeats_itself_live(model):
    archive = ARCHIVE[ARCHIVE.index >= "2000-10-01"].assign(precip_mm=lambda t: 2.5 * t.precip_mm)
    archive = archive[archive.index.day != 5]
    result = run_with(archive, "protocol.leads=[2,3,5]", model=model)
    worth = result.weather_worth.pivot(index="lead", columns="weather_ahead", values="mae_skill")
    assert (worth["none"] + 0.03 < worth["forecast"])[[2, 3]].all()
    assert (worth["forecast"] < worth["observed"])[[2, 3]].all()
    assert list(worth["forecast"]) == pytest.approx(list(result.medians()["mae_skill"]))
    scored = result.forecasts[result.forecasts.issue_time == "2003-12-01"]
    assert list(live(result, "2003-12-01", archive).predicted) == pytest.approx(
        list(scored.predicted), rel=1e-4
    )


@pytest.mark.parametrize("model", MODELS.values(), ids=MODELS)
def test_a_run_that_comes_out_later_changes_no_forecast(model):
    is_later = ARCHIVE.index > "2003-10-02"
    altered = ARCHIVE.assign(precip_mm=ARCHIVE.precip_mm + 5 * is_later)
    first, second = (
        run_with(a, model=model, weather_worth=False).forecasts for a in (ARCHIVE, altered)
    )
    is_same = np.isclose(first.predicted, second.predicted, rtol=1e-9)
    assert is_same[first.issue_time <= "2003-10-01"].all()
    assert not is_same[first.issue_time == "2003-10-02"].all()


def test_hourly_flows_gain_from_runs_of_coarser_steps_in_another_zone():
    frame = river(3000, step="h").tz_localize("Etc/GMT-1")
    frame["precip"] = np.repeat(frame.precip[::3].to_numpy(), 3)
    frame["flow"] = 1 + frame.precip.ewm(span=6).mean()
    sums = frame.precip.rolling(3).sum()[2::3].tz_convert("UTC")
    noise = np.random.default_rng(0).exponential(6, (4, len(sums)))
    archive = pd.concat(
        pd.DataFrame(
            {
                "issue_time": sums.index - pd.Timedelta(hours=3 * lead),
                "valid_time": sums.index,
                "rain": sums.to_numpy() + noise[lead - 1],
            }
        )
        for lead in range(1, 5)
    ).set_index("issue_time")
    worth = (
        run_with(archive, "protocol.leads=[6]", frame=frame)
        .weather_worth.set_index("weather_ahead")
        .mae_skill
    )
    assert worth["none"] + 0.15 < worth["forecast"] < worth["observed"]


def test_rain_forecasts_that_drift_are_corrected_as_the_latest_need():
    frame = river(3650)
    archive = archive_of(frame, error=0)
    archive["precip_mm"] *= np.where(archive.index < "2006", 2, 1)
    record = record_with(save(archive, "runs.csv"), frame)
    corrected = WeatherBias.of(record.weather_runs, record)(record).weather_runs.values
    assert corrected[-365:, 0, 0, 0].sum() == pytest.approx(frame.precip[-368:-3].sum(), rel=0.15)


def test_the_bias_of_each_day_of_a_run_is_learnt():
    frame = river(3000)
    archive = archive_of(frame, error=0)
    day = (archive.valid_time - archive.index).dt.days
    archive = archive.assign(
        precip_mm=archive.precip_mm * (2 + day), temp_c=archive.temp_c - 3 * day
    )
    record = record_with(save(archive, "runs.csv"), frame)
    ahead = Task((3,), False).ahead(
        WeatherBias.of(record.weather_runs, record)(record), np.array([99])
    )
    assert ahead.values[0, :, 0] == pytest.approx(
        frame[["precip", "temp"]][100:103].to_numpy(), abs=0.15
    )


def test_the_verdict_says_what_the_forecast_was_worth(capsys):
    settings = (
        f"dataset.path={save(RIVER)}",
        f"dataset.weather_forecasts={save(ARCHIVE, 'runs.csv')}",
    )
    assert main(["run", *settings, *QUIET, "model=arimax", "out=with"]) == 0
    blind, perfect = (
        run_with(None, "model=arimax", f"protocol.future_weather={sees}") for sees in (False, True)
    )
    none, best = (
        " / ".join(f"{s:.2f}" for s in r.medians()["mae_skill"]) for r in (blind, perfect)
    )
    for text in (capsys.readouterr().out, Path("with/report.html").read_text("utf-8")):
        assert f"against {none} with none and {best} with a perfect one" in text
    assert [len(group) for group in comparable_groups([hydrocast.Run("with"), blind, perfect])] == [
        2,
        1,
    ]


@pytest.mark.parametrize("from_day", ["2000", "2002-11-15"])
def test_observed_weather_passed_off_as_forecasts_is_an_upper_bound(from_day):
    came = archive_of(RIVER, error=0)
    came = came.assign(precip_mm=1.3 * came.precip_mm).drop(columns="temp_c")
    archive = pd.concat([ARCHIVE[ARCHIVE.index < from_day], came[came.index >= from_day]])
    result, honest = (run_with(a, "model=arimax") for a in (archive, ARCHIVE))
    assert result.saw_weather_ahead and "upper bound" in notes(result)
    assert not honest.saw_weather_ahead and len(comparable_groups([result, honest])) == 2


def test_days_that_are_stamped_at_their_end_are_pointed_out():
    late = ARCHIVE.assign(valid_time=ARCHIVE.valid_time + pd.Timedelta(days=1))
    assert "rain of the day before best" in notes(run_with(late, "model=persistence"))


def test_an_archive_that_starts_in_the_test_serves_only_a_model_that_needs_no_training_on_it():
    archive, alone = ARCHIVE[ARCHIVE.index >= "2003"], "weather_worth=false"
    shipped = (
        run_with(archive).weather_worth.query("lead == 3").set_index("weather_ahead").mae_skill
    )
    assert shipped["forecast"] > shipped["none"] + 0.03
    with_runs, without = (
        run_with(a, alone, model=MODELS["lstm"] | {"epochs": 2}) for a in (archive, None)
    )
    assert "The weather forecasts are not used" in notes(with_runs)
    assert with_runs.forecasts.predicted.equals(without.forecasts.predicted)


def test_live_it_carries_on_from_an_older_run_or_none_and_says_so():
    result = run_with(ARCHIVE, weather_worth=False)
    table = live(result, "2003-12-01", ARCHIVE[ARCHIVE.index == "2003-12-01"])
    assert ["degraded" in status for status in table.status] == [False, False, True]
    assert "out by 2003-12-02 00:00 give no precip for lead 3" in table.reason[2]
    none = hydrocast.forecast(
        result.path, "dataset.path=latest.csv", "dataset.weather_forecasts=null"
    )
    assert none.status.str.contains("degraded").all() and none[FLOWS].notna().all(axis=None)


def test_live_this_mornings_run_stands_in_but_not_in_another_unit():
    result = run_with(ARCHIVE.assign(basin="river"), "model=arimax", weather_worth=False)
    today = ARCHIVE[ARCHIVE.index == "2003-12-02"].assign(basin="river", precip_mm=[9, 20, 4])
    on_time, morning, tomorrow = (
        live(result, "2003-12-01", given)
        for given in (today, today.shift(7, "h"), today[1:].shift(1, "D"))
    )
    assert list(morning.predicted) == list(on_time.predicted) != list(tomorrow.predicted)
    with pytest.raises(hydrocast.HydrocastError, match=r"forecast_units\.temp=F"):
        live(result, "2003-12-01", today.assign(temp_c=40))


def test_changed_code_is_checked_without_the_archive(monkeypatch):
    result = run_with(ARCHIVE, "model=arimax")
    monkeypatch.setattr("hydrocast.engine.experiment.fingerprint", lambda *_: "changed")
    today = ARCHIVE[ARCHIVE.index == "2003-12-02"]
    assert len(live(result, "2003-12-01", today)) == 3
    monkeypatch.setattr(
        "hydrocast_plugins.models.arimax.Arimax.forecast",
        lambda _, s, r, i, t: np.ones((len(i), 3)),
    )
    with pytest.raises(hydrocast.HydrocastError, match="code has changed"):
        live(result, "2003-12-01", today)


def test_todays_forecast_needs_no_archive(caplog):
    dry, wet = (
        ARCHIVE[ARCHIVE.index == "2003-12-02"].assign(precip_mm=mm, temp_c=9) for mm in (0, 30)
    )
    shipped, network = (
        run_with(None, model=MODELS[name] | {"epochs": 1}) for name in ("shipped", "lstm")
    )
    assert (
        live(shipped, "2003-12-01", wet).predicted[2]
        > 2 * live(shipped, "2003-12-01", dry).predicted[2]
    )
    no_run = hydrocast.forecast(
        "dataset.path=latest.csv", f"dataset.weather_forecasts={save(wet, 'wet.csv')}"
    )
    assert no_run.predicted[2] > 2 * hydrocast.forecast("dataset.path=latest.csv").predicted[2]
    assert "makes no use" not in caplog.text
    live(network, "2003-12-01", wet)
    assert "makes no use of the weather forecast" in caplog.text


def test_a_model_fitted_on_observed_weather_allows_for_a_forecasts_error(monkeypatch):
    monkeypatch.setattr("hydrocast.operation.weather_errors.DRAWS", 20)
    result = run_with(None, "protocol.future_weather=true", frame=RIVER[:1200])

    def coverage():
        inside = []
        for day in RIVER.index[1210:1490:14]:
            table = live(result, day, ARCHIVE[ARCHIVE.index == day + pd.Timedelta(days=1)])
            inside.append(RIVER.flow[table.valid_time].between(table.q05.array, table.q95.array))
        return np.mean(inside, axis=0)[1:]  # this river answers rain a day later

    widened = coverage()
    monkeypatch.setattr("hydrocast.operation.next_forecast.with_weather_errors", lambda f, *_: f)
    assert (widened >= 0.8).all() and (coverage() < widened).all()


def test_an_ensemble_that_disagrees_widens_the_forecast():
    frame, rng = river(3000), np.random.default_rng(1)
    sure, unsure = archive_of(frame, 3, 8, error=0.5), archive_of(frame, 3, 8, error=1.5)
    unsure["precip_mm"] *= rng.gamma(0.5, 2, len(unsure))
    archive = pd.concat([sure[sure.index.day % 2 == 0], unsure[unsure.index.day % 2 == 1]])
    mean = archive.groupby(["issue_time", "valid_time"]).mean().reset_index("valid_time")

    def widening(given):
        rows = run_with(given, "model.epochs=0", frame=frame, weather_worth=False).forecasts
        rows = rows[rows.lead == 2]
        is_unsure = (rows.valid_time - pd.Timedelta(days=1)).dt.day % 2 == 1
        width = np.log(rows.q95 / rows.q05)
        return width[is_unsure].mean() / width[~is_unsure].mean()

    assert widening(archive) > widening(mean.assign(member=0)) + 0.05


def test_flow_members_give_a_volume_its_interval():
    frame = river(2400)
    archive = archive_of(frame, 5, 7)
    result = run_with(
        archive, "model.flow_members=true", "protocol.leads=5", frame=frame, weather_worth=False
    )
    flows = result.members.groupby(["issue_time", "member"]).flow.sum().unstack()
    came = result.forecasts.groupby("issue_time")["observed"].sum()
    assert flows.shape[1] == 21
    assert 0.8 < came.between(flows.quantile(0.05, 1), flows.quantile(0.95, 1)).mean() < 0.97
    medians = result.members.groupby(["issue_time", "lead"]).flow.median()
    assert list(medians) == pytest.approx(list(result.forecasts.predicted))
    table = live(result, "2006-03-01", archive, frame)
    assert table.volume[4] == pytest.approx(86400 * table["mean"].sum())
    assert table.volume_q95[4] == pytest.approx(
        86400 * flows.loc["2006-03-01"].quantile(0.95), rel=1e-3
    )
    assert (table.volume_q05 < table.volume_q95).all()
