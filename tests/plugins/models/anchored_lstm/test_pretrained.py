"""The weights that ship, those of a user's own run, and the rivers that either has seen."""

from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

import hydrocast
from hydrocast import HydrocastError, Record, Task, Training, WeatherRuns, plugin
from hydrocast.cli import main
from hydrocast_plugins.models.anchored_lstm.fingerprints import fingerprints, seen_span
from hydrocast_plugins.models.anchored_lstm.pretrained.daily import Daily
from hydrocast_plugins.models.anchored_lstm.pretrained.features import MEMORY, features
from hydrocast_plugins.models.anchored_lstm.pretrained.profile import Profile
from hydrocast_plugins.models.anchored_lstm.pretraining import rivers
from hydrocast_plugins.models.anchored_lstm.pretraining.corpus import LEADS, Corpus
from hydrocast_plugins.models.anchored_lstm.pretraining.steps import pretrain
from hydrocast_plugins.models.anchored_lstm.starts import SHIPPED, shipped_weights
from hydrocast_plugins.toolkit.running import means
from support import FULDA, load, refusal, river, run, save, shared

SHIPPED_AS_IS = "model.epochs=0"
DAILY = Daily.of(Record.from_frame("a", river(700)))
PROFILE = Profile.of(DAILY)


def fulda():
    return load("table", path=FULDA)["fulda_climate"].data[["flow", "precip", "temp"]]


def notes(result):
    return " ".join(result.notes.text)


def test_the_weights_are_small_and_know_no_day_after_2008():
    assert len(SHIPPED.read_bytes()) < 5e6
    assert shipped_weights()["seen.spans"].max() == np.datetime64("2008-12-31")


def test_no_benchmark_river_is_among_those_learnt_from():
    learnt, held_out = rivers.divide(shared("data"))
    benchmark = shared("data/camels-us/benchmark_basins.txt").read_text().split()
    barred = {f"us/{basin}" for basin in [*benchmark, "14182500", "07184000"]}
    assert len(held_out) == 100 and not {*learnt} & {*held_out, *barred}
    assert not [basin for basin in learnt if basin.startswith("gb/54") and len(basin) == 8]
    records = load("camels_us", path=shared("data/camels-us"), basins=benchmark)
    assert not any(seen_span(record, shipped_weights()) for record in records.values())


@pytest.mark.parametrize(
    "columns", [["flow"], ["flow", "precip"], ["flow", "temp"], ["flow", "precip", "temp"]]
)
def test_as_shipped_it_beats_persistence_on_the_fulda_at_every_lead(columns):
    result = run(f"dataset.path={save(fulda()[columns])}", SHIPPED_AS_IS, "protocol.leads=14")
    medians = result.medians()
    assert (medians["mae_skill"] > 0.1).all() and (medians["mean_mse_skill"] > 0.1).all()
    assert medians["coverage"].between(0.8, 0.96).all()
    name = "weights.0.blind.weight"
    assert np.array_equal(result.state("river")[name], shipped_weights()[name])


def test_it_is_tuned_only_where_validation_shows_a_gain():
    def is_tuned(*overrides):
        state = run(f"dataset.path={save(river())}", *overrides).state("river")
        return not np.array_equal(
            *(s["weights.0.blind.weight"] for s in (state, shipped_weights()))
        )

    assert is_tuned()
    assert not is_tuned("model.learning_rate=10", "model.epochs=4")


def test_it_is_told_how_far_to_trust_the_weather_ahead():
    frame, model = fulda(), plugin("model", "anchored_lstm", epochs=0)
    record, issues = Record.from_frame("a", frame), np.arange(3000, 3600)
    times, steps = frame.index.to_numpy()[1:], np.arange(len(frame) - 1)
    coming = frame[["precip", "temp"]].to_numpy()[(steps[:, None] + [1, 2, 3]) % len(frame), None]
    runs = WeatherRuns(times, times, coming, ("precip", "temp"))
    widths = []
    for weather_runs, is_perfect in [(None, True), (runs, False), (None, False)]:
        task = Task((3,), is_perfect, loss=plugin("loss", "blend"))
        known = replace(record, weather_runs=weather_runs)
        fit = model.fit(known.head(3000), Training(task, slice(0, 3000), slice(3000, 3000), 0))
        quantiles = model.forecast(fit.state, known, issues, task).quantiles
        widths.append(np.log(quantiles[0.95] / quantiles[0.05]).mean())
    assert widths == sorted(widths)


