"""What weather forecasts and upstream gauges add to the default model, on real rivers.

Run `python -m benchmarks.inputs` in the folder `tests`. Each figure is a mean over the rivers.
"""

import contextlib
import tempfile

import pandas as pd

from support import run, save, shared


def by_basin(result, metric):
    rows = result.scores.query("period == 'test' and band == 'all' and metric == @metric")
    return rows.pivot(index="basin", columns="lead", values="value")


def gfs():
    archive = shared("data/gfs/weather_forecasts.csv")
    task = f"dataset.path={shared('data/gfs/observed')}", "protocol.leads=[1,3,5,7]"
    task += "split.validation=[2011,2011]", "split.test=[2012,2019]"
    result = run(*task, f"dataset.weather_forecasts={archive}")
    rows = pd.read_csv(archive, index_col="issue_time", dtype={"basin": str})
    test_only = save(rows[rows.index >= "2012-01-02"], "test_only.csv")
    withheld = run(*task, f"dataset.weather_forecasts={test_only}", weather_worth=False)
    worth = result.weather_worth.groupby(["weather_ahead", "lead"])["mae_skill"].mean()
    return {
        **{f"MAE skill, {source}": worth[source] for source in ("none", "forecast", "observed")},
        "coverage": by_basin(result, "coverage").mean(),
        "MAE skill, archive withheld": by_basin(withheld, "mae_skill").mean(),
        "coverage, archive withheld": by_basin(withheld, "coverage").mean(),
    }


def exmoor():
    archive = shared("data/exmoor/weather_forecasts.csv")
    rows = pd.read_csv(archive).drop(columns="member")
    mean = save(rows.groupby(["issue_time", "valid_time"]).mean(), "mean.csv")
    task = f"dataset.path={shared('data/exmoor/observed.csv')}", "protocol.leads=[1,3,7,10]"
    return {
        f"CRPS, {name}": by_basin(
            run(*task, f"dataset.weather_forecasts={path}", weather_worth=False), "crps"
        ).mean()
        for name, path in {"none": "null", "the mean": mean, "the ensemble": archive}.items()
    }


def upstream(*task, gauges, basins):
    alone, linked = (
        by_basin(
            run(
                *task,
                f"dataset.gauges={gauges}",
                f"dataset.upstream={is_on}",
                f"dataset.basins=[{basins}]",
            ),
            "mae_skill",
        )
        for is_on in (False, True)
    )
    return {
        "MAE skill, alone": alone.mean(),
        "with upstream gauges": linked.mean(),
        "the least gain": (linked - alone).min(),
    }


def severn():
    task = (
        f"dataset.path={shared('data/severn/observed')}",
        "split.validation=[2005,2008]",
        "split.test=[2009,2015]",
    )
    return upstream(*task, gauges=shared("data/severn/gauges.csv"), basins="54001,54032,54057")


def sauk():
    gauges = save(pd.DataFrame({"downstream": "SAKW1"}, pd.Index(["WCHW1"], name="basin")), "g.csv")
    return upstream(f"dataset.path={shared('data/six-hourly')}", gauges=gauges, basins="SAKW1")


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as folder, contextlib.chdir(folder):
        for task in (gfs, exmoor, severn, sauk):
            print(f"{task.__name__}\n{pd.DataFrame(task()).T.round(4)}\n", flush=True)
