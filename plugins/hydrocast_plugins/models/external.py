"""Another system's forecasts, judged like a model's own."""

from collections.abc import Mapping
from dataclasses import dataclass

from hydrocast import (
    Dataset,
    Floats,
    Forecast,
    HydrocastError,
    Loader,
    Model,
    Positions,
    Record,
    State,
    Task,
)
from hydrocast_plugins.toolkit.io.flow_forecasts.settings import Imported


@dataclass(frozen=True, kw_only=True)
class External(Imported, Model):
    """Another system's forecasts by issue time and lead: single values, quantiles or members."""

    group = "model"
    needs_training = False
    imports_forecasts = True

    def check(self, task: Task) -> None:
        if task.future_weather:
            raise HydrocastError(
                "An imported forecast is judged as it was issued. Use protocol=rolling, without "
                "protocol.future_weather. For a simulation, see model=hec_hms."
            )

    def with_forecasts(self, loaders: Mapping[str, Loader], dataset: Dataset) -> dict[str, Loader]:
        from hydrocast_plugins.toolkit.io.flow_forecasts.loading import with_imported

        return with_imported(loaders, dataset, self)

    def forecast(
        self, state: State, record: Record, issues: Positions, task: Task
    ) -> Floats | Forecast:
        if not (runs := record.flow_runs):
            raise HydrocastError(
                "external cannot be a part of another model. To join its forecasts with the "
                "default model's, use model.external.path=FILE."
            )
        values = runs.at(record.time_at(issues), task.leads)
        if runs.levels:
            quantiles = {level: values[..., place] for place, level in enumerate(runs.levels)}
            return Forecast(quantiles.pop(0.5), quantiles=quantiles)
        return Forecast.from_members(values) if values.shape[2] > 1 else values[..., 0]


PLUGINS = {"external": External}
