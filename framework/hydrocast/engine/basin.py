"""The unit of work: one experiment on one basin, from its raw record to its tables."""

import time
from collections.abc import Mapping
from dataclasses import replace
from pathlib import Path
from typing import NamedTuple

import pandas as pd

from hydrocast.base.errors import HydrocastError
from hydrocast.base.files import folder_name
from hydrocast.base.notes import Note
from hydrocast.data.folds import Fold
from hydrocast.data.suspects import suspect_notes
from hydrocast.data.thresholds import GivenThresholds, checked_flows
from hydrocast.engine.experiment import Experiment
from hydrocast.engine.fold_setup import FoldSetup, prepare
from hydrocast.engine.weather_notes import weather_notes, weather_source
from hydrocast.engine.weather_worth import weather_worth
from hydrocast.evaluation.imported import beside_correction, skipped_notes
from hydrocast.evaluation.missing_weather import refuse_missing_weather
from hydrocast.evaluation.outcomes import Outcome, complete_periods, pooled
from hydrocast.evaluation.scoring import score
from hydrocast.interfaces.dataset import Loader
from hydrocast.interfaces.model import Fit, State
from hydrocast.results.tables import (
    basin_table,
    folds_table,
    forecast_tables,
    notes_table,
    series_table,
    testing_folds,
)
from hydrocast.results.weather_state import WeatherState
from hydrocast.results.writer import BasinResult


class FoldRun(NamedTuple):
    """A model's fit on one fold of a basin, and what it forecast."""

    setup: FoldSetup
    state: State
    outcomes: list[Outcome]
    references: dict[str, list[Outcome]]
    notes: list[Note]
    tables: dict[str, pd.DataFrame]  # its rows of the files that are not pooled over folds


def run_basin(
    experiment: Experiment,
    regions: Mapping[int, Fit],
    load: Loader,
    checkpoints: Path,
    left_out_of: int | None,
    thresholds: GivenThresholds,
) -> BasinResult:
    """Fit and test a basin in each of its folds.

    Args:
        experiment: What is run.
        regions: A regional model's shared fit for each fold.
        load: Reads the basin's record.
        checkpoints: A folder for work that should outlive a kill.
        left_out_of: In a split by basin, the one fold that tests it.
        thresholds: The flows that its gauge warns of.
    """
    started, raw, runs = time.perf_counter(), load(), {}
    digest = raw.digest()
    flows = checked_flows(thresholds, raw)
    for own_number, setup in prepare(experiment, raw, bool(left_out_of)).items():
        number = left_out_of or own_number
        if setup.basin.is_ungauged and number not in regions:
            raise HydrocastError("No other basin has flows to learn from. Add some.")
        # A fit on other data must never resume from these checkpoints.
        folder = checkpoints / f"{digest[:16]}-{number}"
        own = replace(setup, basin=replace(setup.basin, thresholds=flows))
        runs[number] = _run_fold(experiment, own, regions.get(number, Fit()), folder)
    tables = _tables(experiment, runs)
    tables["basins.csv"][["hash", "seconds"]] = digest, round(time.perf_counter() - started, 3)
    return BasinResult({number: run.state for number, run in runs.items()}, tables)


