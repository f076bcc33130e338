"""A model's answer, where it is more than one value."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any, Self

import numpy as np

from hydrocast.data.variables import Floats
from hydrocast.interfaces.chances import chance_above

MEMBER_LEVELS = (0.05, 0.1, 0.25, 0.75, 0.9, 0.95)


@dataclass(frozen=True)
class Forecast:
    """A probabilistic forecast of flow, in the record's unit.

    Attributes:
        predicted: The median.
        mean: The expected flow, in the same shape.
        quantiles: The flow at each level between 0 and 1, in the same shape.
        members: An ensemble's flows, with one more axis at the end. See `from_members`.
    """

    predicted: Floats
    mean: Floats | None = None
    quantiles: Mapping[float, Floats] = field(default_factory=dict)
    members: Floats | None = None

    @classmethod
    def from_members(cls, members: Floats) -> Self:
        """An ensemble, with the median, the mean and the 5% to 95% quantiles of its members.

        Args:
            members: Shape (issues, leads, members), or (steps, members) in a free run.
        """
        median, *others = np.quantile(members, [0.5, *MEMBER_LEVELS], axis=-1)
        quantiles = dict(zip(MEMBER_LEVELS, others, strict=True))
        return cls(median, np.mean(members, axis=-1), quantiles, members)

    def select(self, index: Any) -> Forecast:
        """The part of each array at a numpy `index`, in double precision."""

        def part(values: Any) -> Any:
            return (
                None if values is None else np.ascontiguousarray(np.asarray(values)[index], float)
            )

        quantiles = {level: part(flow) for level, flow in self.quantiles.items()}
        return Forecast(part(self.predicted), part(self.mean), quantiles, part(self.members))

    def columns(self) -> dict[str, Floats]:
        """All but the members, under the names that they have in `forecasts.parquet`."""
        mean = {} if self.mean is None else {"mean": self.mean}
        quantiles = {f"q{100 * level:02g}": flow for level, flow in sorted(self.quantiles.items())}
        return {"predicted": self.predicted, **mean, **quantiles}

    def chances(self, thresholds: Mapping[str, float]) -> dict[str, Floats]:
        """The chance of passing each of the named flows, under its column's name."""
        parts = self.predicted, self.quantiles, self.members
        return {
            f"p_above_{name}": np.where(
                np.isnan(self.predicted), np.nan, chance_above(flow, *parts)
            )
            for name, flow in thresholds.items()
        }

    def stacked(self) -> Floats:
        """The columns and then the members by size, side by side along a last axis."""
        columns = np.stack(list(self.columns().values()), axis=-1)
        if self.members is None:
            return columns
        return np.concatenate([columns, np.sort(self.members)], axis=-1)
