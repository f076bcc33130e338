"""Weather ahead for training: absent, perfect, or as wrong as a real forecast is."""

import torch
from torch import Tensor

from hydrocast import RAIN_CORRELATION, TEMP_ERROR
from hydrocast_plugins.models.anchored_lstm.pretrained.backbone import Outlook
from hydrocast_plugins.models.anchored_lstm.pretrained.trust import temp_trust

FORECAST_SHARE = 0.35  # of the cases; the others get the weather that came
OLD_SHARE = 0.15  # of the forecasts, which come from a run of some days ago
SHORT_SHARE = 0.15  # of the cases, whose weather ends before the last lead
USUAL_ROOT = 0.6  # the mean root of rain, in days of usual precipitation


def draw_outlook(precip: Tensor, temp: Tensor, other_precip: Tensor) -> Outlook:
    """From the weather that came, and rain from another time, each as (days, cases)."""
    days, cases = precip.shape
    is_forecast = torch.rand(cases) < FORECAST_SHARE
    # Some forecasts are better than the usual ones, and some worse.
    wrongness = is_forecast * (0.6 * torch.randn(cases) - 0.15).exp()
    skipped = torch.randint(10, (cases,)) * (torch.rand(cases) < OLD_SHARE)
    ages = (torch.arange(days)[:, None] + skipped).clamp(max=len(RAIN_CORRELATION) - 1)
    correlation = torch.tensor(RAIN_CORRELATION)[ages] ** wrongness
    root, other = (values.nan_to_num().sqrt() - USUAL_ROOT for values in (precip, other_precip))
    root = USUAL_ROOT + correlation * root + (1 - correlation**2).clamp(min=0).sqrt() * other
    rain = root.relu() ** 2 * (0.25 * is_forecast * torch.randn(cases)).exp()
    error = torch.tensor(TEMP_ERROR)[ages] * wrongness.sqrt()
    # A forecast that is too warm on one day tends to be so on the next.
    noise = 0.6 * torch.randn(cases) + 0.8 * torch.randn(days, cases)
    length = torch.randint(1, days + 1, (cases,)).where(torch.rand(cases) < SHORT_SHARE, days)
    is_given = torch.arange(days)[:, None] < length
    # Some archives hold only one of the two variables.
    has_rain, has_temp = torch.rand(2, cases) > torch.tensor([[0.02], [0.2]]) * is_forecast
    return Outlook(
        rain,
        temp.nan_to_num() + error * noise,
        correlation * (is_given & has_rain & ~precip.isnan()),
        temp_trust(error) * (is_given & has_temp & ~temp.isnan()),
    )
