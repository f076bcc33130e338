"""Which column is which, in what unit and on what day, where the header alone does not say."""

from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from hydrocast import HydrocastError
from support import load, river, save

DAYS = pd.date_range("2001-01-01", periods=40)
CFS = 0.3048**3


def read(header, row, times=DAYS, **settings):
    """`row` is formatted with the time `t`."""
    rows = [row.format(t=t) for t in times]
    Path("t.csv").write_text("\n".join([*filter(None, [header]), *rows, ""]), encoding="utf-8")
    (record,) = load("table", path="t.csv", **settings).values()
    return record


def read_frame(frame, **settings):
    (record,) = load("table", path=save(frame), **settings).values()
    return record


@pytest.mark.parametrize(
    ("header", "row", "flow"),
    [
        ("Discharge in cfs\ndate,Q", "", 10 * CFS),
        ("# Discharge, cubic feet per second (Mean)\ndate,Q", "", 10 * CFS),
        ("# units: L/s\ndate,Q", "", 0.01),
        ("Unit,m3 s-1\ndate,value", "", 10),
        ("Daily runoff (mm/day)\ndate,Q,P", ",1", 10),
        ("All values in mm/day\ndate,Q,P", ",1", 10),
        ("Flow in cfs, rain in mm\ndate,Q,P", ",1", 10 * CFS),
        ('#,"Daily streamflow (ML/day)"\nDate,Flow (ML),Bureau QCode', ",A", 10 / 86.4),
        ("date,Q,unit", ",ft3/s", 10 * CFS),
        ("date,Q,Q_unit,P,P_unit", ",l/s,1,mm", 0.01),
        ("Date,X_00060_00003,X_00060_00001,X_00065_00003", ",20,3", 10 * CFS),
        ("date,Wend (l/s),level (m)", ",2", 0.01),
        ("Einheit:;l/s\nWerte:", None, 0.01),
    ],
)
def test_a_unit_from_around_the_column(header, row, flow):
    row = "{t:%d.%m.%Y};10" if row is None else "{t:%F},10" + row
    record = read(header, row, area_km2=86.4)
    assert (record.flow_unit, record.flow[0], len(record)) == ("m³/s", pytest.approx(flow), 40)
    assert read(header, row, units={"flow": "m3/s"}).flow[0] == 10


@pytest.mark.parametrize(
    "header",
    [
        "date,Flow,Flow_cd",
        "Rain in mm\ndate,Q,P",
        "Rain in mm\ndate,Q,x",
        "Sediment in mg/l\ndate,Q,x",
        "a,b,code",
    ],
)
def test_nothing_else_implies_a_unit(header):
    record = read(header, "{t:%F},10,1")
    assert (record.flow_unit, record.flow[0]) == (None, 10)


def test_the_title_gives_the_weathers_units():
    data = read("Rain in inches, temperature in °F\ndate,Q,P,T", "{t:%F},1,2,50").data
    assert data.iloc[0].to_dict() == pytest.approx({"flow": 1, "precip": 50.8, "temp": 10})


def test_a_default_unit_beats_a_hint_but_not_an_agencys_name():
    default = {"default_units": {"flow": "m3/s"}}
    assert (
        read("agency_cd,site_no,Date,Flow,Flow_cd", "USGS,1,{t:%F},10,A", **default).flow[0] == 10
    )
    assert read("date,00060_Mean", "{t:%F},10", **default).flow[0] == pytest.approx(10 * CFS)


