import math

import numpy as np
import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st

from hydrocast import Record, Task, Training, plugin
from hydrocast_plugins.models.anchored_lstm.calibration import Calibration
from hydrocast_plugins.models.anchored_lstm.features import Norms, features
from hydrocast_plugins.models.anchored_lstm.network import Network
from hydrocast_plugins.models.anchored_lstm.objective import Basin, Objective
from hydrocast_plugins.models.anchored_lstm.river import LEVELS, Ratios, River
from hydrocast_plugins.toolkit.scaling import Target
from support import river

RECORD = Record.from_frame("a", river(400))


def basin_of(record, loss):
    task = Task((1, 2), False, loss=loss)
    training = Training(task, slice(0, 300), slice(300, 400), 0)
    own = River.of(record, record.flow, training, np.empty(0))
    return Basin(record, training, own, record.flow, own.inputs(record, record.flow, task))


def test_the_blend_by_hand():
    loss = plugin("loss", "blend", squared=0.5, logarithmic=2)
    expected = 2 + 0.5 * 4 + 2 * math.log(3.001 / 1.001)
    assert loss(np.array([3.0, 0]), np.array([1.0, 0])) == pytest.approx(expected / 2)


@given(st.integers(0, 360), st.sampled_from([0, 1, 3, 30]))
def test_a_row_needs_no_later_flow_and_no_weather_past_the_horizon(issue, horizon):
    norms, cut = Norms(3.0, 0.2, 2.0), RECORD.head(issue + 1 + horizon).without_flow_from(issue + 1)
    whole = features(RECORD, RECORD.flow, norms, horizon)
    assert features(cut, cut.flow, norms, horizon)[issue] == pytest.approx(whole[issue])


def test_an_untrained_network_is_persistence():
    median, mean, _ = Network(7, 2, 4, 4)(torch.randn(8, 3, 5), torch.randn(3, 7), torch.ones(2, 1))
    assert not median.any() and not mean.any()


def test_each_term_is_divided_by_the_error_of_persistence():
    def untrained(**weights):
        basin = basin_of(RECORD, plugin("loss", "blend", **weights))
        network = Network(basin.inputs.shape[1], 2, 4, 4).eval()
        with torch.no_grad():
            return Objective([basin], "train", torch.device("cpu")).whole(network)

    plain = untrained(squared=0, logarithmic=0)
    assert untrained(squared=0.5, logarithmic=2) - plain == pytest.approx(2.5, rel=1e-3)


def test_calibration_widens_bands_that_are_too_narrow():
    basin = basin_of(RECORD, plugin("loss", "mae"))
    anchor = np.full(20_000, 100.0)
    flows = anchor[:, None] * np.random.default_rng(0).lognormal(0, 0.2, (20_000, 1))
    normal = np.array([-1.645, -1.282, -0.674, 0.674, 1.282, 1.645])
    zero = np.zeros_like(flows)
    ratios = Ratios(zero, zero, zero + 0.1 * normal[:, None, None])
    found = Calibration.of(ratios, flows, anchor, basin.river, Target(plugin("loss", "mae"), 1))
    assert found.stretch[:, 0] == pytest.approx([2] * len(LEVELS), rel=0.05)
