"""One basin's model in a run folder, and new data brought to the form that it was fitted on."""

from dataclasses import replace

import pandas as pd

from hydrocast.base.errors import HydrocastError
from hydrocast.base.times import format_step
from hydrocast.data.record import Record
from hydrocast.data.variables import UPSTREAM, columns_of
from hydrocast.engine.experiment import Experiment
from hydrocast.evaluation.forecaster import Forecaster
from hydrocast.results.run_folder import Run
from hydrocast.results.weather_state import WeatherState


class SavedModel:
    def __init__(self, run: Run, experiment: Experiment, basin: str) -> None:
        self.fitted = run.basins[run.basins["basin"] == basin].iloc[0]
        self.series = run.series(basin).set_index("time")  # the run's record and forecasts
        self.flow_unit: str | None = self.fitted["flow_unit"] or None
        model, inputs = experiment.model, self.fitted["weather"].splitlines()
        self.weather, state = WeatherState.split(run.state(basin))
        self.forecaster = Forecaster(model, state, experiment.task, experiment.cleaning, inputs)
        key = f"model {run.config['model']['name']}"
        self.code_has_changed = run.manifest["plugins"].get(key) != experiment.code[key]

    def conformed(self, record: Record) -> Record:
        """New data on the run's clock, with the same inputs known ahead."""
        step = pd.Timedelta(seconds=int(self.fitted["step_seconds"]))
        if record.step != step:
            raise HydrocastError(
                f"The data has a step of {format_step(record.step)}, and the model was fitted on "
                f"{format_step(step)}. Resample the data, or run the experiment again on it."
            )
        record = _with_dead_gauges(record, columns_of([UPSTREAM], self.forecaster.inputs))
        if missing := [column for column in self.forecaster.inputs if column not in record.data]:
            raise HydrocastError(
                f"The data lacks {', '.join(missing)}, which the model was fitted on. "
                f"It has {', '.join(record.data.columns)}. Add the missing columns."
            )
        if pd.notna(offset := self.fitted["utc_offset"]):
            # Times that state no clock are taken to be on the run's.
            record = replace(record.on_clock(float(offset)), utc_offset=float(offset))
        record = self.weather.bias(record) if self.weather else record
        return replace(record, known_ahead=tuple(self.fitted["known_ahead"].splitlines()))


def _with_dead_gauges(record: Record, upstream: list[str]) -> Record:
    """An upstream gauge that the new data lacks is one that sent nothing."""
    columns = list(dict.fromkeys([*record.data.columns, *upstream]))
    filled = record.filled.reindex(columns=columns, fill_value=False)
    return replace(record, data=record.data.reindex(columns=columns), filled=filled)