@pytest.mark.parametrize(
    ("header", "row", "message"),
    [
        ("Converted from cfs\ndate,Q", "", "mentions 'cfs'"),
        ("Flow in 1000 m3/s\ndate,Q", "", "mentions 'm3/s'"),
        ("Units: MGD\ndate,Q", "", "mentions 'MGD'"),
        ("date,Q,unit", ",AF", "unknown unit 'AF'"),
        ("date,stage", "", "none of"),
        ("date,Value (m)", "", "none of"),
        ("date,EAN (mm)", "", "none of"),
        ("date,00065_Mean", "", "none of"),
        ("date,Qsim (m3/s)", "", "none of"),
        ("date,x1,P", ",1", "none of"),
        ("Daily water level\ndate,value", "", "'level', not flow"),
        ("date,value,units", ",FEET", "'FEET', not flow"),
        ("date,value,parameter", ",Rainfall", "'Rainfall', not flow"),
        ("Date,Flow,PARAM,SYM", ",2,", "PARAM '2' is not the flow"),
        ("date,value,unit", ",cfs\n2002-01-01,1,l/s", "changes to 'l/s'"),
        ("date,value,variable", ",inflow\n2002-01-01,1,outflow", "changes to 'outflow'"),
        ("date,Q (cfs)", "\ndate,Q (l/s)", "second header"),
    ],
)
def test_what_may_be_no_flow_or_in_another_unit_is_refused(header, row, message):
    with pytest.raises(HydrocastError, match=message):
        read(header, "{t:%F},10" + row)


@pytest.mark.parametrize(
    ("header", "rows"),
    [
        ("date,variable,value,unit", "{t:%F},level,3,m\n{t:%F},discharge,2000,l/s"),
        ("date,value,unit", "{t:%F},3,m\n{t:%F},2000,l/s"),
        (
            "time,parameter_code,statistic_id,value,unit_of_measure",
            "{t:%F},00065,00003,3,ft\n{t:%F},60,1,9,m3/s\n{t:%F},60.0,3,2,m3/s",
        ),
    ],
)
def test_only_the_rows_of_flow_are_read(header, rows):
    assert read(header, rows).flow.tolist() == [2] * 40


def test_a_lone_column_needs_no_header():
    assert read("", "{t:%d.%m.%Y} 00:00  2.5").flow.tolist() == [2.5] * 40


def test_short_rows_are_read_unless_a_cell_may_have_been_lost():
    rain = read("date,Q,P\n2000-12-30,1\n2000-12-31,1", "{t:%F},1,2").variable("precip")
    np.testing.assert_array_equal(rain[:3], [np.nan, np.nan, 2])
    with pytest.raises(HydrocastError, match="line 3: the row has 2 cells, not 3"):
        read("date,Q,P\n2000-12-30,1,2\n2000-12-31,2", "{t:%F},1,2")
    with pytest.raises(HydrocastError, match="line 2: the row has 2 cells, not 3"):
        read("date Q P\n2000-12-30 2\n2000-12-31 2", "{t:%F} 1 2")


@pytest.mark.parametrize(
    "name", ["P (hPa)", "T_dew", "precip_stdev", "rain_tomorrow", "rain_status", "swe", "wind_dir"]
)
def test_an_unknown_column_is_an_input_only_by_name(name):
    assert list(read(f"date,Q,{name}", "{t:%F},1,2").inputs) == []
    assert read(f"date,Q,{name}", "{t:%F},1,2", columns={"extra": name}).data["extra"].iloc[0] == 2


@pytest.mark.parametrize("setting", ["known_ahead", "weather"])
def test_other_settings_name_an_input_too(setting):
    record = read("date,Q,Release (m3/s),other", "{t:%F},1,2,3", **{setting: ["release"]})
    assert list(record.inputs) == ["release"]


def test_a_label_beside_the_plain_variable_is_no_station():
    assert list(read("date,Q,rain,rain_xy,P2", "{t:%F},1,2,3,4").inputs) == ["precip", "precip:2"]


@pytest.mark.parametrize(
    ("scale", "code", "count", "is_gap"),
    [(1, 999.9, 1, True), (1, 99999, 3, True), (1e5, 9999, 40, True), (300, 999, 1, False)],
)
def test_nines_are_a_code_only_if_they_stand_out(scale, code, count, is_gap):
    frame = river(400)
    frame["flow"] *= scale
    frame.iloc[100 : 100 + count, 0] = code
    assert np.isnan(read_frame(frame).flow).sum() == count * is_gap


