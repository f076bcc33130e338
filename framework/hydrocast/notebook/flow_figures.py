"""Figures of one basin's flows: the hydrograph, the floods and the duration curve."""

from collections.abc import Sequence
from datetime import date
from typing import Any

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.dates import AutoDateLocator, ConciseDateFormatter, date2num
from matplotlib.figure import Figure

from hydrocast.analysis.events import find_events, parse_dates
from hydrocast.analysis.hydrograph import BasinHydrograph
from hydrocast.analysis.intervals import quantiles
from hydrocast.base.errors import HydrocastError, unknown
from hydrocast.base.times import date_span, format_step
from hydrocast.notebook import canvas
from hydrocast.notebook.all_basins import AllBasins
from hydrocast.results.run_folder import Run
from hydrocast.results.units import UNSTATED

EXCEEDANCE = np.linspace(0, 100, 1001)
OBSERVED: dict[str, Any] = {"label": "observed", "color": "black"}
RAIN_SHARE = 0.25  # of the height, for the heaviest rain


class Flows:
    """One basin at one lead."""

    def __init__(self, runs: list[Run], basin: str | None, lead: int | None) -> None:
        comparison = AllBasins(runs)
        basin = comparison.basins[0] if basin is None else str(basin)
        if basin not in comparison.basins:
            raise unknown("basin", basin, comparison.basins)
        lead, ahead = canvas.chosen_lead(comparison, lead)
        self.comparison, self.is_gauged = comparison, basin not in comparison.ungauged
        self.graph = BasinHydrograph(comparison, basin, comparison.ranked, [lead])
        self.title = canvas.title(comparison, canvas.place_name(comparison, basin), ahead)
        self.flow_label = f"Flow ({self.graph.flow_unit or UNSTATED})"

    def hydrograph(
        self, start: str | date | None, end: str | date | None, rain: bool, ax: Axes | None
    ) -> Figure:
        window = self._window(start, end)
        is_own_figure, ax = ax is None, ax or canvas.new_figure(9, 4.2).add_subplot()
        self._draw(ax, window, with_reference=False)
        ax.set(title=self.title, ylabel=self.flow_label)
        self._mark_folds(ax, window)
        if rain and np.nansum(self.graph.rain[window]) > 0:
            self._hang_rain(ax, window)
        canvas.add_legend(ax, is_own_figure, columns=3)
        return canvas.figure_of(ax)

    def floods(self, dates: Sequence[str], ax: Axes | Sequence[Axes] | None) -> Figure:
        events = find_events(self.graph, parse_dates(dates, [self.comparison]))
        if not events:
            remedy = "Give dates at which it has observed flow."
            raise HydrocastError(f"Basin {self.graph.basin} has no flood to show. {remedy}")
        if ax is None:
            columns = len(events) if len(events) <= 3 else 2 if len(events) == 4 else 3
            rows = -(-len(events) // columns)
            figure = canvas.new_figure(max(6, min(4.5 * columns, 10)), 0.8 + 2.8 * rows)
            figure.suptitle(self.title)
            axes = [figure.add_subplot(rows, columns, i + 1) for i in range(len(events))]
        else:
            axes = list(np.ravel(np.array(ax, dtype=object)))
        for panel, event in zip(axes, events, strict=False):
            self._draw(panel, event.window, with_reference=True)
            peak = pd.Timestamp(self.graph.times[event.peak])
            panel.set(title=f"{peak:%Y-%m-%d} ({event.period})", ylabel=self.flow_label)
        if ax is None:
            lines = axes[0].get_legend_handles_labels()
            figure.legend(
                *lines, loc="outside lower center", ncols=3, fontsize="small", frameon=False
            )
        else:
            axes[0].legend(fontsize="small")
        return canvas.figure_of(axes[0])

    def duration_curve(self, ax: Axes | None) -> Figure:
        graph, levels = self.graph, list(1 - EXCEEDANCE / 100)
        lines = (
            graph.test_lines() if self.is_gauged else graph.forecasts[..., graph.periods["test"]]
        )
        curves = quantiles(lines[:, 0], levels).T
        ax = ax or canvas.new_figure(6, 4).add_subplot()
        if self.is_gauged:
            ax.plot(EXCEEDANCE, curves[0], linewidth=2, **OBSERVED)
        for forecast, flows in zip(self.comparison.ranked, curves[self.is_gauged :], strict=True):
            if np.isfinite(flows).any():
                ax.plot(EXCEEDANCE, flows, linewidth=1.2, **canvas.look(self.comparison, forecast))
        if (curves > 0).any():
            ax.set_yscale("log", nonpositive="mask")
            ax.yaxis.set_major_formatter("{x:g}")
        ax.set(title=self.title, xlabel="Time exceeded (%)", ylabel=self.flow_label, xlim=(-1, 101))
        ax.legend(fontsize="small")
        return canvas.figure_of(ax)

    def _window(self, start: str | date | None, end: str | date | None) -> slice:
        times, test = self.graph.times, self.graph.periods["test"]
        first, stop = test.start, test.stop
        if end is not None:
            stop = int(np.searchsorted(times, _span(end)[1].to_datetime64(), side="right"))
            first = first if first < stop else 0
        if start is not None:
            first = int(np.searchsorted(times, _span(start)[0].to_datetime64()))
            stop = stop if end is not None or first < stop else len(times)
        if stop - first < 2:
            ends = " to ".join(np.datetime_as_string(times[[0, -1]], "D"))
            raise HydrocastError(f"There is nothing to draw. Give a start and end within {ends}.")
        return slice(first, stop)

    def _draw(self, ax: Axes, window: slice, with_reference: bool) -> None:
        graph, times = self.graph, self.graph.times[window]
        if self.is_gauged:
            ax.plot(times, graph.observed[window], linewidth=1.4, **OBSERVED)
        for i, forecast in enumerate(self.comparison.ranked):
            is_shown = with_reference or i > 0 or len(self.comparison.ranked) == 1
            if forecast.column == "mean" or not is_shown:
                continue
            look = canvas.look(self.comparison, forecast)
            ax.plot(times, graph.forecasts[i, 0, window], linewidth=1, **look)
            if len(levels := graph.quantiles.get(i, {})) > 1:
                low, high = min(levels), max(levels)
                edges = levels[low][0, window], levels[high][0, window]
                label = f"{forecast.run}, {100 * (high - low):g}% interval"
                ax.fill_between(times, *edges, color=look["color"], alpha=0.2, lw=0, label=label)
        ax.margins(x=0)
        ax.xaxis.set_major_locator(locator := AutoDateLocator(minticks=3, maxticks=8))
        ax.xaxis.set_major_formatter(ConciseDateFormatter(locator))

    def _mark_folds(self, ax: Axes, window: slice) -> None:
        folds, times = self.comparison.first.folds, self.graph.times[window]
        starts = folds.loc[folds["basin"] == self.graph.basin, "test_start"]
        for start in map(np.datetime64, starts if len(starts) > 1 else ()):
            if times[0] < start < times[-1]:
                ax.axvline(date2num(start), color=canvas.GREY, linestyle=":", linewidth=1, zorder=0)

    def _hang_rain(self, ax: Axes, window: slice) -> None:
        times, rain = self.graph.times[window], self.graph.rain[window]
        low, high = ax.get_ylim()
        ax.set_ylim(low, low + (high - low) / (1 - RAIN_SHARE))
        top = ax.twinx()
        top.fill_between(times, rain, step="mid", color=canvas.GREY, linewidth=0.3)
        heaviest = np.nanmax(rain)
        top.set(ylim=(heaviest / RAIN_SHARE, 0), xlim=ax.get_xlim())
        top.set_yticks([0, float(f"{heaviest:.1g}")])
        step = format_step(pd.Timedelta(self.graph.step)).removeprefix("1 ")
        top.set_ylabel(f"Rain (mm/{step})", loc="top")
        top.grid(False)


def _span(when: str | date) -> tuple[pd.Timestamp, pd.Timestamp]:
    try:
        return date_span([str(when)] * 2)
    except ValueError:
        raise HydrocastError(f"Cannot read the date '{when}'. Write it as 1984-02-08.") from None
