"""Forecast from the latest observation, with a saved model or with the one that ships.

examples:
  hydrocast forecast runs/river                           from the run's own data file
  hydrocast forecast runs/river dataset.path=latest.csv out=tomorrow.csv
  hydrocast forecast dataset.path=new_gauge.csv           with no run, from daily data
"""

import argparse
from datetime import timedelta, timezone

import pandas as pd

from hydrocast.api.latest import latest_forecasts
from hydrocast.base.times import format_time
from hydrocast.cli import print_errors
from hydrocast.data.record import DAY
from hydrocast.results.run_folder import Run
from hydrocast.results.units import common_unit

SHOWN_QUANTILES = ("q05", "q95")


def configure(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("folder", nargs="?", metavar="RUN_DIR")
    parser.add_argument("overrides", nargs="*", metavar="KEY=VALUE")


def main(options: argparse.Namespace) -> int:
    run, table, failures, file, source = latest_forecasts(
        options.folder, options.overrides, always_write=True
    )
    if not table.empty:
        saved = f"Written to {file}" if file else "To save it, add out=FILE.csv."
        print(f"{_text(table, run)}\nRead from {source}\n{saved}", flush=True)
    return print_errors(failures)


def _flow(flow: float) -> str:
    return f"{flow:.0f}" if abs(flow) >= 100 else f"{flow:#.3g}"


def _clock(utc_offset: float) -> str:
    if pd.isna(utc_offset):
        return "as in the data, which states no clock"
    return f"in {timezone(timedelta(hours=utc_offset))}"


def _text(table: pd.DataFrame, run: Run | None) -> str:
    quantiles = [c for c in table.columns if c[0] == "q" and c not in SHOWN_QUANTILES]
    members = table.filter(regex="^member_").columns
    shown = table.drop(columns=[*quantiles, *members, "flow_unit", "utc_offset", "reason"])
    if table["flow_unit"].nunique() > 1:
        shown["flow_unit"] = table["flow_unit"].replace("", "unstated")
    if table["utc_offset"].nunique(dropna=False) > 1:
        shown["clock"] = table["utc_offset"].map(_clock)
    unit = common_unit(table) or "the unit of the data"
    if "mean" in shown:
        shown = shown.rename(columns={"predicted": "median"})
    skills = dict.fromkeys(shown.filter(like="skill").columns, "{:z.2f}".format)
    times = dict.fromkeys(["issue_time", "valid_time"], format_time)
    lines = [
        shown.to_string(
            index=False, formatters={**skills, **times}, float_format=_flow, na_rep="-"
        ),
        f"Flow is in {unit}, and q05 to q95 is a 90% interval."
        + " In the file, the median is called predicted." * ("mean" in shown),
    ]
    if len(members):
        lines.append("The volume is the mean flow times the seconds since the issue: m³ for m³/s.")
    if run is None:
        return "\n".join(
            [*lines, "It is untested on this river. 'hydrocast run' tests and tunes it."]
        )
    lines.append(
        f"A skill above 0 means that the model beat {run.manifest['reference']} in its test."
    )
    if "clock" not in shown and (run.basins["step_seconds"] < DAY.total_seconds()).any():
        lines.append(f"Times are {_clock(table['utc_offset'].iloc[0])}.")
    if run.saw_weather_ahead:
        lines.append("It was earned with the observed weather ahead, so it is an upper bound.")
    return "\n".join(lines)
