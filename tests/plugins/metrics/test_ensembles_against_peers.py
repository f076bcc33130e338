"""The scores of ensembles and of warnings, against WRES, evalhyd and scoringrules."""

import evalhyd
import numpy as np
import pandas as pd
import pytest
import scoringrules
from sklearn.metrics import roc_auc_score

import hydrocast
from hydrocast import Forecast, Sample
from hydrocast.interfaces.chances import rank_counts
from importing import GAUGE, judged, system
from support import shared

THRESHOLD = "EVENT THRESHOLD LOWER VALUE"
LEAD = "LATEST LEAD DURATION INCLUSIVE"
JUST_BELOW = 1e-9  # WRES counts a flow at the threshold as above it


def ensemble(members, observed):
    forecast = Forecast.from_members(members)
    times = np.arange(len(observed)).astype("M8[D]")
    return Sample(observed, forecast.predicted, observed, times, forecast.mean, members=members)


def score(name, sample, **settings):
    return hydrocast.plugin("metric", name, **settings)(sample)


def wres(scenario):
    """Each pool of pairs as a sample, with a threshold and WRES's statistics for it."""
    folder = shared(f"formats/wres/scenario{scenario}")
    pairs = pd.read_csv(folder / "sorted_pairs.csv.gz")
    statistics = pd.read_csv(folder / "evaluation.csv.gz", low_memory=False)
    leads = pairs.filter(like="LATEST LEAD").squeeze()
    keys = ["FEATURE GROUP NAME", LEAD, THRESHOLD]
    for (feature, lead, threshold), rows in statistics.groupby(keys):
        pool = pairs[(pairs[keys[0]] == feature) & (leads == lead)]
        members = pool.filter(like="PREDICTED").to_numpy()
        sample = ensemble(members, pool["OBSERVED IN CMS"].to_numpy())
        given = rows.groupby(["METRIC NAME", "METRIC COMPONENT NAME"]).STATISTIC.agg(list)
        yield sample, threshold - JUST_BELOW, given


def same(ours, theirs):
    np.testing.assert_allclose(ours, theirs, atol=2e-6, rtol=1e-5)


@pytest.mark.parametrize(("scenario", "pools"), [("001", 168), ("103", 7), ("401", 112)])
def test_the_bias_and_the_crps_are_those_of_wres(scenario, pools):
    found = list(wres(scenario))
    assert len(found) == pools
    for whole, threshold, given in found:
        sample = whole.take(whole.observed > threshold)
        assert [len(sample)] == given["SAMPLE SIZE", "MAIN"]
        if len(sample):
            bias = score("mean_pbias", sample) * sample.observed.mean() / 100
            same(bias, given["MEAN ERROR", "MAIN"])
        if scenario == "103":
            same(score("crps", sample), given["CONTINUOUS RANKED PROBABILITY SCORE", "MAIN"])


def test_the_brier_score_and_the_reliability_are_those_of_wres():
    for sample, threshold, given in (pool for pool in wres("001") if np.isfinite(pool[1])):
        same(score("brier", sample, threshold=threshold), given["BRIER SCORE", "MAIN"])
        parts = "FORECAST PROBABILITY", "OBSERVED RELATIVE FREQUENCY", "SAMPLE SIZE"
        theirs = [given["RELIABILITY DIAGRAM", part] for part in parts]
        same(sample.warnings(threshold).reliability(), theirs)


def test_the_roc_curve_is_that_of_wres():
    for sample, threshold, given in (pool for pool in wres("103") if np.isfinite(pool[1])):
        same(score("brier", sample, threshold=threshold), given["BRIER SCORE", "MAIN"])
        curve = given["RELATIVE OPERATING CHARACTERISTIC DIAGRAM"]
        false, true = sample.warnings(threshold).roc(np.linspace(1, 0, 11) + JUST_BELOW)
        same(true[:-1], curve["PROBABILITY OF DETECTION"][:-1])
        same(false[:-1], curve["PROBABILITY OF FALSE DETECTION"][:-1])
        # Its own ROC score is a skill against another system, whose pairs are not given.
        chances = (sample.members > threshold).mean(axis=1)
        exact = roc_auc_score(sample.observed > threshold, chances)
        same(score("roc_area", sample, threshold=threshold), exact)


def test_a_whole_run_has_the_scores_of_evalhyd_and_scoringrules():
    table = system(members=11, noise=0.5)
    result = judged(table, "metrics=[crps,brier,brier_skill]", "metric.brier.threshold=5")
    ranks = hydrocast.analysis.warnings(result)["ranks"]
    for lead, members in enumerate(table.flow.to_numpy().reshape(-1, 3, 11).swapaxes(0, 1), 1):
        observed, ours = GAUGE.flow.to_numpy()[lead:][: len(members)], result.medians().loc[lead]
        names = ["CRPS_FROM_ECDF", "BS", "BSS", "RANK_HIST"]
        arrays = observed[None], np.ascontiguousarray(members.T[None, None])
        *theirs, shares = evalhyd.evalp(*arrays, names, q_thr=np.array([[5.0]]), events="high")
        same(ours[["crps", "brier", "brier_skill"]], [one.item() for one in theirs])
        same(ours["crps"], scoringrules.crps_ensemble(observed, members, estimator="nrg").mean())
        same(rank_counts(members, observed) / len(members), shares.ravel())
        same(ranks.n[ranks.lead == lead] / len(members), shares.ravel())
