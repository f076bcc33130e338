"""The short table that ends a run: each model against the reference forecast."""

from collections.abc import Iterator

import pandas as pd

from hydrocast.analysis.comparison import Comparison
from hydrocast.evaluation.scoring import band_names
from hydrocast.report.notes import gather, notes_of
from hydrocast.report.standings import Standings
from hydrocast.report.verdict import Verdict
from hydrocast.report.wording import lead_names, listed, tested
from hydrocast.report.worth import weather_worth
from hydrocast.results.comparable import comparable_groups, ungauged
from hydrocast.results.run_folder import Run, median_scores

HEADINGS = {
    "nse": "NSE",
    "kge": "KGE",
    "mae": "MAE",
    "mse_skill": "MSE skill",
    "mae_skill": "MAE skill",
    "seeds": "± seeds",
    "low": "at low flow",
    "pbias": "volume %",
}
OF_THE_MEAN = {"mean_mse_skill": "mse_skill", "mean_pbias": "pbias"}
MOST_NOTES = 12


def summary(runs: list[Run]) -> str:
    return "\n\n".join([*_notes(runs), *map(_table, comparable_groups(runs))])


def _notes(runs: list[Run]) -> list[str]:
    """The notes of readers and models, once each, with their basins unless they hold for all."""
    everywhere = len({basin for run in runs for basin in run.basins["basin"]})
    lines = []
    for note, _, basins in gather((run.label, *row) for run in runs for row in notes_of(run)):
        place = basins[0] if len(basins) == 1 else f"{len(basins)} basins"
        lines.append(str(note) if len(basins) == everywhere else f"{place}: {note}")
    if everywhere > 1 and len(lines) > MOST_NOTES:
        lines[MOST_NOTES:] = [f"... and {len(lines) - MOST_NOTES} more notes in basins.csv"]
    return ["\n".join(lines)] if lines else []


def _table(runs: list[Run]) -> str:
    comparison = Comparison(runs)
    first, basins = comparison.first, comparison.basins
    edges = first.config["bands"]
    bands = ["all", *band_names(edges[:2])] if edges[:1] == [0] else ["all"]
    shown = f"period == 'test' and band in {bands}"
    references = [*comparison.correcting, first][0].scores_where(shown, of_references=True)
    scores = {str(name): [rows] for name, rows in references.groupby("reference")}
    has_mean = False
    for label, seeds in comparison.seeds.items():
        tables = [run.scores_where(shown) for run in seeds]
        if tables[0]["metric"].isin(OF_THE_MEAN).any():
            has_mean = True
            means = [rows[rows["metric"].isin(OF_THE_MEAN)] for rows in tables]
            scores[f"{label} (median)"] = [t[~t["metric"].isin(OF_THE_MEAN)] for t in tables]
            scores[f"{label} (mean)"] = [rows.replace({"metric": OF_THE_MEAN}) for rows in means]
        else:
            scores[label] = tables
    medians = {
        name: _over_seeds([_medians(rows[rows["basin"].isin(basins)], bands) for rows in seeds])
        for name, seeds in scores.items()
    }
    table = pd.concat(medians, names=["model"]).swaplevel()
    table = table.sort_index(level=0, sort_remaining=False)
    leads = table.index.unique("lead")
    if len(leads) > 4:
        table = table.loc[leads[[0, len(leads) // 2, -1]]]
    if list(leads) == [0]:
        table = table.droplevel("lead")
    if comparison.imports_forecasts:  # whose leads may be far longer than the gauge's step
        table = table.rename(
            dict(zip(comparison.leads, lead_names(comparison), strict=True)), level=0
        )
    table = table.dropna(axis=1, how="all")
    headings = HEADINGS | ({"mae": f"MAE {comparison.flow_unit}"} if comparison.flow_unit else {})
    text = table.rename(columns=headings).to_string(
        formatters={HEADINGS["pbias"]: "{:+z.1f}".format}, float_format="{:z.3f}".format, na_rep="-"
    )
    lines = [_title(comparison), text, *_footer(first, list(table.columns), has_mean)]
    lines += weather_worth(comparison)
    if simulated := sorted(ungauged(first)):
        lines.append(
            f"Simulated with no flow to judge by, in forecasts.parquet: {listed(simulated)}."
        )
    if comparison.imports_forecasts:
        lines += [
            Verdict(Standings(comparison)).headline,
            "An imported forecast cannot be audited.",
        ]
    elif comparison.is_too_short:
        lines.append("No verdict: these are too few to judge a model by. See split.test.")
    return "\n".join(lines)


def _medians(scores: pd.DataFrame, bands: list[str]) -> pd.DataFrame:
    """By lead and metric. `bands` is `all`, and then the lowest band if there is one."""
    medians = median_scores(scores)
    if "mae_skill" in medians and len(bands) > 1:
        medians["low"] = median_scores(scores, band=bands[1])["mae_skill"]
    usual = [name for name in HEADINGS if name in medians]
    return (medians[usual] if len(usual) > 3 else medians).rename_axis(columns=None)


def _over_seeds(medians: list[pd.DataFrame]) -> pd.DataFrame:
    """The mean of the seeds' tables, with half the range of their MAE skill."""
    if len(medians) == 1:
        return medians[0]
    by_lead = pd.concat(medians).groupby("lead")
    if "mae_skill" not in medians[0]:
        return by_lead.mean()
    return by_lead.mean().assign(
        seeds=(by_lead["mae_skill"].max() - by_lead["mae_skill"].min()) / 2
    )


def _title(comparison: Comparison) -> str:
    basins, span = comparison.basins, tested(comparison)
    where = basins[0] if len(basins) == 1 else f"Medians over {len(basins)} basins"
    if comparison.places[["test_start", "test_end"]].nunique().max() > 1:
        return f"{where}, each tested on its own period within {span}"
    return f"{where}, tested from {span}"


def _footer(run: Run, columns: list[str], has_mean: bool) -> Iterator[str]:
    has_skill = any(metric.endswith("_skill") for metric in columns)
    if has_skill:
        yield f"Skill is 1 - error / error of {run.manifest['reference']}: above 0 beats it."
    if "low" in columns:
        yield "At low flow is the MAE skill in the lowest band; -9 is ten times the error."
    if "seeds" in columns:
        yield "A model's seeds are averaged; ± is half the range of their MAE skill."
    if has_mean:
        yield "The median is as often too high as too low; use the mean for volumes."
    if has_skill and run.saw_weather_ahead:
        yield "The models saw the observed weather ahead, so their skill is an upper bound."
