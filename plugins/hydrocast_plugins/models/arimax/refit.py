"""Decide whether a fit to the run's own error takes the place of the one-step fit."""

from collections.abc import Callable

import numpy as np

from hydrocast import Floats, Record, Training
from hydrocast_plugins.models.arimax.equation import Equation
from hydrocast_plugins.models.arimax.estimate import History, OrderFit
from hydrocast_plugins.models.arimax.run_error import fit_free_run, fit_leads
from hydrocast_plugins.toolkit.windows import examples

FREE_RUN = (
    "Fitted to the error of its free run, in which MA terms have no part. The fit takes in the "
    "validation period, so only the test scores are independent of it."
)
DIFFERENCED = "Fitted one step ahead, as a differenced flow has no level for a free run to fit."
LEADS = "Fitted to the errors at its leads, which beat the one-step fit in validation."
NO_GAIN = "Fitted one step ahead, as validation showed no gain from a fit to the leads."


def refit(
    one_step: OrderFit,
    regressors: Floats,
    equation_of: Callable[[OrderFit], Equation],
    record: Record,
    training: Training,
) -> tuple[OrderFit, list[str]]:
    """The fit to use for the task, and any note that says which it is."""
    task = training.task
    if task.free_run and one_step.order.d:
        return one_step, [DIFFERENCED]
    if task.free_run:
        # Nothing is left to choose on validation, so it is fitted too, as in the study.
        history = History.of(record.observed, regressors, training.train, training.validation)
        return fit_free_run(history, one_step), [FREE_RUN]
    if task.leads == (1,):
        return one_step, []
    found = fit_leads(History.of(record.observed, regressors, training.train), one_step, task.leads)
    if _gains(equation_of(found), equation_of(one_step), record, training):
        return found, [LEADS]
    return one_step, [NO_GAIN]


def _gains(new: Equation, old: Equation, record: Record, training: Training) -> bool:
    """Whether the absolute and the squared error both fall in validation, as a mean over leads."""
    issues, flows = examples(record.observed, training.validation, training.task.leads)
    if not len(issues):
        return False
    errors = np.abs([each.forecast(record, issues, training.task) - flows for each in (new, old)])
    after, before = np.nansum([errors, errors**2], axis=2).swapaxes(0, 1)
    ratios = np.divide(after, before, out=np.ones_like(after), where=before > 0)
    return bool((ratios.mean(axis=1) < 1).all())
