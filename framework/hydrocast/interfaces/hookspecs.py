"""The six hooks. A package joins through the `hydrocast` entry-point group."""

from collections.abc import Mapping

import pluggy

from hydrocast.interfaces.archive import Archive
from hydrocast.interfaces.dataset import Dataset
from hydrocast.interfaces.loss import Loss
from hydrocast.interfaces.metric import Metric
from hydrocast.interfaces.model import Model
from hydrocast.interfaces.output import Output

hookspec = pluggy.HookspecMarker("hydrocast")
hookimpl = pluggy.HookimplMarker("hydrocast")
"""Marks a function of a plugin package as one of the hooks below."""


@hookspec
def hydrocast_datasets() -> Mapping[str, type[Dataset]]:
    """Datasets, by the name that `dataset=NAME` selects."""


@hookspec
def hydrocast_models() -> Mapping[str, type[Model]]:
    """Models, by the name that `model=NAME` selects."""


@hookspec
def hydrocast_losses() -> Mapping[str, type[Loss]]:
    """Losses, by the name that `loss=NAME` selects."""


@hookspec
def hydrocast_metrics() -> Mapping[str, type[Metric]]:
    """Metrics, by the name that `metrics=[NAME]` selects."""


@hookspec
def hydrocast_outputs() -> Mapping[str, type[Output]]:
    """Kinds of file for forecasts, by the suffix that `out=FILE.NAME` selects."""


@hookspec
def hydrocast_archives() -> Mapping[str, type[Archive]]:
    """Readers of weather forecasts. A file's suffix picks one."""
