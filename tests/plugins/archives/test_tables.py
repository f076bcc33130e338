"""Weather forecasts in tables: their layouts, units and steps, and what is refused."""

import gzip
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

from forecasting import archive_of, record_with, said
from hydrocast import HydrocastError, Task
from support import load, refusal, river, save, shared

TWO_RUNS = {"02 00": {"02 00": 5, "03 00": 1}, "03 00": {"03 00": 0, "04 00": 7}}
LONG = """issue_time,valid_time,precip_mm
2000-01-02,2000-01-02,5
2000-01-02,2000-01-03,1
2000-01-03,2000-01-03,0
2000-01-03,2000-01-04,7
"""


def written(text, name="runs.csv"):
    Path(name).parent.mkdir(parents=True, exist_ok=True)
    Path(name).write_text(text, "utf-8")
    return name


def by_lead(header, leads, rain=((5, 1), (0, 7))):
    rows = [f"2000-01-0{2 + i},{lead},{rain[i][j]}" for i in (0, 1) for j, lead in enumerate(leads)]
    return "\n".join([header, *rows, ""])


@pytest.mark.parametrize(
    "text",
    [
        LONG,
        "GFS for the mill\n\n" + LONG.replace(",", ";").upper() + ";;\n",
        LONG.replace("2000-01-0", "2000/Jan/0").replace("issue_time", "Run date"),
        LONG + "2000-01-03,2000-01-04,7\n",
        LONG.replace("valid_time", "date"),
        LONG + "2000-01-03,2000-01-05,9999\n",
        "issue_time,valid_time,lead_hours,P_fc\n2000-01-02,2000-01-03,24,5\n"
        "2000-01-02,2000-01-04,48,1\n2000-01-03,2000-01-04,24,0\n2000-01-03,2000-01-05,48,7\n",
        LONG.replace("precip_mm", "accumulated_rain").replace(",1\n", ",6\n"),
        by_lead("issue_time,lead_hours,rain_cum", [0, 24, 48], [(0, 5, 6), (0, 0, 7)]),
        by_lead("issue_time,lead,precip", [1, 2]),
        by_lead("date,lead_days,Rain (mm/day)", [0, 1]),
        by_lead("init_time,lead (h),tp (m)", [24, 48], [(0.005, 0.001), (0, 0.007)]),
        by_lead("issue_time,lead,precip_cum_mm", [1, 2], [(5, 6), (0, 7)]),
        "issue_time,precip_day1,precip_day2\n2000-01-02,5,1\n2000-01-03,0,7\n",
        "issue_time,precip_24h_mm,precip_48h_mm\n2000-01-02,5,1\n2000-01-03,0,7\n",
        "issue_time,variable,1,2\n2000-01-02,precip,5,1\n2000-01-03,precip,0,7\n",
        by_lead(
            "issue_time,lead,value,variable,unit",
            [1, 2],
            [("5,rain,mm", ".1,rain,cm"), ("0,rain,mm", "7,rain,mm")],
        ),
    ],
)
def test_every_layout_gives_the_same_runs(text):
    assert said(record_with(written(text))) == TWO_RUNS


def test_so_do_parquet_a_workbook_gzip_and_a_folder_of_runs():
    table = pd.read_csv(written(LONG), parse_dates=[0, 1])
    table.to_parquet("times.parquet")
    table.assign(valid_time=table.valid_time.dt.date).to_parquet("dates.parquet")
    lead = table.valid_time - table.issue_time
    table.drop(columns="valid_time").assign(lead=lead).to_parquet("leads.parquet")
    table.to_excel("book.xlsx", index=False)
    Path("packed.csv.gz").write_bytes(gzip.compress(LONG.encode()))
    for issued, run in table.groupby("issue_time"):
        save(run.set_index("valid_time")[["precip_mm"]], f"folder/gfs_{issued:%Y%m%d}.csv")
    for name in (
        "times.parquet",
        "dates.parquet",
        "leads.parquet",
        "book.xlsx",
        "packed.csv.gz",
        "folder",
    ):
        assert said(record_with(name)) == TWO_RUNS, name


def test_members_stand_in_rows_or_columns_and_a_run_with_fewer_repeats_its_own():
    long = "issue_time,lead,member,precip\n2000-01-02,1,a,1\n2000-01-02,1,b,2\n2000-01-03,1,b,3\n"
    wide = "issue_time,lead,precip_m01,precip_m02\n2000-01-02,1,1,2\n2000-01-03,1,,3\n"
    for text in (long, wide):
        assert record_with(written(text)).weather_runs.values.ravel().tolist() == [1, 2, 3, 3]


