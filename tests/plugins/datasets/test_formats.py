"""Text formats that are not plain tables, found from the file."""

import re
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import hydrocast
from hydrocast import HydrocastError
from hydrocast_plugins.toolkit.io import formats
from support import load, shared

CFS, NAN = 0.3048**3, np.nan


def read(text, name="a.txt", **settings):
    Path(name).write_text(text)
    return load("table", path=name, **settings)


def check(record, first, flows, unit="m³/s"):
    assert (record.times[0], record.flow_unit) == (pd.Timestamp(first), unit)
    np.testing.assert_allclose(record.flow, flows)


@pytest.mark.parametrize(
    ("file", "gaps", "unit"),
    [
        ("ana_hidroweb.csv", 0, "m³/s"),
        ("nve_vardat2.txt", 1, "m³/s"),
        ("raven_obs.rvt", 1, "m³/s"),
        ("waterml1.xml", 0, "m³/s"),
        ("zrxp.dat", 1, None),
    ],
)
def test_the_samples(file, gaps, unit):
    case = pd.read_csv(shared("cases/tables/cases.tsv"), sep="\t", index_col="file").loc[file]
    (record,) = load("table", path=shared(f"cases/tables/{file}")).values()
    assert (len(record), *record.times[[0, -1]].strftime("%F")) == tuple(case.iloc[:3])
    assert np.nanmax(record.flow) == pytest.approx(case["peak_m3s"], abs=1e-3)
    assert (np.isnan(record.flow).sum(), record.flow_unit) == (gaps, unit)


def zrxp(fields, values=(1, 2, 3), stamp="2020010{}0000", station="07"):
    rows = "".join(f"{stamp.format(n)} {value}\n" for n, value in enumerate(values, 1))
    header = "|*|".join([f"SANR{station}", "SNAMEAu", *fields.split()])
    return f"#ZRXPVERSION3014.03|*|\n#{header}|*|\n{rows}"


def test_zrxp_joins_a_stations_blocks():
    text = zrxp("CNAMEW CUNITcm", (80, 90, 70)) + zrxp(
        "CNAMEQ CUNITl/s RINVAL-5", (1500, -5, "2,5")
    )
    text += zrxp("CNAMEP CUNITmm", (4, 5, 6), "2020010{}0700") + zrxp("CNAMEW CUNITcm", station="8")
    ((basin, record),) = read(text).items()
    check(record, "2020-01-01", [1.5, NAN, 0.0025])
    assert (basin, record.name, record.data["precip"].tolist()) == ("07", "Au", [4, 5, 6])


def test_a_zrxp_field_with_a_star_is_unset():
    text = "#SSNR*|*|SANR12|*|\n#CNR*|*|CNAME*|*|CTYPE*|*|\n202001011200 2.5\n202001021200 3\n"
    check(read(text)["12"], "2020-01-01", [2.5, 3], None)


def test_zrxp_follows_its_layout_and_clocks():
    flow = zrxp(
        "CNAMEQ TZUTC+1 LAYOUT(timestamp,status,value)", ("200 1", "200 2"), "202001010{}00"
    )
    rain = zrxp("CNAMEP CUNITmm TZUTC", (4, 5), "202001010{}00")
    record = read(flow + rain + zrxp("CNAMET CUNITC"))["07"]
    check(record, "2020-01-01 01:00", [1, 2, NAN], None)
    np.testing.assert_array_equal(record.data["precip"], [NAN, 4, 5])
    assert (record.utc_offset, "temp" in record.data) == (1, False)  # its step is another


def test_a_zone_with_summer_time_keeps_autumns_two_hours():
    rows = "".join(f"202010250{hour}00 {n}\n" for n, hour in enumerate([1, 2, 2, 3]))
    check(read(f"#SANR7|*|TZEurope/Berlin|*|\n{rows}")["7"], "2020-10-25", [0, 1, 2, 3], None)


