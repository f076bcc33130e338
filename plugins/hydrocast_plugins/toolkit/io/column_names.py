"""What a column's header says: its variable, station and unit."""

import re
import unicodedata
from collections.abc import Collection
from dataclasses import dataclass
from functools import lru_cache

from hydrocast_plugins.toolkit.io.units import UNITS, parse_unit

_NAMES = {
    "time": "time date datetime timestamp dates datesr datum fecha data zeit uhrzeit heure hora "
    "ora zeitstempel datumzeit timeutc datetimeutc timestamputc localtime datelocal "
    "fechayhora",
    "year": "year yr yyyy yy jahr annee agno ano anno",
    "month": "month mnth mon mo mm monat mois mes mese",
    "day": "day dy dd tag jour dia giorno",
    "doy": "doy dayofyear jday julianday",
    "hour": "hour hr hh stunde",
    "minute": "minute mi",
    "basin": "basin basinid catchment catchmentid gauge gaugeid gage gageid site siteid siteno "
    "station stationid stationno stationnumber grdcno monitoringlocationid codestation "
    "stationsnummer codigoestacion",
    "area_km2": "area areakm2",
    "latitude": "latitude lat",
    "longitude": "longitude lon long",
    "flow": "flow q qobs qt qo discharge streamflow riverflow riverdischarge runoff flowrate "
    "qmean qavg abfluss durchfluss debit caudal portata vazao pretok prutok przeplyw "
    "vattenforing vannforing virtaama afvoer debiet расход",
    "precip": "precip p prec prcp precipitation rain rainfall pr ppt pcp rr tp ptot pobs "
    "niederschlag pluie precipitacion lluvia pioggia chuva",
    "temp": "temp t tmean tavg tave tair ta tas tm tg t2m temperature airtemp tempmean "
    "temperatur temperatura",
    "tmin": "tmin tn tasmin mintemp tempmin temperaturemin mintemperature",
    "tmax": "tmax tx tasmax maxtemp tempmax temperaturemax maxtemperature",
    "pet": "pet e pe etp et0 eto ep epot etpot potet evap potevap potentialevaporation "
    "potentialevapotranspiration evaporation evapotranspiration verdunstung",
    "radiation": "radiation srad rad rs rsds swdown solarradiation globalradiation "
    "shortwaveradiation radiationglobal",
    "net_solar_radiation": "netsolarradiation",
    "wind": "wind windspeed",
    "humidity": "humidity relativehumidity",
    "pressure": "pressure airpressure",
    "vapour_pressure": "vapourpressure vaporpressure",
}
NAMES = {name: variable for variable, names in _NAMES.items() for name in names.split()}
# Weather of any unit.
AS_THEY_STAND = ("wind", "humidity", "pressure", "vapour_pressure", "net_solar_radiation")
FILLERS = {"obs", "observed", "measured", "mean", "avg", "average", "daily", "hourly", "total"}
FILLERS |= {"sum", "air", "2m", "areal", "value", "amount", "depth", "rate", "inst"}
EXTREMES = {"min": "min", "minimum": "min", "max": "max", "maximum": "max"}
UNCLEAR_UNITS = {"mgd", "gpm", "af", "acft"}  # to be refused, not taken for part of a name
# Under these units a short name means something else: P (hPa) is no rain, and q (g/kg) no flow.
OTHER_UNITS = {"pa", "hpa", "kpa", "mb", "mbar", "kgkg", "gkg", "mgl"}

UNKNOWN = "not known as the flow or as weather"

# These patterns are for names as `tidy` gives them.
VALUE = re.compile(
    r"((daily|mean|obs)_)?(values?|valeur|valore?|werte?|varde|verdi|waarde|result|mean)"
    r"|(tages)?mittel(wert)?|messwert|resultat_obs(_elab)?"
)
FLOW_WORD = re.compile(
    r"flow|discharge|runoff|abfluss|durchfluss|debit|caudal|portata|vazao|vattenforing|(^|_)q(_|$)"
)
NOT_OBSERVED = re.compile(
    r"sim(_|$|ul)|(^|_)(q?mod|q?pred|q?fc|q?calc?|next|lead|lag)\d*(_|$)|predict|forecast|model"
    r"|tomorrow|baseflow"
)
OTHER_QUANTITY = re.compile(
    r"level|stage|height|wasserstand|vattenstand|vannstand|hauteur|nivel|livello|vodostaj|storage"
    r"|veloci|evapor|turbid|sediment|conductiv|temperat|precip|rain(fall|_|$)|niederschlag|snow|soil"
    r"|^(h|w|wl|gh|swe|pegel|cota|depth)(_|$)|(^|_|x)000(?!60)[1-9]\d(_|$)"
)
# After a variable's name, these words make it something else than a station's values.
DERIVED = re.compile(
    r"cum|acc|prob|max|min|day|anom|percent|quantile|stdev|stddev|uncert|(^|_)(std|sd|var|variance"
    r"|cv|median|err|error|pct|[pq]\d+|range|count|hours|duration|index|type|source|qual|actual"
    r"|eff|effective|excess|snow|frac|fraction|ytd|normal|future|ahead|week|month|\d+[dh])(_|$)"
)
BOOKKEEPING = re.compile(
    r"^(id|no|nr|n|row|index|unnamed_\d+|week|period|lead|step|x|y|elevation|altitude)$"
    r"|(^|_)(flag|quality|qc|qa|cd|code|status|grade|symbol|area|year|time|date)s?(_|$)"
)


