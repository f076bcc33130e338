"""Forecasts of a made-up system, for the tests of `model=external`."""

from pathlib import Path

import numpy as np
import pandas as pd

import hydrocast
from support import river, run, save

GAUGE = river(400)[["flow"]]
DAY = pd.Timedelta(days=1)


def system(gauge=GAUGE, leads=3, members=1, noise=0.1, seed=0):
    """A long table, issued at the start of each day: what came, with a random error."""
    rng = np.random.default_rng(seed)
    keys = [gauge.index[1 : 1 - leads or None], range(leads), range(members)]
    table = pd.MultiIndex.from_product(keys, names=["issue_time", "day", "member"]).to_frame(False)
    table.insert(1, "valid_time", table.issue_time + table.pop("day") * DAY)
    came = gauge.flow[table.valid_time].to_numpy()
    table["flow"] = (came * rng.lognormal(0, noise, len(table))).round(4)
    return table if members > 1 else table.drop(columns="member")


def written(table, name="system.csv", **options):
    path = Path(name).resolve()
    path.parent.mkdir(exist_ok=True)
    table.to_csv(path, index=False, **options)
    return path


def paired(path, gauge=GAUGE, dataset=(), **settings):
    """The gauge's record, with the forecasts in `path` on its steps."""
    source = hydrocast.plugin("dataset", "table", path=save(gauge, "gauge.csv"), **dict(dataset))
    model = hydrocast.plugin("model", "external", path=path, **settings)
    (load,) = model.with_forecasts(source.open(), source).values()
    return load()


def judged(table, *overrides, gauge=GAUGE, name="system.csv", **settings):
    paths = f"dataset.path={save(gauge, 'gauge.csv')}", f"model.path={written(table, name)}"
    return run("model=external", *paths, *overrides, **settings)
