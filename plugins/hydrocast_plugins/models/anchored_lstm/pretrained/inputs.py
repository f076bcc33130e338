"""The rows of the pretrained network: the features, and then any weather ahead."""

import numpy as np

from hydrocast import Floats, State
from hydrocast_plugins.models.anchored_lstm.pretrained.daily import Daily
from hydrocast_plugins.models.anchored_lstm.pretrained.features import features
from hydrocast_plugins.models.anchored_lstm.pretrained.forecasts import Forecasts, weather_in
from hydrocast_plugins.models.anchored_lstm.pretrained.profile import Profile
from hydrocast_plugins.models.anchored_lstm.pretrained.trust import Trust
from hydrocast_plugins.toolkit.neural.parts import Basin, Inputs


class PretrainedInputs(Inputs):
    def fit(self, basin: Basin, train: slice) -> State:
        """This also takes in the validation period, as a short record needs every day."""
        daily = Daily.of(basin.record)
        profile = Profile.of(daily.part(slice(train.start, None))).state()
        forecasts = _forecasts(basin, daily)
        return {**profile, **Trust.of(forecasts, daily).state()} if forecasts else profile

    def rows(self, basin: Basin) -> Floats:
        daily, profile = Daily.of(basin.record), Profile.from_state(basin.state)
        outlook = _outlook(basin, daily, profile)
        return np.concatenate([features(daily, profile), *outlook], axis=1, dtype=np.float32)


def _forecasts(basin: Basin, daily: Daily) -> Forecasts | None:
    if basin.task.future_weather or not basin.record.weather_runs:
        return None
    issues, leads = np.arange(len(basin.record)), range(basin.leads[-1] + 2)
    return Forecasts.of(basin.task.ahead(basin.record, issues, leads), daily)


def _outlook(basin: Basin, daily: Daily, profile: Profile) -> list[Floats]:
    """The fields of an `Outlook`, each as (steps, days ahead); none if no weather is ahead."""
    if forecasts := _forecasts(basin, daily):
        precip, temp, of_precip, of_temp = Trust.from_state(basin.state)(forecasts)
    elif basin.task.future_weather:
        precip, temp = weather_in(basin.task.ahead(basin.record, np.arange(len(basin.record))))
        of_precip = of_temp = np.ones(precip.shape)
    else:
        return []
    trusts = of_precip * np.isfinite(precip), of_temp * np.isfinite(temp)
    return [precip / profile.norms.precip, temp, *trusts]
