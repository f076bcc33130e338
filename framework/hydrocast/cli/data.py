"""Show what a dataset holds: span, step, units, gaps and suspect values.

examples:
  hydrocast data dataset.path=river.csv
  hydrocast data dataset.path=river.csv clean.max_gap=3 out=as_read.csv
  hydrocast data dataset=camels_us dataset.path=camels-us

It takes the settings of 'hydrocast run'. With out=FILE.csv it writes the records as a table that
dataset=table reads: in mm per step, °C and, if the source states the flow's unit, m³/s.
"""

import argparse

import pandas as pd

from hydrocast.api.data import inspect_dataset
from hydrocast.base.times import format_time
from hydrocast.cli import print_errors
from hydrocast.config.composition import compose
from hydrocast.data.inspection import Inspection
from hydrocast.data.suspects import SUSPECT

MOST_IN_FULL = 3  # basins
MOST_LINES = 5  # of one kind of stretch, or of notes


def configure(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("overrides", nargs="*", metavar="KEY=VALUE")


def main(options: argparse.Namespace) -> int:
    values = compose(options.overrides)
    found = inspect_dataset(values)
    if len(variables := found.variables):
        is_unstated = (variables["variable"] == "flow") & (variables["unit"] == "")
        variables.loc[is_unstated, "unit"] = "unstated"
    if len(found.basins) > MOST_IN_FULL:
        print(_overview(found))
    elif len(found.basins):
        print("\n\n".join(_in_full(found, row) for _, row in found.basins.iterrows()))
    if len(found.basins) and values.get("out"):
        print(f"\nWrote {values['out']}", flush=True)
    return print_errors([f"{basin}: {reason}" for basin, reason in found.failures.to_numpy()])


def _in_full(found: Inspection, basin: pd.Series[str]) -> str:
    variables = found.variables[found.variables["basin"] == basin["basin"]]
    stretches = found.stretches[found.stretches["basin"] == basin["basin"]]
    area = f"{basin['area_km2']:g} km²" if pd.notna(basin["area_km2"]) else ""
    lines = [
        ", ".join(filter(None, [basin["basin"], basin["name"], area])),
        f"{_span(basin)}: {basin['steps']} steps of {basin['step']}",
        *basin["notes"].splitlines(),
        "",
        _text(variables.drop(columns="basin")),
        "",
    ]
    shown = stretches[(stretches["variable"] == "flow") | (stretches["kind"] != "gap")]
    for (variable, kind), same_kind in shown.groupby(["variable", "kind"], sort=False):
        lines.append(
            f"{'Gaps in' if kind == 'gap' else f'Suspect ({kind})'} {variable}: {len(same_kind)}"
        )
        for _, row in same_kind.nlargest(MOST_LINES, "steps").sort_values("start").iterrows():
            length = f", {row['steps']} steps" if row["steps"] > 1 else ""
            lines.append(f"  {_span(row)}{length}{'' if kind == 'gap' else f': {row.value:g}'}")
    if not stretches["kind"].isin(SUSPECT).any():
        lines.append("No suspect values.")
    return "\n".join(lines)


def _overview(found: Inspection) -> str:
    variables, stretches = found.variables, found.stretches
    is_flow = variables["variable"] == "flow"
    flow = variables[is_flow].set_index("basin")
    table = found.basins.set_index("basin")[["start", "end", "step", "area_km2"]]
    table = table.join(flow[["mean", "missing", "gaps"]].add_prefix("flow_"))
    table["weather_missing"] = (
        variables["missing"].mask(is_flow, 0).groupby(variables["basin"]).sum()
    )
    table["filled"] = variables.groupby("basin")["filled"].sum()
    for kind in SUSPECT:
        counts = stretches["basin"][stretches["kind"] == kind].value_counts()
        table["step_change" if kind == "step" else kind] = counts.reindex(table.index, fill_value=0)
    units = variables[["variable", "unit"]].drop_duplicates().to_numpy()
    if flow["unit"].nunique() > 1:
        table["flow_unit"] = flow["unit"]
    notes = found.basins["notes"].str.split("\n").explode().value_counts().drop("", errors="ignore")
    return "\n".join(
        [
            _text(table.reset_index()),
            "",
            f"{len(table)} basins with {', '.join(f'{v} ({u})' if u else v for v, u in units)}.",
            *(f"{count} of them: {note}" for note, count in notes.head(4 * MOST_LINES).items()),
            "For one basin's gaps and suspect values, add dataset.basins=ID.",
        ]
    )


def _span(row: pd.Series) -> str:
    return " to ".join(dict.fromkeys(format_time(row[end]) for end in ("start", "end")))


def _text(table: pd.DataFrame) -> str:
    times = table.select_dtypes("datetime").map(format_time, na_action="ignore")
    table = table.assign(**{name: times[name] for name in times.columns}).dropna(axis=1, how="all")
    return table.to_string(index=False, na_rep="-", float_format="{:.5g}".format)