@pytest.mark.parametrize(
    ("frame", "overrides", "reason"),
    [
        (river(600, step="h"), [], "are for daily steps"),
        (river(600), ["protocol.leads=[15]"], "reach 14 days ahead"),
        (river(600), ["loss=mse"], "were trained for the loss blend"),
        (river(600).assign(soil=1.0), ["dataset.columns.soil=soil"], "cannot use soil"),
    ],
)
def test_data_that_the_weights_do_not_fit_trains_from_scratch(frame, overrides, reason):
    settings = f"dataset.path={save(frame)}", *overrides
    assert f"from scratch, as the shipped weights {reason}" in notes(
        run(*settings, "model.epochs=1")
    )
    with pytest.raises(HydrocastError, match=f"has to be trained, as .* {reason}"):
        run(*settings, SHIPPED_AS_IS)


@pytest.mark.parametrize(
    ("split", "is_flattered"),
    [
        (["split.test=[2000,2003]"], True),
        (["split.validation=[2008,2009]"], True),
        (["split.validation=[2009,2010]"], False),
    ],
)
def test_a_river_that_the_weights_have_seen_is_known_under_another_name(split, is_flattered):
    learnt = rivers.divide(shared("data"))[0]
    gappy = shared("data/camels-us/gappy_basins.txt").read_text().split()
    basin = next(basin for basin in gappy if f"us/{basin}" in learnt and basin == "01118300")
    record = load("camels_us", path=shared("data/camels-us"), basins=[basin])[basin]
    frame = record.data[["flow", "precip"]].assign(flow=lambda f: (1000 * f.flow).round())
    result = run(f"dataset.path={save(frame, 'mine.csv')}", "model.epochs=1", *split)
    assert ("would flatter" in notes(result)) == is_flattered
    assert ("weights.0.gate.weight" in result.state("mine")) == is_flattered


@given(st.floats(1e-3, 1e4), st.integers(0, 900), st.sampled_from([-1, 0, 1]))
def test_a_fingerprint_needs_no_unit_and_only_part_of_the_record(factor, first, days_late):
    frames = [river(1200, seed) for seed in range(3)]
    seen = fingerprints([Record.from_frame(str(i), frame) for i, frame in enumerate(frames[:2])])

    def span(frame):
        copy = (factor * frame[["flow"]]).iloc[first : first + 200].shift(days_late, "D")
        return seen_span(Record.from_frame("x", copy), seen)

    assert span(frames[1]) == (pd.Timestamp("2000-01-01"), pd.Timestamp("2003-04-14"))
    assert span(frames[2]) is None


def test_a_users_own_hourly_run_starts_another_but_not_on_years_that_it_saw():
    for seed in range(3):
        save(river(4000, seed, "h"), f"rivers/{seed}.csv")
    source = run("dataset.path=rivers", "model.regional=true", "model.epochs=4", "model.units=6")
    start = f"model.pretrained={source.path}"
    result = run(f"dataset.path={save(river(500, 9, 'h'))}", start, SHIPPED_AS_IS)
    assert (result.medians()["mae_skill"] > 0.1).all()
    name = "weights.0.lstm.weight_hh_l0"
    assert np.array_equal(result.state("river")[name], source.region_state()[name])
    earlier = save(river(4000, 1, "h")[:2700], "renamed.csv")
    assert "would flatter" in notes(run(f"dataset.path={earlier}", start, "model.epochs=1"))
    with pytest.raises(HydrocastError, match=r"steps of 1 hour.* this run has steps of 1 day"):
        run(f"dataset.path={save(river(500))}", start)
    with pytest.raises(HydrocastError, match="holds no regional anchored_lstm"):
        run("dataset.path=river.csv", f"model.pretrained={result.path}")
    source.path.rename("moved")
    save(river(1500, 9, "h"))
    assert len(hydrocast.forecast(result.path)) == 3