def _run_fold(experiment: Experiment, setup: FoldSetup, region: Fit, folder: Path) -> FoldRun:
    model, protocol, basin = experiment.model, experiment.protocol, setup.basin
    record, training = setup.fit_arguments(folder)
    fit = model.fit(record, replace(training, shared=region.state))
    forecaster = replace(setup.forecaster, state=fit.state)
    outcomes = complete_periods(
        protocol.outcomes(forecaster, basin), basin, model.needs_training, experiment.split.given
    )
    refuse_missing_weather(protocol, forecaster, basin, outcomes)
    said = (*basin.raw.notes, *region.notes, *fit.notes, *_input_notes(experiment, setup))
    notes = [*map(Note.of, said), *protocol.notes(forecaster, basin)]
    notes += suspect_notes(basin.cleaned)
    source = weather_source(setup)
    notes += weather_notes(setup, source)
    references, state = protocol.references(basin), fit.state
    tested = [outcome for outcome in outcomes if outcome.period == "test"]
    if basin.raw.flow_runs:
        notes += skipped_notes(basin, tested)
        references |= beside_correction(forecaster, basin, tested) if model.needs_training else {}
    tables = {
        **forecast_tables(basin, tested, references),
        **_score_tables(experiment, outcomes, references),
        "notes.csv": notes_table(notes),
        **{f"diagnostics/{folder_name(name)}.csv": rows for name, rows in fit.diagnostics.items()},
    }
    if setup.bias:
        if source == "forecast" and experiment.config.weather_worth and not model.is_regional:
            tables["weather_worth.csv"] = weather_worth(setup, tested, folder)
        saved = WeatherState.of(setup.bias, forecaster, basin.raw, tested[0].issues)
        state = {**state, **saved.arrays()}
    return FoldRun(setup, state, outcomes, references, notes, tables)


def _tables(experiment: Experiment, runs: Mapping[int, FoldRun]) -> dict[str, pd.DataFrame]:
    """The basin's rows of each file. Its record and its row of facts pool the folds."""
    last = runs[max(runs)]
    folds = {number: run.setup.basin.fold for number, run in runs.items()}
    basin = replace(last.setup.basin, fold=Fold.pooled(list(folds.values())))
    outcomes = pooled([outcome for run in runs.values() for outcome in run.outcomes])
    notes = list(dict.fromkeys(note for run in runs.values() for note in run.notes))
    facts = basin_table(basin, last.setup.forecaster.inputs, notes)
    whole = {
        "series.parquet": series_table(basin, outcomes),
        "basins.csv": facts.assign(weather_ahead=weather_source(last.setup)),
    }
    if basin.thresholds:
        whole["thresholds.csv"] = pd.DataFrame(basin.thresholds.items(), columns=["name", "flow"])
    if experiment.split.folds == 1:
        return last.tables | whole
    parts = {"folds.csv": [folds_table(basin.raw, folds)]}
    if experiment.split.has_time_folds:
        references = {
            name: pooled([one for run in runs.values() for one in run.references.get(name, ())])
            for name in last.references
        }
        scores = _score_tables(experiment, outcomes, references)
        parts |= {name: [table] for name, table in scores.items()}
        whole["series.parquet"]["fold"] = testing_folds(basin.raw, folds)
    else:
        whole = {name: table.assign(fold=max(runs)) for name, table in whole.items()}
    for number, run in runs.items():
        for name, table in run.tables.items():
            parts.setdefault(name, []).append(table.assign(fold=number))
    joined = {name: pd.concat(tables).astype({"fold": "Int64"}) for name, tables in parts.items()}
    return joined | whole


def _score_tables(
    experiment: Experiment, outcomes: list[Outcome], references: Mapping[str, list[Outcome]]
) -> dict[str, pd.DataFrame]:
    tables = {"scores.csv": _scores(experiment, outcomes)}
    if references:
        tables["reference_scores.csv"] = pd.concat(
            _scores(experiment, found).assign(reference=name) for name, found in references.items()
        )
    return tables


def _scores(experiment: Experiment, outcomes: list[Outcome]) -> pd.DataFrame:
    samples = ((outcome.period, outcome.lead, outcome.sample) for outcome in outcomes)
    config = experiment.config
    return score(samples, experiment.metrics, config.bands, config.band_by == "issue")


def _input_notes(experiment: Experiment, setup: FoldSetup) -> list[str]:
    record = setup.basin.raw
    unused = [c for c in experiment.protocol.inputs(record) if c not in setup.forecaster.inputs]
    lists = {
        "Not used, for lack of values to train on": unused,
        "Taken as known in advance, and so seen ahead": record.known_ahead,
    }
    notes = [f"{label}: {', '.join(names)}." for label, names in lists.items() if names]
    if record.area_km2 and not record.flow_unit:
        notes.append("The runoff ratio needs the flow's unit. State it in dataset.units.flow.")
    return notes
