"""The settings of a network's training. Importing them does not load torch."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal

from pydantic import NonNegativeFloat, PositiveFloat, PositiveInt

WARM_UP = 0.1  # of a cycle


@dataclass(frozen=True, kw_only=True)
class Schedule:
    """The settings that every network's training has."""

    epochs: PositiveInt = 30
    """The most passes over the training period."""
    patience: PositiveInt = 10
    """Stop after this many epochs without a better validation loss. The best weights are kept."""
    batch_size: PositiveInt = 256
    """Examples in each step of the optimiser."""
    stride: PositiveInt = 1
    """Train on one example in this many, drawn afresh each epoch."""
    learning_rate: PositiveFloat = 0.01
    """The highest learning rate."""
    weight_decay: NonNegativeFloat = 0.0
    """Each step shrinks the weights by this times the learning rate, against overfitting."""
    decay: Literal["cycle", "plateau", "none"] = "cycle"
    """`cycle` rises, then falls to zero at the last epoch; `plateau` halves as training stalls."""
    optimiser: Literal["adam", "muon"] = "adam"
    """`muon` gets further in as many steps, each of which takes longer."""
    threads: PositiveInt | None = None
    """CPU threads for the training, which an ensemble shares out: by default one, and for a
    regional network one for each of the `workers`. Their number changes its last digits."""

    def rate(self, progress: float, validation_losses: Sequence[float]) -> float:
        """The learning rate at a fraction of the longest training, after the given epochs."""
        if self.decay == "cycle":
            fall = (1 + math.cos(math.pi * progress)) / 2
            return self.learning_rate * min(progress / WARM_UP, 1) * fall
        rate, best, stalled = self.learning_rate, math.inf, 0
        for loss in validation_losses if self.decay == "plateau" else ():
            best, stalled = (loss, 0) if loss < best else (best, stalled + 1)
            if stalled and stalled % max(1, self.patience // 5) == 0:
                rate /= 2
        return rate
