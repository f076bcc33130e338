"""The figures that a run, or a list of runs, draws of itself."""

from collections.abc import Sequence
from datetime import date
from typing import TYPE_CHECKING, Literal

from hydrocast.results.run_folder import Run

if TYPE_CHECKING:
    from matplotlib.axes import Axes
    from matplotlib.figure import Figure

Measure = Literal["mae", "mse"]


class Plots:
    """Each method returns a matplotlib figure, and raises `HydrocastError` for what is not there.

    Several runs must share their protocol, periods and flows.
    """

    def _finished(self) -> list[Run]:
        raise NotImplementedError

    def plot_hydrograph(
        self,
        basin: str | None = None,
        *,
        lead: int | None = None,
        start: str | date | None = None,
        end: str | date | None = None,
        rain: bool = True,
        ax: Axes | None = None,
    ) -> Figure:
        """The observed flow and its forecasts by valid time, with any interval of a forecast.

        In a run with folds by time, a dotted line marks where each fold's test starts.

        Args:
            basin: The basin's id. By default, the first.
            lead: In steps. By default, the shortest.
            start: The first day, month or year to show. By default, the start of the test.
            end: The last, which is included. By default, the end of the test.
            rain: Whether to hang the rain from the top, on a second axis.
            ax: The axes to draw in. By default, those of a new figure.
        """
        from hydrocast.notebook.flow_figures import Flows

        return Flows(self._finished(), basin, lead).hydrograph(start, end, rain, ax)

    def plot_floods(
        self,
        basin: str | None = None,
        *,
        lead: int | None = None,
        dates: Sequence[str] = (),
        ax: Axes | Sequence[Axes] | None = None,
    ) -> Figure:
        """A panel for each flood that `analysis.floods` measures.

        Args:
            basin: The basin's id. By default, the first.
            lead: In steps. By default, the shortest.
            dates: Each is a day, month or year (`1984-02`), or a window
                (`1984-02-01..1984-02-20`). By default, the largest floods.
            ax: Axes for as many of the floods as you want. By default, those of a new figure.
        """
        from hydrocast.notebook.flow_figures import Flows

        return Flows(self._finished(), basin, lead).floods(dates, ax)

    def plot_duration_curve(
        self, basin: str | None = None, *, lead: int | None = None, ax: Axes | None = None
    ) -> Figure:
        """How often the observed flow and each forecast exceed a value, on the scored test steps.

        Args:
            basin: The basin's id. By default, the first.
            lead: In steps. By default, the shortest.
            ax: The axes to draw in. By default, those of a new figure.
        """
        from hydrocast.notebook.flow_figures import Flows

        return Flows(self._finished(), basin, lead).duration_curve(ax)

    def plot_skill(
        self,
        *,
        measure: Measure = "mae",
        band: str = "all",
        against: str | None = None,
        ax: Axes | None = None,
    ) -> Figure:
        """The skill at each lead with its 95% interval, as `analysis.skill` gives them.

        Args:
            measure: The error, `mae` or `mse`.
            band: `all`, or a band of flows such as `0-0.1`.
            against: A run's label. By default, the reference forecast.
            ax: The axes to draw in. By default, those of a new figure.
        """
        from hydrocast.notebook.skill_figures import Skills

        return Skills(self._finished(), measure, against).by_lead(band, ax)

    def plot_skill_by_band(
        self,
        *,
        measure: Measure = "mae",
        lead: int | None = None,
        against: str | None = None,
        ax: Axes | None = None,
    ) -> Figure:
        """The skill in each band of flows with its 95% interval, as `analysis.skill` gives them.

        Args:
            measure: The error, `mae` or `mse`.
            lead: In steps. By default, the shortest.
            against: A run's label. By default, the reference forecast.
            ax: The axes to draw in. By default, those of a new figure.
        """
        from hydrocast.notebook.skill_figures import Skills

        return Skills(self._finished(), measure, against).by_band(lead, ax)
