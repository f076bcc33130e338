from dataclasses import dataclass

from pydantic import PositiveFloat

from hydrocast import Metric, Sample


@dataclass(frozen=True, kw_only=True)
class WithinTolerance(Metric):
    """The share of forecasts that come within a tolerance of the observed flow."""

    best = 1.0

    tolerance: PositiveFloat = 0.2
    """The error that is allowed, as a fraction of the observed flow."""

    def __call__(self, sample: Sample) -> float:
        return float((abs(sample.error) <= self.tolerance * sample.observed).mean())
