"""Figures of skill with its interval, by lead and by band of flows."""

from itertools import pairwise

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator
from matplotlib.transforms import offset_copy

from hydrocast.analysis.comparison import Comparison
from hydrocast.analysis.paired import MEASURES, Errors
from hydrocast.base.errors import HydrocastError, unknown
from hydrocast.data.variables import Floats
from hydrocast.notebook import canvas
from hydrocast.report.wording import band_name, counted, lead_names
from hydrocast.results.run_folder import Run

MOST_TICKS = 8


class Skills:
    """Every forecast's skill in one measure, against one of them."""

    def __init__(self, runs: list[Run], measure: str, against: str | None) -> None:
        comparison = Comparison(runs)
        if not comparison.basins:
            raise HydrocastError("No basin has an observed flow to measure skill by.")
        if measure not in MEASURES:
            raise unknown("measure", measure, MEASURES)
        if len(comparison.ranked) == 1:
            name = comparison.ranked[0].name
            raise HydrocastError(f"Only {name} was run, which is the reference. Add a model.")
        errors, edges = Errors(comparison), comparison.first.config["bands"]
        table = errors.table(against)
        self.comparison, self.measure = comparison, measure
        self.table = table[table["measure"] == measure]
        names = ["all flows", *(band_name(low, high) for low, high in pairwise(edges))]
        self.band_names = dict(zip(errors.bands, names, strict=True))

    def by_lead(self, band: str, ax: Axes | None) -> Figure:
        if band not in self.band_names:
            raise unknown("band", band, self.band_names)
        is_own_figure, ax = ax is None, ax or canvas.new_figure(6, 4.4).add_subplot()
        leads, names = self.comparison.leads, lead_names(self.comparison)
        rows = self.table[self.table["band"] == band]
        self._draw(ax, rows, np.array(leads, float), self.band_names[band], is_joined=True)
        ticks = leads
        if len(leads) > MOST_TICKS:
            round_ones = MaxNLocator(MOST_TICKS - 2, integer=True).tick_values(leads[0], leads[-1])
            ticks = [lead for lead in leads if lead in round_ones] or [leads[0], leads[-1]]
        ax.set_xticks(ticks, [names[leads.index(lead)] for lead in ticks])
        ax.set_xlabel("" if self.comparison.is_free_run else "Lead")
        canvas.add_legend(ax, is_own_figure, columns=2)
        return canvas.figure_of(ax)

    def by_band(self, lead: int | None, ax: Axes | None) -> Figure:
        lead, ahead = canvas.chosen_lead(self.comparison, lead)
        is_own_figure, ax = ax is None, ax or canvas.new_figure(6, 4.4).add_subplot()
        places = np.arange(len(self.band_names), dtype=float)
        self._draw(ax, self.table[self.table["lead"] == lead], places, ahead, is_joined=False)
        ax.set_xticks(places, [name.replace(" ", "\n") for name in self.band_names.values()])
        by_issue = self.comparison.first.config["band_by"] == "issue"
        ax.set_xlabel("Flow at the issue time" if by_issue else "Observed flow")
        canvas.add_legend(ax, is_own_figure, columns=2)
        return canvas.figure_of(ax)

    def _draw(self, ax: Axes, rows: pd.DataFrame, x: Floats, subject: str, is_joined: bool) -> None:
        comparison = self.comparison
        shown = [f for f in comparison.ranked if (rows["model"] == f.name).any()]
        # Side by side, so that no interval hides another. Only the drawing moves, not the data.
        shifts = (np.arange(len(shown)) - (len(shown) - 1) / 2) * min(6, 48 / len(shown))
        for forecast, shift in zip(shown, shifts, strict=True):
            own, look = rows[rows["model"] == forecast.name], canvas.look(comparison, forecast)
            look |= {"markerfacecolor": "white"} if forecast.column == "mean" else {}
            look |= {} if is_joined else {"linestyle": ""}
            moved = offset_copy(ax.transData, canvas.figure_of(ax), x=shift, units="points")
            ax.vlines(x, own["low"], own["high"], color=look["color"], lw=1, transform=moved)
            ax.plot(x, own["skill"].to_numpy(), marker="o", markersize=5, transform=moved, **look)
        values = rows[["skill", "low", "high"]].to_numpy()
        lowest, highest = np.nanmin(values, initial=0), np.nanmax(values, initial=0)
        ax.update_datalim([(x[0], lowest), (x[-1], highest)])
        ax.autoscale(axis="y")
        ax.axhline(0, color=canvas.GREY, linewidth=0.8, zorder=0)
        if rows["skill"].min() < -5:  # or one poor model would flatten the others
            ax.set_yscale("symlog", linthresh=1, linscale=2)
            below = -np.outer(10 ** np.arange(np.log10(-lowest)), [1, 3]).ravel()
            ax.set_yticks([*below[::-1], -0.5, 0, 0.5, 1])
            ax.yaxis.set_major_formatter(lambda value, _: f"{value:g}".replace("-", "−"))
            ax.set_ylim(1.3 * lowest, 1)
        basins = comparison.basins
        where = f"Median of {counted(len(basins), 'basin')}"
        where = canvas.place_name(comparison, basins[0]) if len(basins) == 1 else where
        ax.set_title(canvas.title(comparison, where, subject))
        ax.set_ylabel(f"{self.measure.upper()} skill against {rows['against'].iloc[0]}")
        ax.set_xlim(x[0] - 0.5, x[-1] + 0.5)