def test_settings_apply_as_to_a_table():
    text = zrxp("CNAMEA", (1, 55, 3)) + zrxp("CNAMEB")
    record = read(text, columns={"flow": "A"}, units={"flow": "mm"}, area_km2=172.8, missing=[55])
    check(record["07"], "2020-01-01", [2, NAN, 6])


@pytest.mark.parametrize(
    ("text", "words"),
    [
        (zrxp("CNAMEW CUNITcm"), r"none of 'W \(cm\)' is known as an observed flow"),
        (zrxp("CUNITcm"), "none of"),
        (zrxp("CNAMEQsim CUNITm3/s"), "none of"),
        (zrxp("CNAMEA CUNITm3/s") + zrxp("CNAMEB CUNITm3/s"), "each of 'A', 'B'"),
        (zrxp("CNAMEQ CUNITm3/s") + zrxp("CNAMEQ CUNITl/s"), "more than one unit"),
        (zrxp("CNAMEQ") + zrxp("CNAMEQ", stamp="202002010{}00"), "more than one step"),
        (zrxp("CNAMEQ") + zrxp("CNAMEQ", (1, 9, 3)), "2020-01-02"),
        (zrxp("CNAMEQ CUNITgal"), "unknown unit 'gal'"),
        (zrxp("CNAMEQ", (1, "x")), "line 4: 'x' is not a number"),
        (zrxp("CNAMEQ") + "20200", "line 6: '20200' is not a time"),
        (zrxp("LAYOUT(timestamp,forecast,member,value)"), "holds forecasts"),
    ],
)
def test_zrxp_that_is_refused(text, words):
    with pytest.raises(HydrocastError, match=words):
        read(text)


def pi(*series, zone="<timeZone>1.0</timeZone>"):
    return f'<TimeSeries xmlns="http://www.wldelft.nl/fews/PI">{zone}{"".join(series)}</TimeSeries>'


def pi_series(parameter="Q.obs", unit="CFS", more="", stamp='2020-01-0{}" time="00:00:00'):
    values = ['"10"', '"-5"', '"30" flag="3"', '"40" flag="6"']
    events = "".join(
        f'<event date="{stamp.format(n)}" value={v}/>' for n, v in enumerate(values, 1)
    )
    return (
        f"<series><header><locationId>L1</locationId><parameterId>{parameter}</parameterId>{more}"
        f"<missVal>-5.0</missVal><lat>50.5</lat><units>{unit}</units></header>{events}</series>"
    )


ISSUED = '<forecastDate date="2020-01-01" time="00:00:00"/>'


def test_pi_xml_gives_what_was_observed():
    others = pi_series("Q.sim"), pi_series("P.obs", "mm"), pi_series("T", "C", ISSUED)
    record = read(pi(pi_series(), *others), "a.xml")["L1"]
    check(record, "2020-01-01", np.array([10, NAN, 30, NAN]) * CFS)
    assert (list(record.inputs), record.latitude) == (["precip"], 50.5)


@pytest.mark.parametrize(("zone", "offset"), [("<timeZone>-3.5</timeZone>", -3.5), ("", 0)])
def test_pi_xml_keeps_its_clock(zone, offset):
    record = read(pi(pi_series(stamp='2020-01-01" time="0{}:00:00'), zone=zone))["L1"]
    assert (record.times[0], record.utc_offset) == (pd.Timestamp("2020-01-01 01:00"), offset)


@pytest.mark.parametrize(
    ("text", "words"),
    [
        (pi(pi_series(more=ISSUED)), "holds forecasts, .* issued on 2020-01-01"),
        (pi(pi_series(more="<ensembleMemberIndex>3</ensembleMemberIndex>")), "is an ensemble"),
        (pi(pi_series())[:-30], "line 1: the XML is cut short"),
        ('<!DOCTYPE a [<!ENTITY b "c">]>' + pi(pi_series("&b;")), "has a DOCTYPE"),
        ("<a>\n2020-01-01 1\n2020-01-02 2\n</a>", "not in a format that hydrocast reads"),
    ],
)
def test_xml_that_is_refused(text, words):
    with pytest.raises(HydrocastError, match=words):
        read(text, "a.xml")


