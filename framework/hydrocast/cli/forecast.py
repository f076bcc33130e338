"""Forecast from the latest observation with a saved model, and write the forecast as CSV.

examples:
  hydrocast forecast runs/river                           from the run's own data file
  hydrocast forecast runs/river dataset.path=latest.csv out=tomorrow.csv
"""

import argparse
import sys
from pathlib import Path

from hydrocast.api.latest import latest_forecasts
from hydrocast.errors import HydrocastError
from hydrocast.files import write_csv
from hydrocast.record import format_time
from hydrocast.run_folder import find_runs

HEADER = b'"basin","issue_time","lead","valid_time","predicted"'
SHOWN_QUANTILES = ("q05", "q95")


def configure(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("folder", type=Path, metavar="RUN_DIR")
    parser.add_argument("overrides", nargs="*", metavar="KEY=VALUE")


def main(options: argparse.Namespace) -> int:
    outs = [own.removeprefix("out=") for own in options.overrides if own.startswith("out=")]
    overrides = [own for own in options.overrides if not own.startswith("out=")]
    table, failures = latest_forecasts(options.folder, overrides)
    if not table.empty:
        (run,) = find_runs(options.folder)
        name = f"forecast_{table['issue_time'].max():%Y-%m-%d_%H%M}.csv"
        out = Path(outs[-1]).expanduser() if outs else run.path
        out = out / name if out.is_dir() else out
        if out.exists():
            with out.open("rb") as file:
                if file.read(len(HEADER)) != HEADER:
                    raise HydrocastError(
                        f"{out} exists and is not a forecast. Choose another out=FILE.csv."
                    )
        times = {column: table[column].map(format_time) for column in ("issue_time", "valid_time")}
        table = table.assign(**times)
        write_csv(table, out)

        hidden = [c for c in table.columns if c.startswith("q") and c not in SHOWN_QUANTILES]
        shown = table.drop(columns=hidden)
        if "mean" in shown:
            shown = shown.rename(columns={"predicted": "median"})
        print(shown.to_string(index=False, float_format="{:.3f}".format, na_rep="-"))
        print(
            f"Flow in m³/s; q05 to q95 is a 90% interval. Skill above 0 beat {run.manifest['reference']} in the test."
        )
        if run.saw_weather_ahead:
            print("That skill was earned with the observed weather ahead, so it is an upper bound.")
        print(f"Written to {out}", flush=True)
    for failure in failures:
        print(f"error: {failure}", file=sys.stderr)
    return 1 if failures else 0
