import pytest
import torch

import hydrocast
from support import refusal, river, run, save

NAMES = ["gru", "tcn", "transformer"]


@pytest.mark.parametrize("name", NAMES)
def test_it_learns_that_rain_raises_the_flow(name):
    # Tomorrow's flow is a linear function of what is known today.
    settings = {"name": name, "epochs": 8, "batch_size": 64}
    result = run(f"dataset.path={save(river())}", "protocol.leads=1", model=settings)
    assert result.medians()["mae_skill"].item() > 0.6


@pytest.mark.parametrize("name", NAMES)
@pytest.mark.parametrize("window", [1, 7, 30])
def test_it_reads_each_step_of_its_own_window_and_no_other(name, window):
    torch.manual_seed(0)
    network = hydrocast.plugin("model", name, window=window).network(3, 2).double()
    windows = torch.randn(2, window, 3, dtype=torch.double, requires_grad=True)
    network(windows)[0].sum().backward()
    assert (windows.grad[0] != 0).all()
    assert (windows.grad[1] == 0).all()


def test_the_strided_blocks_are_dilated_causal_convolutions():
    network = hydrocast.plugin("model", "tcn", window=27).network(3, 2)
    windows = torch.randn(4, 27, 3)
    steps = network.embedding(windows)
    for dilation, (first, *rest) in zip([1, 3, 9], network.blocks, strict=True):
        filters = first.weight.unflatten(1, (3, -1)).mT
        padded = torch.nn.functional.pad(steps.mT, (2 * dilation, 0))
        convolved = torch.conv1d(padded, filters, first.bias, dilation=dilation).mT
        steps = steps + torch.nn.Sequential(*rest)(convolved)
    torch.testing.assert_close(network(windows), network.head(steps[:, -1]))


def test_heads_must_divide_the_units(capsys):
    line = refusal(capsys, "run", "model=transformer", "model.heads=5")
    assert "Make model.units a multiple of model.heads" in line