def test_pi_xml_1_1_names_its_parameter_in_another_element():
    level, flow = (pi(pi_series(n, "")).replace("parameterId", "parameter") for n in ("H", "Q"))
    check(read(flow)["L1"], "2020-01-01", [10, NAN, 30, NAN], None)
    with pytest.raises(HydrocastError, match="none of 'H'"):
        read(level)


def test_pi_xml_qualifiers_in_another_order_are_the_same_series():
    a, b = "<qualifierId>a</qualifierId>", "<qualifierId>b</qualifierId>"
    later = pi_series(more=b + a, stamp='2020-01-1{}" time="00:00:0.001')
    assert read(pi(pi_series(more=a + b), later))["L1"].data["flow"].count() == 4


def test_pi_xml_in_summer_time_goes_on_standard_time():
    zone = "<daylightSavingObservingTimeZone>MET</daylightSavingObservingTimeZone>"
    record = read(pi(pi_series(stamp='2020-07-01" time="0{}:00:00'), zone=zone))["L1"]
    assert record.times[0] - pd.Timedelta(hours=record.utc_offset) == pd.Timestamp(
        "2020-06-30 23:00"
    )


def test_pi_xml_with_its_values_in_a_binary_file_is_refused():
    np.ones(4, "<f4").tofile("a.bin")
    with pytest.raises(HydrocastError, match=r"keeps its values in a\.bin"):
        read(pi(re.sub("<event[^>]*>", "", pi_series())), "a.xml")


def test_a_real_ensemble_is_no_record():
    with pytest.raises(HydrocastError, match=r"holds forecasts.*SQIN at DNVC2LOCAL"):
        load("table", path=shared("formats/fews/MEFP.MBRFC.DNVC2LOCAL.SQIN.xml"))


def waterml(statistic, stamps, values):
    rows = "".join(
        f'<value dateTime="{t}">{v}</value>' for t, v in zip(stamps, values, strict=True)
    )
    return (
        "<timeSeries><sourceInfo><siteCode>0123</siteCode></sourceInfo><variable>"
        "<variableCode>00060</variableCode><unit><unitCode>ft3/s</unitCode></unit><options>"
        f'<option name="Statistic" optionCode="{statistic}"/></options>'
        f"<noDataValue>-555.0</noDataValue></variable><values>{rows}</values></timeSeries>"
    )


def test_waterml_takes_the_mean_and_keeps_local_dates():
    days = ["2020-03-08T00:00:00.000-05:00", "2020-03-09T00:00:00.000-04:00"]
    both = waterml("00001", days, [9, 9]) + waterml("00003", days, [-555, 2])
    record = read(f"<timeSeriesResponse>{both}</timeSeriesResponse>")["0123"]
    check(record, "2020-03-08", [NAN, 2 * CFS])


def test_waterml_instants_go_on_standard_time():
    stamps = ["2020-03-08T01:00:00.000-05:00", "2020-03-08T03:00:00.000-04:00"]
    record = read(f"<timeSeriesResponse>{waterml('00000', stamps, [1, 2])}</timeSeriesResponse>")
    assert (record["0123"].step, record["0123"].utc_offset) == (pd.Timedelta("1h"), -5)


RAVEN = ":ObservationData HYDROGRAPH 36 m3/s\n2020-01-01 00:00:00 1.0 3\n1\n-1.2345\n3 # a\n"
RAVEN += ":EndObservationData\n"


def test_raven_with_its_weather():
    Path("flow.rvt").write_text(RAVEN)
    weather = (
        ":Gauge\n:MultiData\n2020-01-01 00:00:00 1 3\n:Parameters,RAINFALL,SNOWFALL,TEMP_MIN\n"
    )
    weather += ":Units,mm/d,mm/d,C\n1,2,-3\n4,0,6\n0,8,-9\n:EndMultiData\n:EndGauge\n"
    record = read(f"{weather}:RedirectToFile flow.rvt\n", "a.rvt")["36"]
    check(record, "2020-01-01", [1, NAN, 3])
    assert record.inputs.to_dict("list") == {"precip": [3, 4, 8], "tmin": [-3, 6, -9]}


