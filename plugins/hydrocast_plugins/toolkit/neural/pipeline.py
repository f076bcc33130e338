"""Fit a network on one basin or on many, and forecast with it."""

from collections import Counter
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cache, partial
from threading import Event
from typing import NamedTuple

import numpy as np
import pandas as pd
import torch
from numpy.typing import NDArray
from torch import Tensor, nn

from hydrocast import (
    Fit,
    Floats,
    Forecast,
    Note,
    Positions,
    Record,
    State,
    Task,
    Training,
    worker_count,
)
from hydrocast_plugins.toolkit.neural.attributes import fit_attributes, scaled_attributes
from hydrocast_plugins.toolkit.neural.batches import (
    BasinCases,
    Period,
    Sequences,
    outputs_at,
    predict,
    predict_in_blocks,
)
from hydrocast_plugins.toolkit.neural.common_scales import (
    common_scales,
    depth_scale,
    has_depth,
    in_depth,
    in_flow_unit,
    pooled_scales,
)
from hydrocast_plugins.toolkit.neural.parts import Basin, Head, Inputs, Objective, require_examples
from hydrocast_plugins.toolkit.neural.schedule import Schedule
from hydrocast_plugins.toolkit.neural.side_by_side import side_by_side
from hydrocast_plugins.toolkit.neural.training import (
    half_precision,
    load_weights,
    torch_session,
    train,
    weights_of,
)

EPOCH = pd.Timestamp("1970-01-01")
ENOUGH_VALIDATION = 400_000  # cases to judge an epoch by
LEAST_ARCHIVE = pd.Timedelta(days=60)
NO_RUNS_TO_LEARN = Note(
    "The weather forecasts are not used, as they cover under 60 days of the training period. "
    "Choose a later split.train.",
    "warning",
)

_last_network: dict[object, tuple[nn.Module, State]] = {}


class Prepared(NamedTuple):
    basin: Basin
    training: Training
    rows: Callable[[], NDArray[np.float32]]  # a region's would not all fit in memory
    notes: tuple[str | Note, ...]