@dataclass(frozen=True)
class Meaning:
    variable: str = ""  # empty if the header is not recognised
    station: str = ""
    unit: str = ""


@dataclass(frozen=True)
class Column:
    position: int
    header: str
    variable: str
    station: str = ""
    unit: str = ""
    left_out: str = ""  # the reason

    @property
    def name(self) -> str:
        return f"{self.variable}:{self.station}" if self.station else self.variable


@lru_cache(maxsize=4096)
def tidy(text: str) -> str:
    """A header in lower case and without accents, its words joined by underscores."""
    plain = "".join(c for c in unicodedata.normalize("NFKD", text) if not unicodedata.combining(c))
    return "_".join(re.findall(r"[^\W_]+", plain.lower()))


def stated_unit(header: str) -> tuple[str, str]:
    """A header's name, and the unit that it has in brackets or after a comma."""
    name, *asides = re.split(r"\s*[(\[{,]\s*(?=\S)", header[:200])
    units = []
    for aside in asides:
        inside, after = re.split(r"[)\]}]|$", aside, maxsplit=1)
        if set(tidy(inside).split("_")) <= FILLERS | EXTREMES.keys():
            after = f" {inside}{after}"
        elif not re.fullmatch(r"(?i)dygn|\d+ ?(min|h)", inside.strip()):  # the step, not a unit
            units.append(inside.strip())
        name += after
    known = [unit for unit in units if any(parse_unit(variable, unit) for variable in UNITS)]
    return name.strip(), next(iter(known or units), "")


def is_value_name(header: str) -> bool:
    """Whether a header, such as `Value`, says that the column holds values, but not of what."""
    return bool(VALUE.fullmatch(tidy(stated_unit(header)[0])))


def names_flow(text: str) -> bool:
    return bool(FLOW_WORD.search(tidy(text))) or recognise(text).variable == "flow"


def _is_other_unit(unit: str) -> bool:
    return tidy(unit).replace("_", "") in OTHER_UNITS


@lru_cache(maxsize=4096)
def recognise(header: str, stations: Collection[str] = ()) -> Meaning:
    name, unit = stated_unit(header)
    variable, colon, station = name.partition(":")
    if colon and variable in (*UNITS, *AS_THEY_STAND):
        return Meaning(variable, station.strip(), unit)
    if colon and (plain := recognise(variable)).unit and not plain.station:  # precip_mm:daymet
        return Meaning(plain.variable, station.strip(), plain.unit)
    if (
        tidy(name) == "potential_evaporation_sum"
    ):  # Caravan's ERA5-Land series, far too high for pet
        return Meaning()
    name = re.sub(r"^q(?=ls$|mm$|cfs$|cms$|m3)", "q_", tidy(name))
    name = re.sub(r"^(p|t|precip|rain|temp)(\d+)$", r"\1_\2", name)
    words = [EXTREMES.get(word, word) for word in name.split("_") if word not in FILLERS]
    if name in ("obs", "observed", "obs_run"):
        words = ["flow"]
    for end in range(len(words), 0, -1):
        variable, rest = NAMES.get("".join(words[:end]), ""), words[end:]
        if variable in UNITS and _is_other_unit(unit):
            break
        if variable in AS_THEY_STAND:
            is_unit = "".join(rest) in {"", "ms", "kmh", "pct", "percent", *OTHER_UNITS}
            return Meaning(variable) if is_unit else Meaning()
        if variable in UNITS:
            label, suffix = split_unit(variable, rest)
            return _at_station(variable, words[0], label, unit or suffix, stations)
        if variable and not rest and (variable != "area_km2" or tidy(unit) in ("", "km2")):
            return Meaning(variable)
    return Meaning()


def split_unit(variable: str, words: list[str]) -> tuple[list[str], str]:
    """The words before a unit that ends them, and that unit: `upper in mm` has `upper` and mm."""
    for start in range(len(words)):
        unit = "/".join(words[start:]).removesuffix("/1")
        is_unit = parse_unit(variable, unit) or unit in UNCLEAR_UNITS
        if is_unit and (variable, unit) != ("flow", "in"):  # Q_in is an inflow
            return [word for word in words[:start] if word != "in"], unit
    return words, ""


def _at_station(
    variable: str, word: str, label: list[str], unit: str, stations: Collection[str]
) -> Meaning:
    """The words after a name are a station only if they say so: `T_dew` is no air temperature."""
    station = "_".join(label)
    listed = [name for name in stations if tidy(name) == station]
    if not label or (listed and variable != "flow"):
        return Meaning(variable, listed[0] if listed else "", unit)
    if any(p.search(station) for p in (BOOKKEEPING, DERIVED, NOT_OBSERVED, OTHER_QUANTITY)):
        return Meaning()
    if variable == "flow":
        is_station = bool(unit) and not FLOW_WORD.search(station) and len(station) > 2
    else:
        is_station = is_numbered(station) or (variable in ("precip", "pet") and len(word) > 2)
    return Meaning(variable, station, unit) if is_station else Meaning()


def is_numbered(station: str) -> bool:
    return bool(re.fullmatch(r"(station|stn|st|gauge|gage|site)(_.+|\d+)|\d+", station))
