"""The settings of `lightgbm`."""

from dataclasses import dataclass
from typing import Annotated

from pydantic import Field, PositiveFloat, PositiveInt


@dataclass(frozen=True, kw_only=True)
class TreeSettings:
    trees: PositiveInt = 300
    """The most trees for a median. Boosting stops once the validation loss no longer falls."""
    leaves: Annotated[int, Field(ge=2, le=4096)] = 20
    """The most leaves of a tree."""
    leaf_size: PositiveInt = 30
    """The fewest examples in a leaf."""
    learning_rate: PositiveFloat = 0.07
    """The share of each tree that is kept."""
    threads: PositiveInt = 1
    """CPU threads for one basin."""