def test_90_days_of_a_new_gauge_give_a_forecast_with_no_run(capsys):
    frame = fulda()
    inside, errors = [], []
    for end in range(100, 3600, 140):
        table = hydrocast.forecast(f"dataset.path={save(frame[end - 90 : end], 'new.csv')}")
        came = frame.flow[end : end + 3].to_numpy()
        inside += list((table.q05 <= came) & (came <= table.q95))
        errors.append([abs(table[column] - came).sum() for column in ("predicted", "last_flow")])
    assert 0.8 < np.mean(inside) < 0.98 and np.less(*np.sum(errors, axis=0))
    assert main(["forecast", "dataset.path=new.csv", "protocol.leads=7", "out=week.csv"]) == 0
    assert "untested on this river" in capsys.readouterr().out
    assert list(pd.read_csv("week.csv").lead) == [1, 2, 3, 4, 5, 6, 7]


def test_what_cannot_be_forecast_with_no_run_is_explained(capsys):
    for arguments, message in [
        ([], "Give a run folder, or dataset.path"),
        ([f"dataset.path={save(river(59), 'a.csv')}"], "needs 60 observed flows"),
        ([f"dataset.path={save(river(2000, step='h'), 'b.csv')}"], "are for daily steps"),
        (["dataset.path=a.csv", "model=lstm"], "model needs a run"),
    ]:
        assert message in refusal(capsys, "forecast", *arguments)


@given(st.integers(MEMORY, 699))
def test_a_row_needs_no_later_day_and_none_beyond_its_memory(day):
    recent = DAILY.part(slice(day + 1 - MEMORY, day + 1))
    whole = features(DAILY, PROFILE)[day]
    assert features(recent, PROFILE)[-1] == pytest.approx(whole, rel=1e-5, abs=1e-6)


def test_it_follows_a_source_that_comes_to_date_its_weather_a_day_late():
    frame = fulda()
    late = frame.assign(**frame[["precip", "temp"]].shift(1)["1986":]).fillna(frame)
    split = "split.test=[1987,1988]", "split.validation=[1985,1985]"
    as_dated, misdated = (
        run(f"dataset.path={save(data)}", *split, "protocol.future_weather=true").medians()[
            "mae_skill"
        ]
        for data in (frame, late)
    )
    assert misdated[2] > 0.85 * as_dated[2]


def test_habits_find_when_a_river_answers_rain():
    """The made-up river answers on the next day, and never before."""
    tomorrow_after, tomorrow, today, _ = Profile.of(
        Daily.of(Record.from_frame("a", river(3000)))
    ).habits.answers[0, :4]
    assert today > 0.5 and abs(tomorrow) < 0.05 and abs(tomorrow_after) < 0.05


def test_sunshine_comes_from_radiation_in_any_unit_or_else_the_range_of_temperature():
    frame = river(400)
    sun = 8 + 3 * np.random.default_rng(0).standard_normal(400)

    def sunshine(**columns):
        return Daily.of(Record.from_frame("a", frame.assign(**columns))).sunshine()[60:]

    assert sunshine(radiation=20 * sun) == pytest.approx(sunshine(tmin=1, tmax=1 + sun), abs=0.01)
    assert sunshine(radiation=sun).std() == pytest.approx(1, abs=0.1)
    assert not sunshine(tmin=frame.temp, tmax=frame.temp).any()


def test_running_means_by_hand():
    assert means(np.array([2.0, 4, 9, 1]), (1, 3))[1] == pytest.approx([2, 3, 5, 14 / 3])


def test_pretraining_learns_and_never_looks_past_a_stretch():
    task = Task(LEADS, False, loss=plugin("loss", "blend"))
    corpus = Corpus.of([Record.from_frame(str(i), river(1500, i)) for i in range(2)], task, 0)
    cases = corpus.cases.unique()
    assert corpus.stretch[cases].equal(corpus.stretch[cases + LEADS[-1]])
    network = pretrain(corpus, task, steps=12)
    flows, now = corpus.ahead(cases, 1)[0, 0], corpus.series[cases, 0]
    median = network.from_past(network.past(corpus.rows[cases].float()), 1)[0, 0].detach()
    assert np.corrcoef(median[flows > 0], (flows / now).log()[flows > 0])[0, 1] > 0.3
