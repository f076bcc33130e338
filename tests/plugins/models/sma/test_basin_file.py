from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st

from hydrocast import HydrocastError
from hydrocast_plugins.models.sma.basin_file import read_basin
from support import shared

BASIN = """Basin: Example
     Unit System: Metric
End:

Reach: Gorge
     Downstream: Gauge
     Route: Lag
     Lag: 90
End:

Subbasin: Río Alto
     Description: paved: all of it
     Area: 36
     Downstream: Gorge
     Canopy: None
     LossRate: None
     Transform: Clark
     Time of Concentration: 2
     Storage Coefficient: 4
     Baseflow: Recession
     Recession Factor: 0.9
     Initial Flow/Area Ratio: 0.01
     Threshold Flow: 9
End:

Junction: Gauge
End:
"""
DAM = BASIN.replace("Gauge\nEnd:\n", "Gauge\n  Downstream: Dam\nEnd:\n") + "Reservoir: Dam\nEnd:\n"


def read(text, outlet=None):
    Path("river.basin").write_bytes(text.encode())
    return read_basin(Path("river.basin"), outlet)


def test_elements_come_upstream_first_in_our_units():
    subbasin, reach, gauge = read(BASIN)
    assert (subbasin.name, reach.values, gauge.values) == ("Río Alto", {"lag": 1.5}, {})
    assert subbasin.values["recession_threshold"] == 9 / 36
    assert subbasin.values["infiltration"] == subbasin.values["canopy_capacity"] == 0


@pytest.mark.parametrize(
    "text", ["\ufeff" + BASIN.replace("\n", " \r\n"), BASIN.replace("     ", "\t"), BASIN.upper()]
)
def test_a_file_saved_another_way_gives_the_same_values(text):
    assert [e.values for e in read(text)] == [e.values for e in read(BASIN)]


def test_english_units_are_converted():
    subbasin, _ = read_basin(shared("formats/hms/tifton/Tifton.basin"))
    expected = {
        "area": 49.909,  # 19.27 mi²
        "canopy_capacity": 5.08,  # 0.2 in
        "infiltration": 50.8,
        "soil_capacity": 228.6,
        "tension_share": 100 * 8.5 / 9,
        "soil_initial": 80,
        "gw1_percolation": 0.508,
        "gw2_coefficient": 500,
        "tension_reduction": 1,
        "evaporation_in_rain": 0,
        "baseflow2_coefficient": 240,
        "baseflow2_initial": 0.56634 / 49.909,  # 20 ft³/s
    }
    assert {name: subbasin.values[name] for name in expected} == pytest.approx(expected, rel=1e-4)


@pytest.mark.parametrize(
    ("file", "methods"),
    [
        ("castro/Castro_1.basin", ["Initial+Constant", "Snyder", "'Modified Puls' (in Reach-2)"]),
        ("punxsutawney/punxsutawney.basin", ["Deficit Constant", "Modified Clark"]),
    ],
)
def test_every_method_that_is_lacking_is_named(file, methods):
    with pytest.raises(HydrocastError, match="model=hec_hms") as refusal:
        read_basin(shared(f"formats/hms/{file}"))
    assert all(method in str(refusal.value) for method in methods)


def test_what_lies_below_the_gauge_does_not_matter():
    assert read(DAM, "gauge")[-1].name == "Gauge"
    with pytest.raises(HydrocastError, match=r"a reservoir \(in Dam\)"):
        read(DAM)


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ("Area: 36", "Area: 3,6", "line 11: subbasin Río Alto: 'Area' is '3,6', not a number"),
        ("Area: 36", "Area: nan", "'Area' must be from"),
        ("Factor: 0.9", "Factor: 1.5", "'Recession Factor' must be from 0 to 1"),
        ("     Lag: 90\n", "", "line 5: reach Gorge has no 'Lag'"),
        ("Metric", "", "Unit System"),
        ("Downstream: Gauge", "Downstream: Gage", "Did you mean|Choose from: Gauge"),
        ("Downstream: Gauge", "Downstream: Río Alto", "runs in a circle"),
        ("     Downstream: Gauge\n", "", "2 outlets: Gorge, Gauge"),
        ("Junction: Gauge", "Junction: Gorge", "second element of that name"),
        ("Gauge\nEnd:\n", "Gauge\n", "cut short"),
        ("Basin: Example", "Meteorology: Example", "holds no HEC-HMS basin model"),
    ],
)
def test_a_fault_is_named_with_its_place(old, new, message):
    with pytest.raises(HydrocastError, match=message):
        read(BASIN.replace(old, new))


@given(st.integers(0, len(BASIN)), st.integers(0, 40), st.text(max_size=5))
def test_a_damaged_file_is_read_or_refused(start, length, inserted):
    try:
        network = read(BASIN[:start] + inserted + BASIN[start + length :])
    except HydrocastError as error:
        assert "river.basin" in str(error)
    else:
        assert any(element.is_subbasin for element in network)
