"""What the figures share: their axes, each forecast's look, and their titles."""

from typing import Any

import matplotlib.pyplot as plt
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from hydrocast.analysis.comparison import Comparison, RankedForecast
from hydrocast.base.errors import unknown
from hydrocast.report.wording import lead_names

# The report's colours, which were made for colour-blind readers.
COLOURS = "#0072b2 #d55e00 #009e73 #cc79a7 #e69f00 #56b4e9 #882255 #332288 #999933 #117733".split()  # noqa: SIM905
GREY = "#8a949e"


class NotebookFigure(Figure):
    """Jupyter shows a cell's result and then its open figures, which would be this one twice."""

    def _repr_mimebundle_(self, **_: Any) -> None:
        if "inline" in plt.get_backend():
            plt.close(self)


def new_figure(width: float, height: float) -> Figure:
    """An empty figure of a size in inches."""
    return plt.figure(figsize=(width, height), layout="constrained", FigureClass=NotebookFigure)


def figure_of(ax: Axes) -> Figure:
    figure = ax.get_figure(root=True)
    assert figure is not None
    return figure


def add_legend(ax: Axes, is_own_figure: bool, columns: int) -> None:
    """Below the axes, where it hides nothing. In the user's figure, that room may be taken."""
    if not is_own_figure:
        ax.legend(fontsize="small")
        return
    clearance = 2.5 + 1.7 * bool(ax.get_xlabel())  # in font sizes, for the ticks and the label
    clearance += 1.3 * any("\n" in label.get_text() for label in ax.get_xticklabels())
    place: dict[str, Any] = {"loc": "upper center", "bbox_to_anchor": (0.5, 0)}
    ax.legend(**place, borderaxespad=clearance, ncols=columns, fontsize="small", frameon=False)


def look(comparison: Comparison, forecast: RankedForecast) -> dict[str, Any]:
    """A run keeps one colour in every figure. The reference is grey, and a mean is dashed."""
    reference, *models = comparison.ranked
    if forecast == reference:
        return {"label": forecast.name, "color": GREY}
    place = list(dict.fromkeys(model.run for model in models)).index(forecast.run)
    line = {"mean": "--", "imported": "-.", "alone": ":"}.get(forecast.column, "-")
    return {"label": forecast.name, "color": COLOURS[place % len(COLOURS)], "linestyle": line}


def chosen_lead(comparison: Comparison, lead: int | None) -> tuple[int, str]:
    """The lead, by default the shortest, and words for it."""
    if lead is not None and lead not in comparison.leads:
        raise unknown("lead", str(lead), map(str, comparison.leads))
    place = 0 if lead is None else comparison.leads.index(lead)
    name = lead_names(comparison)[place]
    return comparison.leads[place], name if comparison.is_free_run else f"{name} ahead"


def title(comparison: Comparison, *parts: str) -> str:
    is_upper_bound = comparison.first.saw_weather_ahead and not comparison.is_free_run
    return literal(", ".join(parts)) + "\nupper bound: observed weather ahead" * is_upper_bound


def place_name(comparison: Comparison, basin: str) -> str:
    return str(comparison.places["name"][basin] or basin)


def literal(text: str) -> str:
    """A user's text, of which matplotlib would take all between two `$` for a formula."""
    return text.replace("$", r"\$")
