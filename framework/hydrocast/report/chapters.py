"""One comparison's part of the page, kept within its share of the page's size."""

import json
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from hydrocast.analysis import flow_signatures
from hydrocast.analysis.comparison import Comparison
from hydrocast.analysis.events import EventDates
from hydrocast.analysis.hydrograph import BasinHydrograph
from hydrocast.analysis.intervals import correlation, quantiles
from hydrocast.base.settings import flatten
from hydrocast.data.variables import Floats
from hydrocast.report import flows, notes
from hydrocast.report.diagnostics import Diagnostics
from hydrocast.report.flood_warnings import PooledWarnings
from hydrocast.report.packing import BYTES_PER_FLOAT, Data, pack, size
from hydrocast.report.scores import Scores
from hydrocast.report.standings import Standings
from hydrocast.report.verdict import Verdict
from hydrocast.report.wording import counted, lead_names, listed, tested, unit_once
from hydrocast.report.worth import weather_worth
from hydrocast.results.units import UNSTATED

# In bytes. With the plotting library, a page stays under 20 MB.
DATA_ROOM = 14.2e6
FOR_FLOWS = 0.97  # of what the scores leave; the rest is for the signatures
BASINS_ROOM = 2.5e6
DIAGNOSTICS_ROOM = (1e6, 3e6)  # the least, and the most if the hydrographs leave room
WHOLE_RECORDS_ROOM = 4e6  # past this, the periods before the test are thinned
PLACE_COLUMNS = [
    *("basin", "name", "latitude", "longitude", "area_km2", "test_start", "test_end"),
    *("missing_flow", "missing_weather", "filled"),
]
BYTES_PER_PLACE = 250


@dataclass(frozen=True)
class Chapter:
    text: Data  # for the template
    data: Data  # for the scripts


def chapter(comparison: Comparison, dates: Sequence[EventDates], share: float) -> Chapter:
    standings = Standings(comparison)
    scores = Scores(standings)
    per_basin = BYTES_PER_FLOAT * scores.by_basin[..., 0].size + BYTES_PER_PLACE
    mapped = standings.sample_of_basins(comparison.basins, share * BASINS_ROOM / per_basin)
    by_basin = scores.by_basin.take(np.searchsorted(comparison.basins, mapped), axis=-1)
    places = comparison.places.loc[mapped].reset_index()[PLACE_COLUMNS]
    data = {
        **standings.data(),
        **scores.data(),
        "places": json.loads(places.to_json(orient="records")),
        "byBasin": pack(by_basin),
        "upperBound": comparison.first.saw_weather_ahead,
        "isFreeRun": comparison.is_free_run,
        "basinCount": len(comparison.basins),
        "bandBy": comparison.first.config["band_by"],
    }

    warnings = PooledWarnings(standings, mapped)
    data["warnings"] = warnings.data()

    room = FOR_FLOWS * (share * DATA_ROOM - size(data))
    first = BasinHydrograph(comparison, mapped[0], standings.ranked, standings.leads)
    least, wanted = flows.bytes_needed(first)
    limits = np.multiply(DIAGNOSTICS_ROOM, share)
    drawn = standings.sample_of_basins(mapped, (room - limits[0]) / least)
    diagnostics = Diagnostics(standings, drawn, np.clip(room - wanted * len(drawn), *limits))
    room -= size(diagnostics.tables)
    drawing = flows.Drawing(
        drawn, dates, diagnostics.marked, room / len(drawn), share * WHOLE_RECORDS_ROOM / len(drawn)
    )
    data |= _flows(standings, mapped, by_basin, drawing) | {"diagnostics": diagnostics.tables}
    left_out = _left_out(standings, len(mapped), len(drawn), diagnostics.is_whole)
    return Chapter(_text(standings) | {"left_out": left_out, "floods": warnings.sentence()}, data)


