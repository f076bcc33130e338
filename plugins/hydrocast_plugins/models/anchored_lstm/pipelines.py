"""The parts of the default model's two networks."""

import math
from dataclasses import replace

from torch import nn

from hydrocast import State, Task
from hydrocast_plugins.models.anchored_lstm.backbone import GatedLstm
from hydrocast_plugins.models.anchored_lstm.head import FEWEST_EXAMPLES, RatioHead
from hydrocast_plugins.models.anchored_lstm.inputs import AnchoredInputs
from hydrocast_plugins.models.anchored_lstm.objective import RatioObjective
from hydrocast_plugins.models.anchored_lstm.pretrained.backbone import RiverNetwork
from hydrocast_plugins.models.anchored_lstm.pretrained.inputs import PretrainedInputs
from hydrocast_plugins.models.anchored_lstm.settings import AnchoredSettings
from hydrocast_plugins.toolkit.neural.batches import Sequences
from hydrocast_plugins.toolkit.neural.pipeline import Pipeline

USUAL_UNITS, USUAL_DENSE = 16, 64
TUNING_EPOCHS = 1 / 16  # of the epochs, for the shipped network, which is much the larger
TUNING_RATE = 0.008  # of the learning rate; more undoes what other rivers taught


def pipeline_for(model: AnchoredSettings, task: Task, state: State) -> Pipeline:
    """The pipeline of the network whose weights are in `state`, or else of a new, small one."""
    if "weights.0.blind.weight" in state:
        return _shipped(model, task, state)
    units, dense, members = model.units or USUAL_UNITS, model.dense or USUAL_DENSE, model.members
    if state:
        units, dense = (
            state["weights.0.lstm.weight_hh_l0"].shape[1],
            len(state["weights.0.gate.bias"]),
        )
        members = sum(name.endswith(".gate.bias") for name in state)
    return Pipeline(
        task=task,
        leads=task.leads or (0,),  # a free run corrects its anchor at the same step
        inputs=AnchoredInputs(),
        window=8,
        backbone=lambda inputs, outputs: nn.ModuleList(
            GatedLstm(inputs, outputs, units, dense) for _ in range(members)
        ),
        head=RatioHead(),
        objective=RatioObjective,
        schedule=model,
        attributes=tuple(map(str, state.get("attribute_names", model.attributes))),
        sequences=Sequences(run_up=2, cases=8),
        fewest_examples=FEWEST_EXAMPLES,
        fewest_batches=8,
        tuning_rate=0.3,
    )


def _shipped(model: AnchoredSettings, task: Task, state: State) -> Pipeline:
    members = sum(name.endswith(".blind.weight") for name in state)
    width, features = state["weights.0.past.0.weight"].shape
    blocks = sum(name.startswith("weights.0.") and name.endswith(".back.bias") for name in state)
    sizes = features, width, blocks, len(state["weights.0.mix.bias"]), task.leads
    epochs = math.ceil(TUNING_EPOCHS * model.epochs)
    return Pipeline(
        task=task,
        leads=task.leads,
        inputs=PretrainedInputs(),
        window=1,
        backbone=lambda *_: nn.ModuleList(RiverNetwork(*sizes) for _ in range(members)),
        head=RatioHead(),
        objective=RatioObjective,
        schedule=replace(model, epochs=epochs, batch_size=math.ceil(model.batch_size / 2)),
        fewest_examples=FEWEST_EXAMPLES,
        fewest_batches=3,
        tuning_rate=TUNING_RATE,
        knows_forecasts=True,
        weight_type="float16",
    )