def test_a_running_total_of_evaporation():
    frame = river(60).assign(pet=2.0 * np.arange(60))
    with pytest.raises(HydrocastError, match=r"dataset\.cumulative\.pet=true"):
        read_frame(frame)
    assert read_frame(frame, cumulative={"pet": True}).data["pet"].tolist()[1:] == [2] * 59


def test_a_days_rain_on_each_of_its_hours_is_asked_about():
    frame = river(240, step="h")
    frame["precip"] = np.repeat([0, 12, 3, 0, 0, 24, 6, 0, 1, 0], 24)
    with pytest.raises(HydrocastError, match=r"dataset\.units\.precip=mm/day"):
        read_frame(frame)
    assert read_frame(frame, units={"precip": "mm/day"}).data["precip"].sum() == pytest.approx(46)
    frame["precip"] /= 24
    assert read_frame(frame).data["precip"].sum() == pytest.approx(46)


@pytest.mark.parametrize(
    ("zone", "is_asked"),
    [
        ("Europe/Berlin", False),
        ("Africa/Nairobi", False),
        ("America/New_York", False),
        ("Asia/Kolkata", True),
        ("Australia/Sydney", True),
        ("Pacific/Auckland", True),
    ],
)
@pytest.mark.parametrize(("name", "suffix"), [("time", "Z"), ("time (UTC)", "")])
def test_local_midnight_in_utc_is_the_local_day(zone, is_asked, name, suffix):
    days = pd.date_range("2021-01-01", "2021-12-31")
    table = f"{name},Q", "{t:%FT%H:%M}" + suffix + ",1", days.tz_localize(zone).tz_convert("UTC")
    assert list(read(*table, timezone=zone).times) == list(days)
    if is_asked:
        with pytest.raises(HydrocastError, match=r"dataset\.timezone"):
            read(*table)
    else:
        assert list(read(*table).times) == list(days)


def test_a_column_of_zones_puts_the_times_on_one_clock():
    local = pd.date_range("2021-11-06", periods=72, freq="h", tz="America/New_York")
    record = read("datetime,tz_cd,Q", "{t:%F %H:%M,%Z},1", local)
    assert (len(record), record.utc_offset, record.times[0].hour) == (72, -5, 23)


VALUES = "agno, mes, dia, valor\n1962,04,13,17.5\n1962,04,14,16.0\n"


@pytest.mark.parametrize("word", ["tmax", "Rain", "level", "temperature"])
def test_a_file_that_is_named_for_another_quantity_is_no_flow(word):
    Path(path := f"cr2_{word}_yeso.csv").write_text(VALUES)
    with pytest.raises(HydrocastError, match=f"seem to be '{word.lower()}', not flow"):
        load("table", path=path)
    (record,) = load("table", path=path, columns={"flow": "valor"}).values()
    assert record.flow.tolist() == [17.5, 16]


@pytest.mark.parametrize(
    ("name", "title"),
    [
        ("snow_creek", ""),
        ("stagecoach", ""),
        ("temp", ""),
        ("flow_at_rain", ""),
        ("rain", "Caudal medio\n"),
    ],
)
def test_a_name_that_only_looks_like_another_quantity(name, title):
    Path(f"{name}.csv").write_text(title + VALUES)
    assert load("table", path=f"{name}.csv")[name].flow.tolist() == [17.5, 16]


@pytest.mark.parametrize("header", ["Tmed ºC", "Tmed°F", "Hmed %", "Pmed hPa", "Altura m", "x_cm"])
def test_a_lone_column_in_another_unit_is_no_flow(header):
    Path("a.csv").write_text(f"FECHA,{header}\n2000-04-12,14.5\n2000-04-13,2.75\n", "utf-8")
    with pytest.raises(HydrocastError, match="is known as the flow"):
        load("table", path="a.csv")
