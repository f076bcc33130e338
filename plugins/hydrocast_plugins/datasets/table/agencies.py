"""What agencies mean by column names and codes of their own. Names are as `tidy` gives them."""

import re
from typing import NamedTuple

from hydrocast.sheets import Row
from hydrocast_plugins.toolkit.io.column_names import stated_unit, tidy


class Convention(NamedTuple):
    """A column that shows the flow and its unit.

    Attributes:
        name: A pattern for the column's name.
        beside: Other columns that must be there. `{}` stands for the name.
        code: If the column says what each row holds, a pattern for the rows of flow.
    """

    name: str
    unit: str
    beside: str = ""
    code: str = ""


CONVENTIONS = [
    Convention(r"(\w*[_x])?00060(_(mean|max|min|maximum|minimum|\d{5}))?", "cfs"),  # USGS
    Convention("flow|flow_inst|discharge|q", "cfs", "agency_cd site_no {}_cd"),
    Convention("parameter_code|parameter_cd|parm_cd", "cfs", code="60"),
    Convention("discharge_vol(_obs)?", "m³/s"),  # CAMELS-CH, -DE and -GB
    Convention("discharge_spec(_obs)?", "mm"),
    Convention("qobs", "m³/s", "ckhs qceq qcol"),  # LamaH
    Convention("param", "m³/s", "sym", code="1"),  # Water Survey of Canada
    Convention("grandeur_hydro(_elab)?", "l/s", code="q|qmn?j"),  # Hub'Eau
    Convention("measure", "m³/s", "datetime value", code=r".*flow_[mi]_\d+_m3s.*"),  # England
]


def convention(name: str, header: Row) -> Convention | None:
    """The convention that the column `name` of a `header` follows, if any."""
    name = tidy(stated_unit(name)[0])
    present = set(map(tidy, header))
    for found in CONVENTIONS:
        if re.fullmatch(found.name, name) and present.issuperset(found.beside.format(name).split()):
            return found
    return None
