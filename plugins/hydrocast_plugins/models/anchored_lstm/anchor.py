"""The anchor of a free run, which has no observed flow to start from."""

from dataclasses import replace

from hydrocast import Fit, Floats, Forecast, Model, Record, State, Task, Training, plugin

PREFIX = "anchor."


def anchor_name(record: Record, task: Task) -> str:
    if not task.free_run:
        return "persistence"
    return "climatology" if record.variable("precip") is None else "sma"


def fit_anchor(record: Record, training: Training) -> Fit:
    if not training.task.free_run:
        return Fit()
    model, task = _model(record, training.task)
    fit = model.fit(record, replace(training, task=task, shared={}))
    return Fit({PREFIX + name: value for name, value in fit.state.items()}, notes=fit.notes)


def anchor_flow(state: State, record: Record, task: Task) -> Floats:
    """The flow that the network starts from, at every step."""
    if not task.free_run:
        return record.flow
    model, task = _model(record, task)
    own = {name.removeprefix(PREFIX): state[name] for name in state if name.startswith(PREFIX)}
    flow = model.simulate(own, record.without_flow_from(0), 0, task)
    return flow.predicted if isinstance(flow, Forecast) else flow


def _model(record: Record, task: Task) -> tuple[Model, Task]:
    model: Model = plugin("model", anchor_name(record, task))
    loss = plugin("loss", model.default_loss) if model.default_loss else task.loss
    return model, replace(task, loss=loss)
