"""The module that the entry point names. Each hook gives its plugins by name."""

from hydrocast import Dataset, Loss, Metric, Model, hookimpl
from hydrocast_example.dataset import LoggerFiles
from hydrocast_example.loss import Cautious
from hydrocast_example.metric import WithinTolerance
from hydrocast_example.model import BoostedTrees


@hookimpl
def hydrocast_datasets() -> dict[str, type[Dataset]]:
    return {"logger": LoggerFiles}


@hookimpl
def hydrocast_models() -> dict[str, type[Model]]:
    return {"boosted": BoostedTrees}


@hookimpl
def hydrocast_losses() -> dict[str, type[Loss]]:
    return {"cautious": Cautious}


@hookimpl
def hydrocast_metrics() -> dict[str, type[Metric]]:
    return {"within": WithinTolerance}