def _flows(standings: Standings, basins: list[str], scores: Floats, drawing: flows.Drawing) -> Data:
    """The parts that are made from the flows, with one basin in memory at a time."""
    comparison = standings.comparison
    signatures, details = [], []
    shares: dict[int, list[dict[float, Floats]]] = {}
    for basin in basins:
        graph = BasinHydrograph(comparison, basin, standings.ranked, standings.leads)
        signatures.append(flow_signatures.of_hydrograph(graph))
        for forecast in graph.quantiles:
            shares.setdefault(forecast, []).append(flows.reliability(graph, forecast))
        if basin in drawing.basins:
            facts = {"signatures": pack(signatures[-1]), "flowUnit": graph.flow_unit or UNSTATED}
            details.append(facts | drawing.data(graph))
    by_basin = np.stack(signatures, axis=-1)
    amplitude = by_basin[0, 0, 0]
    return {
        "details": details,
        "exceedance": flows.EXCEEDANCE,
        "signatureUnits": flow_signatures.UNITS,
        "signatures": pack(quantiles(by_basin, [0.5])[0]),
        "amplitude": pack(amplitude),
        "correlation": pack(np.stack(correlation(amplitude, scores), axis=-1)),
        "reliability": [_mean_reliability(i, found) for i, found in shares.items()],
    }


def _mean_reliability(forecast: int, basins: list[dict[float, Floats]]) -> Data:
    shares = np.mean([list(by_level.values()) for by_level in basins], axis=0)
    return {"forecast": forecast, "levels": list(basins[0]), "shares": pack(shares.T)}


def _text(standings: Standings) -> Data:
    comparison = standings.comparison
    places, leads = comparison.places, lead_names(comparison)
    where = places["name"].iloc[0] or places.index[0]
    span = leads[0] if len(leads) == 1 else unit_once(f"{leads[0]} to {leads[-1]}")
    upper_bound = comparison.first.saw_weather_ahead
    task = f"forecasts {span} ahead, {_weather(comparison)}"
    uncompared = notes.uncompared(comparison)
    return {
        "where": where if len(places) == 1 else counted(len(places), "basin"),
        "task": "a free run from the observed weather" if comparison.is_free_run else task,
        "tested": tested(comparison),
        "verdict": Verdict(standings),
        "weather_worth": weather_worth(comparison),
        "reference": comparison.ranked[0].name,
        "upper_bound": upper_bound,
        "corrected": next((f.run for f in comparison.ranked if f.column == "alone"), ""),
        "is_imported": comparison.imports_forecasts,
        "has_mean": any(forecast.column == "mean" for forecast in comparison.ranked),
        "over_basins": standings.errors.over_basins,
        "warnings": notes.notes(comparison, "warning", notes.MOST_WARNINGS),
        "notes": notes.notes(comparison, "info"),
        "failures": notes.failures(comparison),
        "uncompared": uncompared and f"{counted(len(uncompared), 'basin')} ({listed(uncompared)})",
        "gaps": notes.gaps(comparison),
        "settings": {name: _settings(comparison.runs[name].config) for name in standings.runs},
    }


def _weather(comparison: Comparison) -> str:
    if comparison.first.saw_weather_ahead:
        return "given the weather that came"
    if comparison.imports_forecasts:
        return "with imported forecasts"
    has_forecasts = ["forecast" in run.weather_sources for run in comparison.runs.values()]
    if not any(has_forecasts):
        return "from the past alone"
    return f"{'with' if all(has_forecasts) else 'with and without'} weather forecasts"


def _settings(config: Data) -> str:
    """The settings of the model and its loss. Paths are left out, as a page gets passed on."""
    given = {key: config[key] for key in ("model", "loss", "seed") if config[key] is not None}
    plain = {key: v for key, v in flatten(given).items() if not {"/", "\\"} & set(str(v))}
    return ", ".join(f"{key.removesuffix('.name')}={value}" for key, value in plain.items())


def _left_out(standings: Standings, mapped: int, drawn: int, diagnostics_whole: bool) -> list[str]:
    comparison, lines = standings.comparison, []
    models, leads, basins = len(comparison.ranked) - 1, comparison.leads, len(comparison.basins)
    if (shown := len(standings.shown) - 1) < models:
        lines.append(f"The figures show the best {shown:,} of the {models:,} models.")
    if len(standings.leads) < len(leads):
        chosen = f"{len(standings.leads):,} of the {len(leads):,}"
        lines.append(f"{chosen} leads can be chosen. The verdict rests on all.")
    if mapped < basins:
        covered = f"{mapped:,} of the {basins:,}"
        lines.append(
            f"The map, basin table, signatures, warnings and reliability cover {covered} basins."
        )
    if drawn < basins:
        lines.append(f"Hydrographs are drawn for {drawn:,} of the {basins:,} basins.")
        lines.append("Those basins are spread evenly from the best model's worst to its best.")
    if not diagnostics_whole:
        lines.append("Some diagnostics are drawn for the first basins only.")
    return lines
