"""The report: one self-contained page, made from run folders alone."""

import json
from collections.abc import Sequence
from importlib.metadata import version
from importlib.util import find_spec
from pathlib import Path

import jinja2

from hydrocast.analysis.comparison import Comparison
from hydrocast.analysis.events import parse_dates
from hydrocast.base.errors import HydrocastError, unknown
from hydrocast.base.files import atomic
from hydrocast.report.chapters import chapter
from hydrocast.report.notes import failed_jobs
from hydrocast.results.comparable import comparable_groups
from hydrocast.results.run_folder import Run, SomeRuns, as_runs

PAGE = Path(__file__).with_name("page")
TEMPLATES = jinja2.Environment(loader=jinja2.FileSystemLoader(PAGE), autoescape=True)
MARK = '<meta name="generator" content="hydrocast">'
SCRIPTS = (
    "data",
    "dom",
    "plot",
    "skill",
    "scores",
    "basins",
    "flows",
    "warnings",
    "diagnostics",
    "main",
)


def write_report(
    runs: SomeRuns, path: Path | str, events: Sequence[str] = (), basins: Sequence[str] = ()
) -> None:
    """Write the report of finished runs, as one HTML file that needs no network.

    Args:
        runs: Runs or their folders. Those that cannot be ranked together are compared apart.
        path: The file to write. One that exists is replaced, once the new page is whole.
        events: The floods to show in place of the largest. Each is a day, month or year
            (`1984-02`), or a window (`1984-02-01..1984-02-20`).
        basins: The ids of the basins to report on. By default, all that every run finished.

    Raises:
        HydrocastError: If a basin is unknown, or an event is unreadable or outside the record.
    """
    runs, path = as_runs(runs), Path(path).expanduser()
    if path.is_dir():
        raise HydrocastError(f"{path} is a folder. Name a file, such as report.html.")
    groups = comparisons(runs, [basins] if isinstance(basins, str) else basins)
    dates = parse_dates(events, groups)
    chapters = [chapter(group, dates, share=1 / len(groups)) for group in groups]
    has_map = any(group.places["latitude"].notna().any() for group in groups)
    # Only plotly's JavaScript file is needed, so the package is not imported.
    plotly = Path(str(find_spec("plotly").origin)).with_name("package_data")  # type: ignore[union-attr]

    page = TEMPLATES.get_template("report.html").stream(
        mark=MARK,
        version=version("hydrocast"),
        chapters=chapters,
        failed_jobs=failed_jobs(runs, path),
        # Escaped, so that no name can end the script element.
        data=json.dumps([c.data for c in chapters], separators=(",", ":")).replace("<", r"\u003c"),
        outlines=_text(PAGE / "outlines.json") if has_map else "[]",
        style=_text(PAGE / "style.css"),
        plotly=_text(plotly / "plotly.min.js"),
        script="\n".join(_text(PAGE / f"{name}.js") for name in SCRIPTS),
    )
    with atomic(path) as scratch:
        page.dump(str(scratch), encoding="utf-8")


def comparisons(runs: Sequence[Run], basins: Sequence[str] = ()) -> list[Comparison]:
    """The groups of runs that may be ranked together, on all their common basins or on some."""
    groups = comparable_groups(list(runs))
    chosen = [found for group in groups if (found := Comparison(group, basins)).basins]
    for basin in basins:
        if not any(basin in found.basins for found in chosen):
            raise unknown("basin", basin, {b for g in groups for b in Comparison(g).basins})
    return chosen


def _text(path: Path) -> str:
    return path.read_text(encoding="utf-8")