def test_a_variable_with_one_column_serves_every_member():
    record = record_with(
        written("issue_time,lead,precip_m01,precip_m02,temp\n2000-01-02,1,1,2,8\n")
    )
    assert record.weather_runs.values.tolist() == [[[[1, 8], [2, 8]]]]


def test_a_total_over_two_days_is_shared_between_them():
    path = written("issue_time,lead_hours,rain_cum\n2000-01-02,48,12\n2000-01-02,72,13\n")
    assert said(record_with(path)) == {"02 00": {"02 00": 6, "03 00": 6, "04 00": 1}}


def hourly_run(hours, rain, issued="2000-01-02T00:00Z", temp=0):
    valid = (pd.Timestamp(issued) + pd.to_timedelta(hours, "h")).strftime("%Y-%m-%dT%H:%MZ")
    table = pd.DataFrame(
        {"issue_time": issued, "valid_time": valid, "precip": rain, "t2m (K)": temp}
    )
    table["t2m (K)"] += 273.15
    return save(table.set_index("issue_time"), "runs.csv")


def test_finer_steps_are_summed_over_the_gauges_own_days():
    hours = np.r_[0:24:3, 24:73:6]  # the steps lengthen, as a weather model's do
    path = hourly_run(
        hours, np.where(hours < 25, 3, 12) * (hours > 0), temp=np.where(hours < 25, 2, 6)
    )
    with pytest.raises(HydrocastError, match="seems to be summed since the start"):
        record_with(path)
    assert said(record_with(path, forecast_cumulative=False)) == {
        "02 00": {"02 00": 24, "03 00": 48, "04 00": 48}
    }
    # Six hours west, the run is out the evening before, and its last day is not whole.
    west = record_with(path, timezone="America/Regina", forecast_cumulative=False)
    assert said(west) == {"01 18": {"02 00": 18 + 12, "03 00": 48}}
    assert said(west, "temp") == {"01 18": {"02 00": 0.75 * 2 + 0.25 * 6, "03 00": 6}}


def test_a_day_that_lacks_a_step_is_absent_and_coarser_steps_are_shared_out():
    hours = np.array([6, 12, 18, 24, 30, 42, 48])
    assert said(record_with(hourly_run(hours, [1, 0, 2, 1, 0, 1, 0]))) == {"02 00": {"02 00": 4}}
    three_hourly = record_with(hourly_run([6, 12], [4, 1]), river(40, step="3h"))
    assert said(three_hourly) == {"02 00": {"02 03": 2, "02 06": 2, "02 09": 0.5, "02 12": 0.5}}


@given(st.lists(st.integers(0, 30), min_size=16, max_size=16), st.sampled_from(["h", "6h", "D"]))
def test_rain_summed_since_the_start_keeps_its_volume_at_any_step(rain, step):
    totals = np.cumsum([0, 4, 0, 0, 0, *rain, 1, 1, 1, 1])
    record = record_with(
        hourly_run(3 * np.arange(25), totals), river(40, step=step), forecast_cumulative=True
    )
    assert np.nansum(record.weather_runs.values[..., 0]) == pytest.approx(totals[-1], abs=1e-3)


def test_a_late_run_is_held_back_and_an_older_one_fills_in():
    def ahead(text, **settings):
        record = record_with(written(text), **settings)
        return Task((1, 2), False).ahead(record, np.arange(3)).variable("precip").tolist()

    # Our row of 1 January goes with the run of 2 January.
    np.testing.assert_equal(ahead(LONG), [[5, 1], [0, 7], [7, np.nan]])
    np.testing.assert_equal(
        ahead(LONG, forecast_delay="6h"), [[np.nan] * 2, [1, np.nan], [7, np.nan]]
    )
    short = LONG.replace("2000-01-03,2000-01-04,7", "2000-01-02,2000-01-04,2")
    np.testing.assert_equal(ahead(short)[1], [0, 2])


