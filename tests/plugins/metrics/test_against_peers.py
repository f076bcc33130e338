import HydroErr
import hydroeval
import numpy as np
import pandas as pd
import pytest
from scipy.stats import spearmanr

from samples import fulda, lagged, sample, value
from support import shared


def evaluated(function, part=0, **options):
    return lambda s, o: hydroeval.evaluator(function, s, o, **options).ravel()[part]


def kge_part(part):
    return lambda s, o: HydroErr.kge_2009(s, o, return_all=True)[part]


def mape_of_wet_steps(s, o):
    return HydroErr.mape(s[o > 0], o[o > 0]) / 100


PEERS = {
    "nse": [evaluated(hydroeval.nse), HydroErr.nse],
    "kge": [evaluated(hydroeval.kge), HydroErr.kge_2009],
    "r": [evaluated(hydroeval.kge, 1), HydroErr.pearson_r],
    "alpha": [evaluated(hydroeval.kge, 2), kge_part(1)],
    "beta": [evaluated(hydroeval.kge, 3), kge_part(2)],
    "rmse": [evaluated(hydroeval.rmse), HydroErr.rmse],
    "mae": [HydroErr.mae],
    "mape": [mape_of_wet_steps],
    "pbias": [lambda s, o: -evaluated(hydroeval.pbias)(s, o)],
    "log_nse": [evaluated(hydroeval.nse, transform="log")],
    "kge_prime": [evaluated(hydroeval.kgeprime), HydroErr.kge_2012],
}


def posina():
    table = pd.read_csv(shared("data/posina/posina_hourly_1995_1998.csv"))
    return lagged(table.filter(regex="(?i)^(q|flow)").iloc[:, 0].dropna().to_numpy())


def dry_river():
    (file,) = shared("data/camels-us").glob("usgs_streamflow/*/08023080_*")
    flow = np.loadtxt(file, usecols=4) * 0.028316846592
    assert (flow == 0).mean() > 0.05
    return lagged(flow[flow >= 0])


@pytest.fixture(scope="module", params=[fulda, posina, dry_river])
def real(request):
    return request.param()


@pytest.mark.parametrize("name", PEERS)
def test_metrics_agree_with_hydroeval_and_hydroerr(name, real):
    for peer in PEERS[name]:
        expected = peer(real.predicted, real.observed)
        assert value(name, real) == pytest.approx(expected, rel=1e-9, abs=1e-9)


@pytest.mark.parametrize(("name", "error"), [("mse_skill", "mse"), ("mae_skill", "mae")])
def test_skill_is_one_less_the_ratio_of_hydroerrs_errors(name, error, real):
    ours, naive = (
        getattr(HydroErr, error)(flow, real.observed) for flow in (real.predicted, real.reference)
    )
    assert value(name, real) == pytest.approx(1 - ours / naive, rel=1e-9)


def test_non_parametric_kge_agrees_with_hydroeval_where_no_flows_tie(real):
    jitter = np.random.default_rng(0).random((2, len(real))) * 1e-4
    untied = sample(real.observed + jitter[0], real.predicted + jitter[1])
    expected = evaluated(hydroeval.kgenp)(untied.predicted, untied.observed)
    assert value("kge_np", untied) == pytest.approx(expected, abs=1e-9)


def test_non_parametric_kge_ranks_ties_as_scipy_does(real):
    _, _, alpha, beta = hydroeval.evaluator(hydroeval.kgenp, real.predicted, real.observed).ravel()
    r = spearmanr(real.predicted, real.observed).statistic
    expected = 1 - np.linalg.norm([r - 1, alpha - 1, beta - 1])
    assert value("kge_np", real) == pytest.approx(expected, abs=1e-9)


@pytest.mark.parametrize(
    ("name", "settings", "expected"),
    [
        ("fdc_high_bias", {}, -24.676803551609325),
        ("fdc_mid_bias", {"offset": 0}, -13.078572023742622),
        ("fdc_low_bias", {"offset": 0}, 28.09834062419717),
        ("peak_size_error", {"separation_days": 100, "window_days": 0}, 52.20578242343878),
        ("peak_time_error", {"separation_days": 100}, 24 * 1.4736842105263157),
    ],
)
def test_metrics_agree_with_neuralhydrology(name, settings, expected):
    # From its version 1.13 on the same two series. It adds 1e-6 to the curve's denominators.
    assert value(name, fulda(), **settings) == pytest.approx(expected, rel=2e-6)
