import subprocess
import sys

import pandas as pd
import pytest

from support import FULDA, run, shared


def test_climatology_is_the_training_mean_around_the_date():
    result = run("model=climatology", "split.train=[1979,1983]", "split.validation=[1984,1985]")
    flow = pd.read_csv(FULDA, skiprows=[1], index_col=0, parse_dates=True, dayfirst=True).Q
    training = flow["1979":"1983"]
    around = training[abs(training.index.day_of_year - 100) <= 15]
    forecasts = result.forecasts[result.forecasts.valid_time == "1987-04-10"]
    assert list(forecasts.predicted) == pytest.approx([around.mean()] * 3)


@pytest.mark.parametrize("model", ["persistence", "climatology"])
def test_scores_agree_with_the_independent_referee(model):
    camels = shared("data/camels-us")
    basins = "dataset.basins=[01022500,09512280]"
    result = run("experiment=camels_daily", f"dataset.path={camels}", basins, f"model={model}")
    referee = [shared("tools/score_daily.py"), result.path / "forecasts.parquet", camels]
    subprocess.run([sys.executable, *referee, "--per-basin", "theirs.csv"], check=True)
    theirs = pd.read_csv("theirs.csv", dtype={"basin": str}, index_col="basin")
    ours = result.scores.query("period == 'test'")
    suffix = ("_q" + ours.band).replace("_qall", "")
    ours = ours.assign(name=ours.metric + "_" + ours.lead.astype(str) + suffix)
    ours = ours.pivot(index="basin", columns="name", values="value")
    ours[["bias_1", "bias_2", "bias_3"]] = ours[["pbias_1", "pbias_2", "pbias_3"]] / 100
    assert ours[theirs.columns].to_numpy() == pytest.approx(
        theirs.to_numpy(), abs=1e-4, nan_ok=True
    )