def test_each_basin_gets_its_own_rows_or_files_and_one_that_has_none_fails_alone():
    for basin in ("007", "b", "c"):
        save(river(40), f"rivers/{basin}.csv")
    written("basin,issue_time,lead,precip\n7,2000-01-02,1,4\nB,2000-01-02,1,9\n")
    written("issue_time,lead,precip\n2000-01-02,1,4\n", "folder/007.csv")
    written("issue_time,lead,precip\n2000-01-02,1,9\n", "folder/b/first.csv")
    written("From the weather service.", "folder/README.txt")
    for archive in ("runs.csv", "folder"):
        records = load("table", path="rivers", weather_forecasts=archive, basins=["007", "b"])
        assert [r.weather_runs.values.item() for r in records.values()] == [4, 9]
        with pytest.raises(HydrocastError, match="no forecasts for basin c, only for 007, b"):
            load("table", path="rivers", weather_forecasts=archive)


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (LONG.replace(",7", ",-3"), "runs.csv, line 5: the rain, -3 mm, is negative"),
        (
            LONG.replace("03,2000-01-04", "03,2000-01-02"),
            "line 5: the valid time 2000-01-02 00:00:00 lies before",
        ),
        (LONG + "2000-01-02,2000-01-03,2\n", "line 3: another row gives a different precip"),
        (LONG.replace(",7", ",lots"), "line 5: 'lots' in column 'precip_mm' is not a number"),
        (LONG.replace("2000-01-03,2000-01-03", ",2000-01-03"), "line 4: 'issue_time' is empty"),
        ("issue_time,lead,temp\n2000-01-02,1,281\n", "line 2: temp cannot be 281 °C"),
        (
            by_lead("issue_time,lead,rain", [1, 2], [(0.0051, 0.0012), (0, 0.0073)]),
            "may be in metres",
        ),
        (LONG.replace("precip_mm", "precip (furlongs)"), "'furlongs' is no known unit of precip"),
        (LONG.replace("precip_mm", "precip_cum"), "running total, but falls"),
        ("basin,issue_time,lead,rain\nother,2000-01-02,1,4\n", "no forecasts for basin river"),
        (by_lead("issue_time,lead,rain", [24, 48]), "are its leads in hours?"),
        (LONG.replace("precip_mm", "cloud"), "has no weather that is known by name"),
        (LONG.replace("precip_mm", "pet"), "forecasts pet, of which basin river has no record"),
        ("date,precip\n2000-01-02,5\n2000-01-03,1\n", "needs the columns issue_time and either"),
        (
            LONG.replace("2000-01-04", "2009-01-04"),
            "line 5: the valid time 2009-01-04 00:00:00 lies over a year",
        ),
    ],
)
def test_bad_forecasts_are_refused_with_their_place(text, message, capsys):
    settings = f"dataset.path={save(river(40))}", f"dataset.weather_forecasts={written(text)}"
    assert message in refusal(capsys, "data", *settings)


@pytest.mark.parametrize(
    ("column", "factor", "offset", "unit"),
    [("precip", 1e-3, 0, "m"), ("precip", 1 / 25.4, 0, "in"), ("temp", 1.8, 32, "F")],
)
def test_a_wrong_unit_shows_against_the_weather_that_came(column, factor, offset, unit):
    frame = river(200).assign(temp=lambda f: f.temp / 2)
    right = archive_of(frame)
    header = next(name for name in right if name.startswith(column))
    path = save(right.assign(**{header: right[header] * factor + offset}), "wrong.csv")
    with pytest.raises(HydrocastError, match=f"wrong.csv: .* dataset.forecast_units.{column}="):
        record_with(path, frame)
    mended = record_with(path, frame, forecast_units={column: unit}).weather_runs.values
    assert mended == pytest.approx(
        record_with(save(right, "right.csv"), frame).weather_runs.values, abs=1e-5
    )


def test_the_gfs_archive_is_read_as_pandas_reads_it():
    archive = shared("data/gfs/weather_forecasts.csv")
    record = load("table", path=shared("data/gfs/observed"), weather_forecasts=archive)["detroit"]
    rows = pd.read_csv(archive, parse_dates=[1, 2]).query("basin == 'detroit'").dropna()
    rows = rows[rows.valid_time <= record.times[-1]]
    issues = record.times.get_indexer(rows.issue_time) - 1
    rain = Task((7,), False).ahead(record, issues).variable("precip")
    found = rain[np.arange(len(rows)), (rows.valid_time - rows.issue_time).dt.days]
    assert found == pytest.approx(rows.precip_mm.to_numpy())
