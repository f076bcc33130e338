"""What runs show of themselves in a notebook: the report's verdict, and their main scores."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

import jinja2
import pandas as pd

from hydrocast.analysis.comparison import Comparison
from hydrocast.report import notes
from hydrocast.report.packing import spread
from hydrocast.report.scores import Scores
from hydrocast.report.standings import Standings
from hydrocast.report.verdict import Verdict
from hydrocast.report.wording import counted, lead_names, listed, tested
from hydrocast.results.comparable import common_basins, comparable_groups, ungauged
from hydrocast.results.run_folder import Run

TEMPLATES = jinja2.Environment(
    loader=jinja2.FileSystemLoader(Path(__file__).parent), autoescape=True, trim_blocks=True
)
MAIN_METRICS = ["nse", "kge", "mae", "mae_skill", "mse_skill", "pbias"]
MOST_LEADS = 3
MOST_NOTES = 20


def overview(runs: Sequence[Run]) -> str:
    """HTML without scripts or colours of its own, so that it suits any notebook and theme."""
    finished = [run for run in runs if run.has_results]
    groups = comparable_groups([run for run in finished if common_basins([run])])
    return TEMPLATES.get_template("overview.html").render(
        groups=[_group(Comparison(group)) for group in groups],
        unscored=[run for run in finished if not common_basins([run])],
        unfinished=[run for run in runs if not run.has_results],
    )


def _group(comparison: Comparison) -> dict[str, Any]:
    standings, basins = Standings(comparison), comparison.basins
    where = comparison.places["name"].iloc[0] or basins[0]
    return {
        "runs": comparison.runs,
        "where": where if len(basins) == 1 else f"Medians over {counted(len(basins), 'basin')}",
        "tested": tested(comparison),
        "ungauged": listed(sorted(ungauged(comparison.first))),
        "upper_bound": comparison.first.saw_weather_ahead,
        "verdict": Verdict(standings).headline,
        "table": _scores(standings).to_html(float_format="{:z.3f}".format, na_rep="–", border=0),
        "warnings": notes.notes(comparison, "warning", notes.MOST_WARNINGS),
        "notes": notes.notes(comparison, "info", MOST_NOTES),
        "failures": notes.failures(comparison),
    }


def _scores(standings: Standings) -> pd.DataFrame:
    """The report's medians on all test flows, by lead and model."""
    scores, comparison = Scores(standings), standings.comparison
    names = dict(zip(comparison.leads, lead_names(comparison), strict=True))
    by_lead = {
        names[lead]: pd.DataFrame(
            scores.summary[:, 0, standings.leads.index(lead), 0, :, 0],
            scores.rows,
            list(scores.metrics),
        )
        for lead in spread(standings.leads, MOST_LEADS)
    }
    table = pd.concat(by_lead).dropna(axis=1, how="all")
    main = [name for name in MAIN_METRICS if name in table]
    units = {name: facts["unit"] for name, facts in scores.metrics.items() if facts["unit"]}
    headings = {name: f"{name} ({unit})" for name, unit in units.items()}
    return (table[main] if len(main) > 3 else table).rename(columns=headings)
