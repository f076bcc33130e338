"""Tables as people save or type them: finding the cells, and reading dates and numbers.

These names are public, for the readers of any plugin.
"""

from hydrocast.base.text import read_text, unpacked
from hydrocast.sheets.dates import (
    NOT_MONTHLY,
    SERIAL,
    date_position,
    is_date,
    parse_times,
    with_clock,
)
from hydrocast.sheets.errors import LineError, cut_short, first_line, no_header
from hydrocast.sheets.keyed import filled_cells, match_ids, plain_name, read_keyed
from hydrocast.sheets.layout import Layout, Row
from hydrocast.sheets.numbers import (
    FILL_VALUE,
    MISSING_NUMBERS,
    Numbers,
    holds_numbers,
    stated_number,
)
from hydrocast.sheets.sheet import SUFFIXES, WORKBOOKS, Dialect, Sheet, find_sheet, read_sheet
from hydrocast.sheets.zones import HOURS_FROM_UTC

__all__ = [
    "FILL_VALUE",
    "HOURS_FROM_UTC",
    "MISSING_NUMBERS",
    "NOT_MONTHLY",
    "SERIAL",
    "SUFFIXES",
    "WORKBOOKS",
    "Dialect",
    "Layout",
    "LineError",
    "Numbers",
    "Row",
    "Sheet",
    "cut_short",
    "date_position",
    "filled_cells",
    "find_sheet",
    "first_line",
    "holds_numbers",
    "is_date",
    "match_ids",
    "no_header",
    "parse_times",
    "plain_name",
    "read_keyed",
    "read_sheet",
    "read_text",
    "stated_number",
    "unpacked",
    "with_clock",
]
