"""The hourly LSTM of Perazzolo et al. (2025), trained on its own forecasts or as they did."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import partial
from typing import TYPE_CHECKING, Literal

from pydantic import NonNegativeInt, PositiveFloat, PositiveInt

from hydrocast import Fit, Floats, Record, State, Task, Training
from hydrocast_plugins.models.lstm import Lstm

if TYPE_CHECKING:
    from hydrocast_plugins.toolkit.neural.pipeline import Pipeline

STUDY_WEIGHT = "weights.lstm.weight_ih_l0"


@dataclass(frozen=True, kw_only=True)
class RollingLstm(Lstm):
    """The hourly LSTM of Perazzolo et al. 2025: 8 layers of 100 units, fed its own forecasts."""

    layers: PositiveInt = 8
    units: PositiveInt = 100
    dense: NonNegativeInt = 0
    window: PositiveInt = 24
    horizon: PositiveInt = 24
    epochs: PositiveInt = 40
    patience: PositiveInt = 25
    batch_size: PositiveInt = 64
    learning_rate: PositiveFloat = 0.001
    stride: PositiveInt = 6
    method: Literal["chained", "study"] = "chained"
    """`chained` works on log flows, and for a free run learns from its own forecasts, which it
    feeds back whole. `study` learns from observed flows, and feeds back one step at a time."""
    chain: PositiveInt = 8
    """For a `chained` free run, the forecasts in an example during the second half of the epochs.
    Each starts from the one before, and counts towards `batch_size` and `stride`."""

    def pipeline(self, task: Task, state: State) -> Pipeline:
        if self._follows_study(state):
            return super().pipeline(task, state)
        return self._stages(task)[-1]

    def fit_region(self, basins: Sequence[tuple[Record, Training]]) -> Fit:
        from hydrocast_plugins.models.rolling_lstm import stages

        if self.method == "study":
            return super().fit_region(basins)
        shared = [(self._inputs(record), training) for record, training in basins]
        return stages.fit_region(self._stages(basins[0][1].task), shared)

    def fit(self, record: Record, training: Training) -> Fit:
        from hydrocast_plugins.models.rolling_lstm import stages

        if self.method == "study" or training.shared:
            return super().fit(record, training)
        return stages.fit(self._stages(training.task), self._inputs(record), training)

    def simulate(self, state: State, record: Record, start: int, task: Task) -> Floats:
        from hydrocast_plugins.models.rolling_lstm.free_run import simulate

        if self._follows_study(state):
            return super().simulate(state, record, start, task)
        return simulate(self.pipeline(task, state), state, record, start)

    def _stages(self, task: Task) -> list[Pipeline]:
        if not task.free_run or self.chain == 1:
            return [self._chained(task, 1)]
        if self.epochs == 1:
            return [self._chained(task, self.chain)]
        first = replace(self, epochs=self.epochs // 2)
        second = replace(self, epochs=self.epochs - first.epochs)
        # So early, a free run would favour an epoch that is lucky over one that has learnt.
        on_observed = replace(first._chained(task, 1), validation_loss=None)
        return [on_observed, second._chained(task, self.chain)]

    def _chained(self, task: Task, links: int) -> Pipeline:
        from hydrocast_plugins.models.rolling_lstm.free_run import validation_loss
        from hydrocast_plugins.models.rolling_lstm.network import Chain
        from hydrocast_plugins.models.rolling_lstm.parts import LogHead, LogInputs, LogObjective

        batch_size, stride = max(1, self.batch_size // links), self.stride * links
        return replace(
            super().pipeline(task, {}),
            leads=task.leads or tuple(range(1, links * self.horizon + 1)),
            inputs=LogInputs(self.scaling, links),
            backbone=partial(Chain, self.network, links),
            head=LogHead(),
            objective=LogObjective,
            schedule=replace(self, batch_size=batch_size, stride=stride),
            validation_loss=partial(validation_loss, self.window) if task.free_run else None,
        )

    def _follows_study(self, state: State) -> bool:
        """The weights tell too, as a run saved before `method` existed does not name one."""
        return self.method == "study" or STUDY_WEIGHT in state


PLUGINS = {"rolling_lstm": RollingLstm}
