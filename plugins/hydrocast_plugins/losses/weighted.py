import re
from collections.abc import Mapping
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

import numpy as np

from hydrocast import Array, HydrocastError, Loss, plugin, unknown

TERM = re.compile(
    r"\s*(?P<weight>(\d+\.?\d*|\.\d+)(e-?\d+)?)?\s*\*?\s*(?P<name>[A-Za-z_][\w-]*)\s*"
)
PROBE = np.array([0.0, 0.3, 7.0, 900.0])  # flows on which two transforms are compared


@dataclass(frozen=True, kw_only=True)
class Weighted(Loss):
    """A weighted sum of any other losses: `loss=weighted loss.terms=0.2mse+mae+log_mae`.

    Terms that all have one transform are compared on its scale, as each would be alone. Otherwise
    each term transforms the flow after that is divided by its standard deviation in training.
    """

    terms: str = "mse+mae"
    """Losses joined by +, each after its weight if that is not 1."""
    settings: Mapping[str, Mapping[str, Any]] = field(default_factory=dict)
    """The settings of the terms: `loss.settings.huber.delta=0.5`."""

    def __post_init__(self) -> None:
        # Built now, so that a mistake shows at once and a worker gets the losses, not their names.
        _ = self._parts

    def transform(self, flow: Array) -> Array:
        return self._scale.transform(flow)

    def inverse(self, values: Array) -> Array:
        return self._scale.inverse(values)

    def distance(self, simulated: Array, observed: Array) -> Array:
        return sum(
            weight * loss.distance(*self._pair(loss, simulated, observed))
            for weight, loss in self._parts
        )

    def errors(self, simulated: Array, observed: Array) -> Array:
        total = 0.0
        for weight, loss in self._parts:
            pair = self._pair(loss, simulated, observed)
            if (errors := loss.errors(*pair)) is None:
                return None
            # The errors of `rmse` and `nse` are only in proportion to their loss.
            total = total + weight * loss.distance(*pair) * errors / errors.mean().clip(min=1e-30)
        return total

    def _pair(self, loss: Loss, simulated: Array, observed: Array) -> tuple[Array, Array]:
        if self._share_a_scale:
            return simulated, observed
        return loss.transform(simulated), loss.transform(observed)

    @cached_property
    def _share_a_scale(self) -> bool:
        return len({tuple(loss.transform(PROBE)) for _, loss in self._parts}) == 1

    @cached_property
    def _scale(self) -> Loss:
        return self._parts[0][1] if self._share_a_scale else Loss()

    @cached_property
    def _parts(self) -> list[tuple[float, Loss]]:
        weights = _weights(self.terms)
        for name in self.settings.keys() - weights.keys():
            raise unknown("term in loss.settings", name, weights)
        return [
            (weight, plugin("loss", name, **self.settings.get(name, {})))
            for name, weight in weights.items()
            if weight
        ]


def _weights(terms: str) -> dict[str, float]:
    weights: dict[str, float] = {}
    for term in terms.split("+"):
        if not (match := TERM.fullmatch(term)):
            raise HydrocastError(f"Cannot read loss.terms={terms}. Write it like 0.2mse+mae.")
        weights[match["name"]] = weights.get(match["name"], 0) + float(match["weight"] or 1)
    if not any(weights.values()):
        raise HydrocastError(f"loss.terms={terms} is always zero. Give a weight above zero.")
    return weights


PLUGINS = {"weighted": Weighted}
