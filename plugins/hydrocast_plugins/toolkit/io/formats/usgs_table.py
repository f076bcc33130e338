"""USGS's tables: RDB and the Water Data API's CSV, as downloaded or as a spreadsheet saved them."""

import csv
import io
import re
from dataclasses import replace
from pathlib import Path

import pandas as pd

from hydrocast.sheets import Dialect, LineError, read_text
from hydrocast_plugins.toolkit.io.formats.series import TimeSeries
from hydrocast_plugins.toolkit.io.formats.usgs_cells import readings, site_number
from hydrocast_plugins.toolkit.io.formats.usgs_flow import Readings, discharge

HEADER = re.compile(r'(?mi)^(?!"?#)(?=.*[\t,;|]).*\b(site_no|monitoring_location_id)\b.*')


def read(path: Path) -> list[TimeSeries]:
    """The discharge of each site."""
    text = read_text(path)
    tables = read_readings(path, text, Dialect("dataset"))
    sites = pd.concat(tables).groupby("site") if tables else ()
    return [replace(discharge(rows)[0], name=site_name(text, str(site))) for site, rows in sites]


def site_name(text: str, site: str) -> str:
    """A site's name, from the comments of an RDB file."""
    name = re.search(rf'(?m)^"?#\s+\w+ {site} (.+)', text)
    return name[1].strip(' \t",;') if name else ""


def sites_in(text: str) -> list[str]:
    """The sites that have rows in a file's text."""
    if not (header := HEADER.search(text)):
        return []
    separator = _separator(header[0])
    position = _names(header[0]).index(header[1].lower())
    cell = rf'(?:"[^"\n]*"|[^{separator}\n]*)[{separator}]'
    sites = re.findall(rf'(?mi)^(?!"?#)(?:{cell}){{{position}}}[ "]*((?:USGS-)?\d{{7,15}})\b', text)
    return list(map(site_number, dict.fromkeys(sites)))


def read_readings(path: Path, text: str, dialect: Dialect, site: str = "") -> list[Readings]:
    """The discharge under each header: an RDB file of several sites has several.

    Args:
        path: The file, for messages.
        text: Its content.
        dialect: The user's settings.
        site: Headers with no rows of this site are passed over.
    """
    headers = list(HEADER.finditer(text))
    ends = [*(header.start() for header in headers[1:]), len(text)]
    found = []
    for header, end in zip(headers, ends, strict=False):
        body = re.sub(r'(?m)^"?#.*', "", text[header.end() + 1 : end])
        if site.lstrip("0") in body:
            cells = _cells(path, text.count("\n", 0, header.start()) + 1, header[0], body)
            found += readings(path, cells, dialect, _separator(header[0]))
    return found


def _separator(header: str) -> str:
    return max("\t,;|", key=header.count)


def _names(header: str) -> list[str]:
    return [name.strip(' \xa0"').lower() for name in header.split(_separator(header))]


def _cells(path: Path, header_line: int, header: str, body: str) -> pd.DataFrame:
    separator, names = _separator(header), _names(header)
    last = body.rpartition("\n")[2]
    if re.search(r"\d{7}", last) and last.count(separator) < len(names) - 1:
        line = header_line + body.count("\n") + 1
        raise LineError(path, line, "the file is cut short. Download it again.")
    try:
        table = pd.read_csv(
            io.StringIO(f"{header}\n{body}"),
            sep=separator,
            usecols=range(len(names)),
            index_col=False,
            dtype="str",
            na_filter=False,
            skip_blank_lines=False,
            quoting=csv.QUOTE_NONE if separator == "\t" else csv.QUOTE_MINIMAL,
        )
    except ValueError:
        raise LineError(path, header_line, "a quote below is not closed. Remove it.") from None
    table = table.set_axis(names, axis=1).loc[:, ~pd.Index(names).duplicated()]
    table = table.apply(lambda column: column.str.strip(' \xa0"'))
    table.index += header_line + 1
    return table.assign(place="line " + table.index.astype("str"))
