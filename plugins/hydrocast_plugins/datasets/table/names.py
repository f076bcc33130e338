"""What a column's header says: its variable, station and unit."""

import re
import unicodedata
from collections.abc import Collection
from dataclasses import dataclass
from functools import lru_cache

from hydrocast_plugins.toolkit.units import UNITS, parse_unit

_NAMES = {
    "time": "time date datetime timestamp dates datesr datum fecha data zeit uhrzeit heure hora "
    "ora zeitstempel datumzeit timeutc datetimeutc timestamputc localtime datelocal",
    "year": "year yr yyyy yy jahr annee ano anno",
    "month": "month mnth mon mo mm monat mois mes mese",
    "day": "day dy dd tag jour dia giorno",
    "hour": "hour hr hh stunde",
    "minute": "minute mi",
    "basin": "basin basinid catchment catchmentid gauge gaugeid gage gageid site siteid siteno "
    "station stationid stationno stationnumber grdcno",
    "area_km2": "area areakm2",
    "latitude": "latitude lat",
    "longitude": "longitude lon long",
    "flow": "flow q qobs qt qo discharge streamflow riverflow riverdischarge runoff flowrate "
    "qls qmm abfluss durchfluss debit caudal portata vazao",
    "precip": "precip p prec prcp precipitation rain rainfall pr ppt pcp rr tp ptot pobs "
    "niederschlag pluie precipitacion lluvia pioggia chuva",
    "temp": "temp t tmean tavg tave tair ta tas tm tg t2m temperature airtemp tempmean "
    "temperatur temperatura",
    "tmin": "tmin tn tasmin mintemp tempmin temperaturemin mintemperature",
    "tmax": "tmax tx tasmax maxtemp tempmax temperaturemax maxtemperature",
    "pet": "pet e pe etp et0 eto ep epot etpot evap potevap potentialevaporation "
    "potentialevapotranspiration evaporation evapotranspiration verdunstung",
    "radiation": "radiation srad rad rs rsds swdown solarradiation globalradiation "
    "shortwaveradiation",
}
NAMES = {name: variable for variable, names in _NAMES.items() for name in names.split()}
FILLERS = {"obs", "observed", "measured", "mean", "avg", "average", "daily", "hourly", "total"}
FILLERS |= {"sum", "air", "2m", "areal", "in", "of", "value"}
# Under these units a short name means something else: P (hPa) is no rain, and q (g/kg) no flow.
OTHER_UNITS = {"pa", "hpa", "kpa", "mb", "mbar", "kgkg", "gkg", "mgl"}

# Columns that follow the flow. As weather they would tell a model the answer.
FLOW_LIKE = re.compile(
    r"^q(?!air)|(^|_)(q|h|w|wl|sim|obs|pred|fc|gh|target)\d*(_|$)|flow|discharge|runoff|abfluss"
    r"|debit|caudal|portata|stage|level|height|pegel|wasserstand|velocity|simul|observ|predict"
    r"|forecast|model|(^|_)(m3_?s|cfs|cms|l_s)(_|$)"
)
BOOKKEEPING = re.compile(
    r"^(id|no|nr|n|row|index|unnamed_\d+|doy|week|period|lead|step|x|y|elevation|altitude)$"
    r"|(^|_)(flag|quality|qc|qa|cd|code|status|grade|symbol|year|time|date)s?(_|$)|^filled_"
)


@dataclass(frozen=True)
class Meaning:
    variable: str = ""  # empty if the header is not recognised
    station: str = ""
    unit: str = ""


def tidy(text: str) -> str:
    """A header in lower case and without accents, its words joined by underscores."""
    plain = "".join(c for c in unicodedata.normalize("NFKD", text) if not unicodedata.combining(c))
    return "_".join(re.findall(r"[^\W_]+", plain.lower()))


def stated_unit(header: str) -> tuple[str, str]:
    """A header's name, and the unit that it has in brackets or after a comma."""
    match = re.fullmatch(r"(.+?)\s*(?:[(\[{]([^(\[{]*)[)\]}]|,\s*([^,]+))", header)
    return (match[1], (match[2] or match[3] or "").strip()) if match else (header, "")


@lru_cache(maxsize=4096)
def recognise(header: str, stations: Collection[str] = ()) -> Meaning:
    variable, colon, station = header.partition(":")
    if colon and variable in UNITS and not stated_unit(station)[1]:
        return Meaning(variable, station.strip())
    name, unit = stated_unit(header[:200])
    if tidy(unit) in OTHER_UNITS:
        return Meaning()
    if tidy(unit) in FILLERS - {"in"}:
        unit = ""
    words = tidy(name).replace("minimum", "min").replace("maximum", "max").split("_")
    for end in range(len(words), 0, -1):
        variable = _variable(words[:end])
        rest = words[end:]
        if variable not in UNITS:
            if variable and not rest:
                return Meaning(variable, unit=unit)
            continue
        # The longest name goes first, so a unit `in` has been taken for a filler.
        if not rest:
            packed = {"qls": "l/s", "qmm": "mm"}.get(words[0], "in" * (words[-1] == "in"))
            return Meaning(variable, unit=unit or packed)
        for start in range(len(rest)):
            label, suffix = rest[:start], " ".join(rest[start:])
            if parse_unit(variable, suffix):
                if words[end - 1] == "in" and not label and parse_unit(variable, f"in {suffix}"):
                    suffix = f"in {suffix}"
                label = [word for word in label if word not in FILLERS]
                return _at_station(variable, words[0], label, unit or suffix, stations)
        if not any(parse_unit(variable, " ".join(words[i:])) for i in range(1, end)):
            return _at_station(variable, words[0], rest, unit, stations)
    numbered = re.fullmatch(r"(p|t|precip|rain|temp)(\d+)", "_".join(words))
    return Meaning(NAMES[numbered[1]], numbered[2], unit) if numbered else Meaning()


def _variable(words: list[str]) -> str:
    kept = "".join(word for word in words if word not in FILLERS)
    if not kept and words in (["obs"], ["observed"]):
        return "flow"
    return NAMES.get(kept, "")


def _at_station(
    variable: str, word: str, label: list[str], unit: str, stations: Collection[str]
) -> Meaning:
    """The words after a name are a station only if they say so: `T_dew` is no air temperature."""
    station = "_".join(label)
    listed = [name for name in stations if tidy(name) == station]
    if not label or (listed and variable != "flow"):
        return Meaning(variable, listed[0] if listed else "", unit)
    if variable == "flow":
        is_gauge = unit and not FLOW_LIKE.search(station) and len(station) > 2
        return Meaning(variable, station, unit) if is_gauge else Meaning()
    is_named = re.fullmatch(r"(station|stn|st|gauge|gage|site)(_.+|\d+)|\d+", station)
    is_rain = variable == "precip" and len(word) > 3
    is_derived = BOOKKEEPING.search(station) or re.search("cum|acc|prob|max|min|lag|day", station)
    return (
        Meaning(variable, station, unit) if is_named or (is_rain and not is_derived) else Meaning()
    )
