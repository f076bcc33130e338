from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import hydrocast
from hydrocast import HydrocastError
from support import load, run, shared

COLUMNS = "dayl(s)\tprcp(mm/day)\tsrad(W/m2)\tswe(mm)\ttmax(C)\ttmin(C)\tvp(Pa)"
FLOW = Path("camels/v1p2/usgs_streamflow/01/0123_streamflow_qc.txt")
FORCING = Path("camels/v1p2/basin_mean_forcing/daymet/01/0123_lump_cida_forcing_leap.txt")


def write(path, text):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(text)


@pytest.fixture
def camels():
    """The layout of the download, with Daymet's spelling of the columns."""
    write(FLOW, "0123 1980 01 01   100.00 A\n0123 1980 01 02  -999.00 M\n")
    rows = "".join(f"1980 01 0{day} 12\t3e4\t1.5\t200\t0\t8\t-2\t500\n" for day in (1, 2))
    write(FORCING, f"45.5\n100\n2000000\nYear Mnth Day Hr {COLUMNS}\n{rows}")
    return "camels"


def test_another_product_without_attributes(camels):
    record = load("camels_us", path=camels)["0123"]
    expected = {"flow": 2.8316846592, "precip": 1.5, "temp": 3, "radiation": 200 * 3e4 / 86400}
    expected |= {"tmin": -2, "tmax": 8, "vapour_pressure": 500}
    assert record.data.iloc[0].to_dict() == pytest.approx(expected)
    assert np.isnan(record.flow[1])
    as_filed = load("camels_us", path=camels, radiation="daylight")["0123"]
    assert as_filed.data["radiation"].iloc[0] == 200
    assert (record.area_km2, record.latitude) == (2, 45.5)
    with pytest.raises(HydrocastError, match=r"dataset.forcing 'maurer'.*daymet"):
        load("camels_us", path=camels, forcing="maurer")


def test_without_the_days_length_there_is_no_daily_radiation(camels):
    write(FORCING, FORCING.read_text().replace("dayl(s)\t", "").replace("3e4\t", ""))
    assert "radiation" not in load("camels_us", path=camels)["0123"].data


def test_flow_and_weather_of_other_days_are_joined_by_date(camels):
    write(FLOW, "0123 1980 01 04 200 A\n0123 1980 01 02 100 A\n")
    data = load("camels_us", path=camels)["0123"].data
    assert list(data.index) == list(pd.date_range("1980-01-01", "1980-01-04"))
    np.testing.assert_allclose(data["flow"] / 0.3048**3, [np.nan, 100, np.nan, 200])
    np.testing.assert_allclose(data["precip"], [1.5, 1.5, np.nan, np.nan])


def test_a_header_that_leaves_out_the_date(camels):
    write(FORCING, FORCING.read_text().replace("Year Mnth Day Hr ", ""))
    assert load("camels_us", path=camels)["0123"].data["precip"].iloc[0] == 1.5


def test_a_missing_file_fails_its_own_basin(camels):
    write(FLOW.with_name("01234_streamflow_qc.txt"), FLOW.read_text())
    write(FORCING.with_name("012_lump_cida_forcing_leap.txt"), FORCING.read_text())
    loaders = hydrocast.plugin("dataset", "camels_us", path=camels).open()
    assert len(loaders["0123"]()) == 2
    with pytest.raises(HydrocastError, match="daymet has no file for 01234"):
        loaders["01234"]()
    with pytest.raises(HydrocastError, match="has no 012_streamflow_qc"):
        loaders["012"]()


@pytest.mark.parametrize(
    ("path", "old", "new", "message"),
    [
        (FLOW, "99.00 M\n", "", "line 2: the row is cut short"),
        (FLOW, "1980 01 02", "1980 02 30", "line 2: the date"),
        (FLOW, "1980 01 02", "1980 13 02", "line 2: the date"),
        (FLOW, "1980 01 02", "1980 01 00", "line 2: the date"),
        (FLOW, "0123 1980 01 02", " \n0123 1980 01 01", "line 3: the date"),
        (FLOW, "100.00", "-999", "Every flow"),
        (FORCING, "1980 01 02", "2980 01 02", "line 6: the date"),
        (FORCING, "mm/day", "in/day", "must start with"),
    ],
)
def test_a_damaged_file_is_refused(camels, path, old, new, message):
    write(path, path.read_text().replace(old, new))
    with pytest.raises(HydrocastError, match=message):
        load("camels_us", path=camels)


def test_a_real_basin():
    settings = {"path": shared("data/camels-us"), "basins": ["01118300", "10166430"]}
    # On 1 January at 41.5° N, 150 W/m² reach the top of the atmosphere (FAO 56, equation 21).
    assert 50 < load("camels_us", **settings)["01118300"].data["radiation"].iloc[0] < 150
    settings["radiation"] = "daylight"
    record, other = load("camels_us", **settings).values()
    expected = {"flow": 5.3 * 0.028316846592, "precip": 0, "temp": -0.82, "radiation": 275.63}
    assert record.data.iloc[0].to_dict() == pytest.approx(expected | {"vapour_pressure": 349.53})
    assert record.name.startswith("PENDLETON HILL BROOK")
    assert record.longitude == pytest.approx(-71.83, abs=0.01)
    assert other.area_km2 == 70.17  # of 69, 70 and 2,534 km²
    assert "aridity" in record.attributes
    assert "q_mean" not in record.attributes
    assert "q_mean" in load("camels_us", **settings, flow_attributes=True)["01118300"].attributes


def test_every_gappy_basin_runs_or_fails_with_its_true_reason():
    root = shared("data/camels-us")
    ids = (root / "gappy_basins.txt").read_text().split()
    result = run(
        "experiment=camels_daily", "model=climatology", dataset={"path": root, "basins": ids}
    )
    reasons = dict(result.failures.to_numpy())
    assert sorted([*result.basins["basin"], *reasons]) == ids
    for basin in ids:
        rows = pd.read_csv(next(root.glob(f"usgs*/*/{basin}*")), sep=r"\s+", header=None)
        years = rows[1][rows[4] >= 0]
        periods = {"train": (1982, 2004), "validation": (2005, 2008), "test": (2009, 2013)}
        empty = [name for name, span in periods.items() if not years.between(*span).any()]
        if basin in reasons:
            assert any(
                f"its {name} period has 0 observed flows" in reasons[basin] for name in empty
            )
        else:
            assert "test" not in empty
