"""The unit of work: one experiment on one basin, from its raw record to its tables."""

import time
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

import pandas as pd

from hydrocast.base.files import folder_name
from hydrocast.base.notes import Note
from hydrocast.data.suspects import suspect_notes
from hydrocast.engine.experiment import Experiment
from hydrocast.engine.fold_setup import FoldSetup, prepare
from hydrocast.engine.weather_notes import weather_notes, weather_source
from hydrocast.engine.weather_worth import weather_worth
from hydrocast.evaluation.missing_weather import refuse_missing_weather
from hydrocast.evaluation.outcomes import Outcome, complete_periods
from hydrocast.evaluation.scoring import score
from hydrocast.interfaces.dataset import Loader
from hydrocast.interfaces.model import Fit
from hydrocast.results.tables import basin_table, forecast_tables, notes_table, series_table
from hydrocast.results.weather_state import WeatherState
from hydrocast.results.writer import FoldResult


def run_basin(
    experiment: Experiment, regions: Sequence[Fit], load: Loader, checkpoints: Path
) -> list[FoldResult]:
    """`regions` holds a regional model's shared fit for each fold."""
    started, results = time.perf_counter(), []
    raw = load()
    digest = raw.digest()
    for number, setup in enumerate(prepare(experiment, raw)):
        # A fit on other data must never resume from these checkpoints.
        folder = checkpoints / f"{digest[:16]}-{number}"
        result = _run_fold(experiment, setup, regions[number] if regions else Fit(), folder)
        seconds = round(time.perf_counter() - started, 3)
        result.tables["basins.csv"][["hash", "seconds"]] = digest, seconds
        results.append(result)
    return results


def _run_fold(experiment: Experiment, setup: FoldSetup, region: Fit, folder: Path) -> FoldResult:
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
    tables = {
        **forecast_tables(basin.raw, outcomes),
        "series.parquet": series_table(basin, outcomes),
        "scores.csv": _scores(experiment, outcomes),
        "basins.csv": basin_table(basin, forecaster.inputs, notes).assign(weather_ahead=source),
        "notes.csv": notes_table(notes),
        **{f"diagnostics/{folder_name(name)}.csv": rows for name, rows in fit.diagnostics.items()},
    }
    if references := protocol.references(basin):
        tables["reference_scores.csv"] = pd.concat(
            _scores(experiment, found).assign(reference=name) for name, found in references.items()
        )
    if not setup.bias:
        return FoldResult(fit.state, tables)
    tested = [outcome for outcome in outcomes if outcome.period == "test"]
    if source == "forecast" and experiment.config.weather_worth and not model.is_regional:
        tables["weather_worth.csv"] = weather_worth(setup, tested, folder)
    saved = WeatherState.of(setup.bias, forecaster, basin.raw, tested[0].issues)
    return FoldResult({**fit.state, **saved.arrays()}, tables)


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