@dataclass(frozen=True, kw_only=True)
class Pipeline:
    """The parts of a network model, for one task.

    Attributes:
        task: What the model is asked.
        leads: The leads that the network gives.
        inputs: From a record to rows of numbers.
        window: How many rows, up to the issue time, the backbone reads in a forecast.
        backbone: From the numbers of inputs and outputs to a new module, which takes
            (batch, window, inputs) to (batch, outputs). A `ModuleList` is an ensemble of those.
        head: From the backbone's outputs to flows.
        objective: The class of the loss.
        schedule: The settings of training.
        attributes: The basin attributes that a regional network takes as inputs.
        sequences: How cases share a pass in training. By default, each has its own window.
        forecasts_in_blocks: Whether forecasts share passes as `sequences` says, too.
        prefers_common_scales: Whether a region's basins share their scales wherever their areas
            are known. Otherwise they do so only if the network must serve basins without flow.
        half_precision: Whether training may use bfloat16.
        fewest_examples: How many the training and the validation period must have.
        fewest_batches: Batches shrink until an epoch has this many.
        validation_loss: Judges an epoch from the network and the basins, in the objective's place.
        tuning_rate: The share of the learning rate at which a regional or pretrained network is
            tuned to each basin, if validation shows a gain. At 0 it is used as it is.
        knows_forecasts: Whether the network can use weather forecasts that it was not trained on.
        weight_type: The numpy type in which weights are saved.
    """

    task: Task
    leads: tuple[int, ...]
    inputs: Inputs
    window: int
    backbone: Callable[[int, int], nn.Module]
    head: Head
    objective: type[Objective]
    schedule: Schedule
    attributes: tuple[str, ...] = ()
    sequences: Sequences | None = None
    forecasts_in_blocks: bool = False
    prefers_common_scales: bool = False
    half_precision: bool = False
    fewest_examples: Mapping[str, int] = field(
        default_factory=lambda: {"train": 100, "validation": 10}
    )
    fewest_batches: int = 1
    validation_loss: Callable[[nn.Module, Sequence[Prepared]], float] | None = None
    tuning_rate: float = 0.0
    knows_forecasts: bool = False
    weight_type: str = "float32"

    def fit_region(self, basins: Sequence[tuple[Record, Training]]) -> Fit:
        """Train one network on all `basins`, each on its own scales or all on common ones."""
        records = [record for record, _ in basins]
        shared = fit_attributes(records, self.attributes)
        if basins[0][1].ungauged or (self.prefers_common_scales and all(map(has_depth, records))):
            own = (self._scales(*basin, shared, depth_scale(basin[0])).state for basin in basins)
            shared = {**shared, **pooled_scales(list(own))}
        schedule = replace(self.schedule, threads=self.schedule.threads or worker_count())
        fit = self._train([self._prepare(*basin, shared) for basin in basins], schedule)
        return replace(fit, state={**fit.state, **shared})

    def fit(self, record: Record, training: Training) -> Fit:
        """Train on one basin, from any regional network in `training.shared`."""
        ignores_runs = not (self.knows_forecasts or self._can_learn_runs(record, training))
        notes = [NO_RUNS_TO_LEARN] if ignores_runs and record.weather_runs else []
        record = replace(record, weather_runs=None) if ignores_runs else record
        prepared = self._prepare(record, training, training.shared)
        prepared = prepared._replace(rows=cache(prepared.rows))
        if not training.shared:
            fit = self._train([prepared], self.schedule)
        elif self.tuning_rate and self.schedule.epochs and len(record.flow[training.train]):
            rate = self.tuning_rate * self.schedule.learning_rate
            fit = self._train([prepared], replace(self.schedule, learning_rate=rate))
        else:
            fit = Fit(training.shared)
        state = {**fit.state, **prepared.basin.state, "ignores_runs": np.array(ignores_runs)}
        outputs = partial(self._outputs, state, record, prepared.rows())
        calibration = self.head.calibrate(prepared.basin, training, outputs)
        said = (*notes, *prepared.notes, *calibration.notes)
        return Fit({**state, **calibration.state}, fit.diagnostics, said)

    def forecast(self, state: State, record: Record, issues: Positions) -> Floats | Forecast:
        """The flow at the leads after each of the `issues`, from a fitted `state`."""
        basin = self.basin(state, record)
        outputs = self._outputs(state, record, self.rows(basin), issues)
        return in_flow_unit(self.head.forecast(basin, issues, outputs), state)

    def basin(self, state: State, record: Record) -> Basin:
        """A `record` as the parts read it."""
        record = replace(record, weather_runs=None) if state.get("ignores_runs") else record
        record = in_depth(record, state)
        flow = self.inputs.flow(state, record, self.task)
        return Basin(record, self.task, self.leads, state, flow)

    def rows(self, basin: Basin) -> NDArray[np.float32]:
        """The backbone's inputs at each step. One that is missing is 0 on its scale."""
        return np.nan_to_num(np.ascontiguousarray(self.inputs.rows(basin), np.float32))

    def network(self, inputs: int, state: State) -> nn.Module:
        """A new backbone for so many `inputs`, with the weights in `state` if it is not empty."""
        network = self.backbone(inputs, self.head.outputs_per_lead * len(self.leads))
        if state:
            load_weights(network, state)
        return network.eval()

    def _can_learn_runs(self, record: Record, training: Training) -> bool:
        if training.shared or self.task.future_weather or not record.weather_runs:
            return bool(record.weather_runs)
        ages = self.task.ahead(record, np.arange(len(record))[training.train], [1]).ages
        return ages is not None and int((ages >= 0).sum()) * record.step >= LEAST_ARCHIVE

    def _prepare(self, record: Record, training: Training, shared: State) -> Prepared:
        """Fit all that comes before the network."""
        if common := common_scales(shared):
            attributes = scaled_attributes(record, self.attributes, shared)
            scales = Fit({**common, **depth_scale(record), "attributes": attributes})
        else:
            scales = self._scales(record, training, shared, {})
        basin = self.basin(scales.state, record)
        return Prepared(basin, training, partial(self.rows, basin), scales.notes)

    def _scales(self, record: Record, training: Training, shared: State, depth: State) -> Fit:
        """A basin's own scales, of its flow as it is or as a `depth`."""
        flow = self.inputs.fit_flow(in_depth(record, depth), training)
        attributes = scaled_attributes(record, self.attributes, shared)
        basin = self.basin({**flow.state, **depth, "attributes": attributes}, record)
        basin = replace(basin, state={**basin.state, **self.inputs.fit(basin, training.train)})
        return Fit({**basin.state, **self.head.fit(basin, training)}, notes=flow.notes)

    def _outputs(
        self, state: State, record: Record, rows: NDArray[np.float32], issues: Positions
    ) -> Tensor:
        with torch_session(self.task.device, self.schedule.threads) as device:
            inputs = torch.tensor(rows, device=device)
            members = _members(self._loaded(rows.shape[1], state).to(device))
            if self.forecasts_in_blocks and self.sequences:
                blocks = self.sequences, (record.times[0] - EPOCH) // record.step
                outputs = [predict_in_blocks(one, inputs, issues, *blocks) for one in members]
            else:
                windows = torch.tensor(issues), Sequences(self.window - 1)
                outputs = [predict(one, inputs, *windows) for one in members]
            return torch.stack(outputs).cpu()

    def _loaded(self, inputs: int, state: State) -> nn.Module:
        """The periods and the audit ask for one network many times, and it is slow to build."""
        key = id(state), inputs, self.leads
        if key not in _last_network:
            _last_network.clear()
            _last_network[key] = self.network(inputs, state), state  # which keeps its id its own
        return _last_network[key][0]

    def _train(self, basins: Sequence[Prepared], schedule: Schedule) -> Fit:
        training = basins[0].training
        with torch_session(self.task.device, schedule.threads, training.seed) as device:
            network = self.network(basins[0].rows().shape[1], training.shared).to(device)
            pairs = [(each.basin, each.training) for each in basins]
            objectives = [self.objective(self.task.loss, pairs) for _ in _members(network)]
            train_set, validation_set = self._periods(basins, objectives[0], device)
            examples, cases = len(train_set.starts), train_set.sequences.cases
            size = min(schedule.batch_size // cases, examples // self.fewest_batches)
            schedule = replace(schedule, batch_size=max(1, size))

            def train_member(number: int, stop: Event) -> pd.DataFrame:
                member, objective = _members(network)[number], objectives[number]
                seed = training.seed + number * schedule.epochs
                folder = training.checkpoints and training.checkpoints / str(number)
                judge = partial(self._whole_loss, member, objective, validation_set)
                return train(
                    member,
                    examples,
                    partial(self._batch_loss, member, objective, train_set),
                    partial(self.validation_loss, member, basins)
                    if self.validation_loss
                    else judge,
                    schedule,
                    replace(training, seed=seed, checkpoints=folder),
                    objective.after_epoch,
                    may_stay=bool(training.shared),
                    stop=stop,
                )

            trainings = [partial(train_member, number) for number in range(len(objectives))]
            curves = side_by_side(trainings, (device.type == "cpu" and schedule.threads) or 1)
        mean_curve = pd.concat(curves).groupby("epoch", as_index=False).mean()
        return Fit(
            weights_of(network, self.weight_type),
            {"training": mean_curve, **objectives[-1].diagnostics()},
        )

    def _periods(
        self, basins: Sequence[Prepared], objective: Objective, device: torch.device
    ) -> list[Period]:
        cases: dict[str, list[BasinCases]] = {"train": [], "validation": []}
        sequences, counts = self.sequences or Sequences(self.window - 1), Counter[str]()
        for basin, training, make_rows, _ in basins:
            rows, constants = make_rows(), objective.constants(basin, training)
            for name, found in cases.items():
                issues, flows = basin.examples(getattr(training, name))
                fields = [*objective.targets(basin, issues, flows), ~np.isnan(flows)]
                targets = np.stack(fields, axis=1, dtype=np.float32)
                counts[name] += len(issues)
                if len(issues):
                    found.append(BasinCases.of(rows, issues, targets, constants, sequences))
        for name in cases:
            require_examples(counts[name], self.fewest_examples[name], name)
        return [Period(cases.pop(name), sequences, device) for name in list(cases)]

    def _batch_loss(
        self,
        network: nn.Module,
        objective: Objective,
        period: Period,
        chosen: Tensor,
        draws: torch.Generator,
    ) -> Tensor | None:
        # Shifted, so that a case is not always at the same place in its sequence.
        starts = period.starts[chosen] + int(
            torch.randint(period.sequences.cases, (), generator=draws)
        )
        if not (batch := period.batch(starts)).known_count:
            return None
        with half_precision(period.rows.device, self.half_precision):
            outputs = outputs_at(network, period.rows, starts, period.sequences)
        return objective(outputs.float().T, batch, is_training=True)

    def _whole_loss(self, network: nn.Module, objective: Objective, period: Period) -> float:
        cases = len(period.starts) * period.sequences.cases
        starts = period.starts[:: max(self.schedule.stride, cases // ENOUGH_VALIDATION)]
        with half_precision(period.rows.device, self.half_precision):
            outputs = predict(network, period.rows, starts, period.sequences)
        return float(objective(outputs.float().T, period.batch(starts), is_training=False))


def _members(network: nn.Module) -> list[nn.Module]:
    return list(network) if isinstance(network, nn.ModuleList) else [network]
