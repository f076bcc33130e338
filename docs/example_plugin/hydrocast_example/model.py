from dataclasses import dataclass

import numpy as np
from pydantic import PositiveInt

from hydrocast import Fit, Floats, Model, Positions, Record, State, Task, Training
from hydrocast_plugins.toolkit.windows import examples

RATE = 0.1


@dataclass(frozen=True, kw_only=True)
class BoostedTrees(Model):
    """Gradient-boosted trees that predict the change in flow from the last three steps."""

    trees: PositiveInt = 50
    """The number of trees."""

    def fit(self, record: Record, training: Training) -> Fit:
        from sklearn.ensemble import GradientBoostingRegressor  # here, so commands start quickly

        issues, targets = examples(record.observed, training.train, training.task.leads)
        change = (targets - record.flow[issues, None]).ravel()
        known = ~np.isnan(change)
        booster = GradientBoostingRegressor(
            n_estimators=self.trees, learning_rate=RATE, init="zero", random_state=training.seed
        ).fit(features(record, issues, training.task)[known], change[known])
        trees = (estimator.tree_ for estimator in booster.estimators_[:, 0])
        nodes = [
            np.c_[t.children_left, t.children_right, t.feature, t.threshold, t.value.ravel()]
            for t in trees
        ]
        return Fit({f"tree{number}": table for number, table in enumerate(nodes)})

    def forecast(self, state: State, record: Record, issues: Positions, task: Task) -> Floats:
        rows = features(record, issues, task)
        change = RATE * sum(leaf_values(nodes, rows) for nodes in state.values())
        return (record.flow[issues, None] + np.reshape(change, (len(issues), -1))).clip(min=0)


def features(record: Record, issues: Positions, task: Task) -> Floats:
    """A row for each issue time and lead, in the single precision that the trees split on."""
    recent = record.data.to_numpy()[(issues[:, None] - np.arange(3)).clip(min=0)]
    past = recent.reshape(len(issues), -1).repeat(len(task.leads), axis=0)
    return np.c_[past, np.tile(task.leads, len(issues))].astype(np.float32)


def leaf_values(nodes: Floats, rows: Floats) -> Floats:
    left, right, feature = nodes[:, :3].T.astype(int)
    at = np.zeros(len(rows), int)
    while len(moving := np.flatnonzero(left[at] >= 0)):
        node = at[moving]
        goes_left = rows[moving, feature[node]] <= nodes[node, 3]
        at[moving] = np.where(goes_left, left[node], right[node])
    return nodes[at, 4]
