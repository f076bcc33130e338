from dataclasses import dataclass

from pydantic import NonNegativeFloat

from hydrocast import Array, Loss
from hydrocast_plugins.toolkit.maths import SMALLEST_MEAN, root, variance


@dataclass(frozen=True, kw_only=True)
class Kge(Loss):
    """1 − KGE: √(w₁(r−1)² + w₂(α−1)² + w₃(β−1)²), with weights 1, 1, 1.

    The weights stand outside the squares, as in Lin et al. 2024 and unlike Gupta et al. 2009.
    """

    weights: tuple[NonNegativeFloat, NonNegativeFloat, NonNegativeFloat] = (1.0, 1.0, 1.0)
    """The weights of correlation r, variability α and bias β."""

    def distance(self, simulated: Array, observed: Array) -> Array:
        simulated_std, observed_std = variance(simulated) ** 0.5, variance(observed) ** 0.5
        covariance = ((simulated - simulated.mean()) * (observed - observed.mean())).mean()
        r = covariance / (simulated_std * observed_std)
        alpha = simulated_std / observed_std
        beta = simulated.mean() / observed.mean().clip(min=SMALLEST_MEAN)
        return root(
            sum(w * (part - 1) ** 2 for w, part in zip(self.weights, (r, alpha, beta), strict=True))
        )


@dataclass(frozen=True, kw_only=True)
class Kge121(Kge):
    """1 − KGE with weights 1, 2, 1: twice the weight on variability."""

    weights: tuple[NonNegativeFloat, NonNegativeFloat, NonNegativeFloat] = (1.0, 2.0, 1.0)


PLUGINS = {"kge111": Kge, "kge121": Kge121}