def test_ravens_hours_and_irregular_observations():
    assert read(RAVEN.replace("1.0", "0.0416667"))["36"].step == pd.Timedelta("1h")
    rows = "".join(f"2020-01-0{day} 00:00:00 {day}\n" for day in (1, 2, 4))
    text = f":IrregularObservations HYDROGRAPH 2 3 m3/s\n{rows}:EndIrregularObservations\n"
    check(read(text)["2"], "2020-01-01", [1, 2, NAN, 4])


@pytest.mark.parametrize(
    ("text", "words"),
    [
        (RAVEN.replace("\n1\n", "\n"), "line 2: 3 values are announced.* 2 follow"),
        (RAVEN.replace(":EndObservationData", ""), "line 1: .* has no end"),
        (RAVEN.replace("HYDROGRAPH", "RESERVOIR_INFLOW"), "none of"),
        (":RedirectToFile a.txt\n", "leads back here"),
    ],
)
def test_raven_that_is_refused(text, words):
    with pytest.raises(HydrocastError, match=words):
        read(text)


@pytest.mark.parametrize("date", ["01/02/2021", "2/1/2021"])
def test_hidroweb_prefers_a_checked_month(date):
    days = [f"Vazao{day:02}" for day in range(1, 32)]
    header = ";".join(["EstacaoCodigo;NivelConsistencia;Data;Maxima", *days, "Vazao01Status"])
    rows = [f"5;{level};{date};99;{f'{level},5;' * 28};;;1;" for level in (2, 1)]
    check(read("\n".join(["Sistema HIDRO", header, *rows, ""]))["5"], "2021-02-01", [2.5] * 28)


def test_an_older_hidroweb_export_of_rain_that_gathered_for_days():
    days = [f"Chuva{day:02}" for day in range(1, 32)]
    header = ";".join(["//EstacaoCodigo;Data", *days, "Chuva01Status;Chuva02Status"])
    Path("a.txt").write_text(f"//Sistema HIDRO\n{header}\n5;01/01/2021;{'2,5;' * 31}1;4\n")
    (series,) = formats.read_series(Path("a.txt"), formats.format_of(Path("a.txt")))
    np.testing.assert_array_equal(series.values[:3], [2.5, NAN, 2.5])


def test_vardat_keeps_normal_time_in_summer():
    record = read("#DCHA 2.1.0.1001.1 -9999 60\n20200701/1200 1\n20200701/1300 2\n")["2.1.0"]
    assert (record.times[0], record.utc_offset) == (pd.Timestamp("2020-07-01 12:00"), 1)


def test_vardat_takes_the_discharge_among_its_channels():
    header = "#DCHA 2.1.0.1000.1 -9999 1440\n#DCHA 2.1.0.1001.1 -7 1440\n"
    record = read(f"{header}20200101/1200 0.8 12.5\n20200102/1200 0.9 -7\n")["2.1.0"]
    check(record, "2020-01-01", [12.5, NAN])
    assert record.inputs.columns.empty


def test_a_folder_of_many_formats():
    files = {"2020.zrx": zrxp("CNAMEQ")}
    files["2020b.dat"] = zrxp("CNAMEQ", (4, 5), "2020011{}0000")
    files |= {"fews.xml": pi(pi_series()), "cut.xml": pi(pi_series())[:-9], "b.rvt": RAVEN}
    files |= {"plain.csv": "date,flow\n2020-01-01,1\n2020-01-02,2\n", "notes.json": "{}"}
    for name, text in files.items():
        Path(name).write_text(text)
    loaders = hydrocast.plugin("dataset", "table", path=".").open()
    assert list(loaders) == ["07", "36", "L1", "cut", "plain"]
    assert loaders["07"]().data["flow"].dropna().tolist() == [1, 2, 3, 4, 5]
    with pytest.raises(HydrocastError, match=r"cut\.xml, line 1"):
        loaders["cut"]()
