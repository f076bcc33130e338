"""Fit trees for each group of leads, calibrate them on validation, and forecast with them."""

from dataclasses import astuple, fields, replace
from itertools import groupby

import numpy as np

from hydrocast import (
    Fit,
    Floats,
    Forecast,
    HydrocastError,
    Note,
    Positions,
    Record,
    State,
    Task,
    Training,
    plugin,
)
from hydrocast_plugins.models.anchored_lstm import backflow
from hydrocast_plugins.models.anchored_lstm.calibration import Calibration
from hydrocast_plugins.models.anchored_lstm.features import Norms, memory
from hydrocast_plugins.models.anchored_lstm.ratios import Ratios, RatioScale
from hydrocast_plugins.models.lightgbm.boosting import Cases, Trees, fit_trees
from hydrocast_plugins.models.lightgbm.rows import Rows
from hydrocast_plugins.models.lightgbm.settings import TreeSettings
from hydrocast_plugins.toolkit.scaling import Target
from hydrocast_plugins.toolkit.states import part_of, prefixed
from hydrocast_plugins.toolkit.windows import examples

FEWEST_EXAMPLES = {"train": 20, "validation": 1}  # at every lead
MOST_CASES = {"train": 20_000, "validation": 5_000}  # for a group of leads
ROWS_AT_ONCE = 100_000
NO_RUNS_TO_LEARN = Note(
    "The weather forecasts are not used, as they cover too little of the training period. "
    "Choose a later split.train.",
    "warning",
)
FEWEST_RUNS = 60


def lead_groups(leads: tuple[int, ...]) -> list[Positions]:
    """Leads 1, 2 and 3 each have their own trees; 4 to 7 share theirs, as do 8 to 15, and so on."""
    groups = groupby(leads, lambda lead: -lead if lead < 4 else lead.bit_length())
    return [np.array(list(group)) for _, group in groups]


def fit(settings: TreeSettings, record: Record, training: Training) -> Fit:
    task, leads = training.task, _leads(training.task)
    periods = {name: _examples(record, training, name) for name in FEWEST_EXAMPLES}
    uses_runs = _can_learn_runs(record, task, periods["train"][0])
    ignores_runs = record.weather_runs and not (uses_runs or task.future_weather)
    record, shift = backflow.raised(record, training)
    record = record if uses_runs else replace(record, weather_runs=None)

    simulation = _fit_anchor(record, training)
    anchor = _anchor(simulation.state, record, task)
    norms = Norms.of(record, anchor, training.train)
    facts = {
        "norms": astuple(norms),
        "highest": max(np.nanmax(record.observed), 0),
        "shift": shift,
        "uses_runs": uses_runs,
    }
    state = {**simulation.state, **{name: np.array(value) for name, value in facts.items()}}
    rows, scale = Rows(record, anchor, norms, task), RatioScale.of(state)
    random = np.random.default_rng(training.seed)

    def cases(period: str, group: Positions) -> Cases:
        issues, flows = periods[period]
        ratios = scale.ratios(flows[:, np.isin(leads, group)] + shift, anchor[issues])
        known = np.argwhere(np.isfinite(ratios))
        # The leads of one issue time tell much the same, so two of them are enough.
        count = min(len(known), 2 * len(issues), MOST_CASES[period])
        row, column = known[np.sort(random.choice(len(known), count, replace=False))].T
        anchors = (anchor[issues[row]].clip(min=0) + scale.offset) / scale.mean_flow
        return Cases(rows(issues[row], group[column]), ratios[row, column], anchors)

    for group in lead_groups(leads):
        trees = fit_trees(
            settings, cases("train", group), cases("validation", group), training.seed
        )
        state |= prefixed(f"trees.{group[0]}.", trees)

    issues, flows = periods["validation"]
    target = Target.of(plugin("loss", "mae"), record.observed[training.train])
    ratios = _ratios(settings, state, rows, issues)
    state |= vars(Calibration.of(ratios, flows + shift, anchor[issues], scale, target))
    return Fit(state, notes=(*simulation.notes, *([NO_RUNS_TO_LEARN] if ignores_runs else [])))


def forecast(
    settings: TreeSettings, state: State, record: Record, issues: Positions, task: Task
) -> Forecast:
    record, shift = backflow.shifted(record, float(state["shift"])), float(state["shift"])
    anchor = _anchor(state, record, task)
    first = max(0, int(issues[0]) + 1 - memory(record.step))
    recent = replace(
        record,
        data=record.data.iloc[first:],
        filled=record.filled.iloc[first:],
        weather_runs=record.weather_runs if state["uses_runs"] else None,
    )
    rows = Rows(recent, anchor[first:], Norms(*state["norms"]), task)
    calibration = Calibration(*(state[field.name] for field in fields(Calibration)))
    ratios = calibration(_ratios(settings, state, rows, issues - first), anchor[issues])
    return backflow.lowered(RatioScale.of(state).forecast(ratios, anchor[issues]), shift)


def _ratios(settings: TreeSettings, state: State, rows: Rows, issues: Positions) -> Ratios:
    by_group = []
    for group in lead_groups(_leads(rows.task)):
        trees = Trees(part_of(state, f"trees.{group[0]}."), settings.threads)
        parts = np.array_split(issues, 1 + len(issues) * len(group) // ROWS_AT_ONCE)
        found = [trees(rows(part.repeat(len(group)), np.tile(group, len(part)))) for part in parts]
        by_group.append(
            np.hstack([np.vstack(r) for r in found]).reshape(-1, len(issues), len(group))
        )
    table = np.concatenate(by_group, axis=2)
    return Ratios(table[0], table[1], table[2:])


def _leads(task: Task) -> tuple[int, ...]:
    return task.leads or (0,)  # a free run corrects its anchor at the same step


def _examples(record: Record, training: Training, period: str) -> tuple[Positions, Floats]:
    issues, flows = examples(record.observed, getattr(training, period), _leads(training.task))
    if (count := np.isfinite(flows).sum(axis=0).min()) < FEWEST_EXAMPLES[period]:
        raise HydrocastError(
            f"The record is too short: its {period} period gives {count} examples and the trees "
            f"need {FEWEST_EXAMPLES[period]}. Add data, or change split.{period}."
        )
    return issues, flows


def _can_learn_runs(record: Record, task: Task, issues: Positions) -> bool:
    ages = task.ahead(record, issues, [1]).ages
    return ages is not None and int((ages >= 0).sum()) >= FEWEST_RUNS


def _fit_anchor(record: Record, training: Training) -> Fit:
    """A free run starts from the same simulation as the default model's."""
    if not training.task.free_run:
        return Fit()
    from hydrocast_plugins.models.anchored_lstm.inputs import AnchoredInputs  # it loads torch

    return AnchoredInputs().fit_flow(record, training)


def _anchor(state: State, record: Record, task: Task) -> Floats:
    if not task.free_run:
        return record.flow
    from hydrocast_plugins.models.anchored_lstm.inputs import AnchoredInputs

    return AnchoredInputs().flow(state, record, task)
