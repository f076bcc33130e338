"""ZRXP, the exchange format of Kisters' WISKI."""

import re
from dataclasses import dataclass, field
from pathlib import Path

import pandas as pd

from hydrocast.sheets import LineError, read_text
from hydrocast_plugins.toolkit.io.clocks import fixed_offset, is_zone
from hydrocast_plugins.toolkit.io.formats.series import TimeSeries, not_a_record, numbers, times

# A keyword runs straight into its value.
FIELD = re.compile(r"(?i)\s*(SANR|SNAME|CNAME|CUNIT|RINVAL|TZ|LAYOUT|REXCHANGE|TSPATH|TSNAME)(.*)")
USUAL_GAP = "-777"
UNSET = "*"  # as Bavaria's exports fill the fields that they do not use


@dataclass
class _Block:
    header: dict[str, str] = field(default_factory=dict)
    rows: dict[int, list[str]] = field(default_factory=dict)  # by line


def read(path: Path) -> list[TimeSeries]:
    """Each block of a header and its rows."""
    blocks: list[_Block] = []
    for number, line in enumerate(map(str.strip, read_text(path).split("\n")), 1):
        if line.startswith("#") and not line.startswith("##"):
            matches = map(FIELD.match, re.split(r"[|;]\*[|;]", line[1:]))
            fields = {match[1].upper(): match[2].strip() for match in matches if match}
            # A header may follow one that has no rows.
            if not blocks or (fields and blocks[-1].rows) or blocks[-1].header.keys() & fields:
                blocks.append(_Block())
            blocks[-1].header.update(fields)
        elif line and blocks and not line.startswith("#"):
            blocks[-1].rows[number] = line.split()
    return [_series(path, block) for block in blocks if block.rows]


def _series(path: Path, block: _Block) -> TimeSeries:
    header = {key: value for key, value in block.header.items() if value != UNSET}
    lines = list(block.rows)
    layout = re.findall(r"\w+", header.get("LAYOUT", "timestamp,value").lower())
    if "forecast" in layout or "member" in layout:
        raise not_a_record(path, f"its LAYOUT is {header['LAYOUT']}")
    if not {"timestamp", "value"} <= set(layout):
        raise LineError(path, lines[0], "the LAYOUT has no timestamp and value. Export both.")

    def column(name: str) -> list[str]:
        position = layout.index(name)
        return ["".join(row[position : position + 1]) for row in block.rows.values()]

    stamps = [
        text.ljust(14, "0") if len(text) in (8, 10, 12) else text for text in column("timestamp")
    ]
    for line, stamp in zip(lines, stamps, strict=True):
        if len(stamp) != 14:
            raise LineError(path, line, f"'{stamp:.40}' is not a time as yyyymmddhhmm. Correct it.")
    index = times(path, [s[:8] for s in stamps], lines, "%Y%m%d") + pd.to_timedelta(
        [f"{s[8:10]}:{s[10:12]}:{s[12:]}" if s.isdigit() else "NaT" for s in stamps]
    )
    if index.hasnans:
        raise LineError(path, lines[index.isna().argmax()], "the time is no number. Correct it.")
    values = numbers(path, column("value"), lines, [header.get("RINVAL", USUAL_GAP), USUAL_GAP])
    # A path is /site/station/parameter/series.
    *_, station, parameter, kind = ["", "", *header.get("TSPATH", "").split("/")]
    label = header.get("CNAME", parameter), header.get("TSNAME", kind)
    clock = header.get("TZ", "")
    return TimeSeries(
        path=path,
        station=header.get("SANR") or station or header.get("REXCHANGE") or path.stem,
        parameter=" ".join(filter(None, label)),
        values=pd.Series(values, index),
        unit=header.get("CUNIT", ""),
        utc_offset=fixed_offset(clock),
        zone=clock if is_zone(clock) else None,
        name=header.get("SNAME", ""),
    )
