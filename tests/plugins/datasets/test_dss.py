import pandas as pd
import pytest

from hydrocast import HydrocastError
from support import load, shared


def test_a_daily_mean_belongs_to_the_day_that_its_stamp_ends():
    from hecdss import HecDss, RegularTimeSeries

    stamps = list(pd.date_range("1990-02-01", periods=2).to_pydatetime())  # 31 January, 24:00
    name = "//GAUGE/FLOW//1Day/OBS/"
    with HecDss("gauge.dss") as file:
        file.put(
            RegularTimeSeries.create(
                [100, 200], stamps, units="CFS", data_type="PER-AVER", path=name
            )
        )
    record = load("dss", path="gauge.dss", quantity="flow")["GAUGE"]
    assert list(record.times.day) == [31, 1]
    assert list(record.flow) == pytest.approx([2.8316846592, 5.6633693184])


def test_what_the_file_leaves_open_is_asked_for():
    path = shared("formats/hms/castro/Current.dss")
    with pytest.raises(HydrocastError, match=r"Set dataset.element to one of .*OUTLET"):
        load("dss", path=path, quantity="FLOW")
    with pytest.raises(HydrocastError, match="holds no STAGE"):
        load("dss", path=path, quantity="STAGE")
    with pytest.raises(HydrocastError, match="Add dataset=dss"):
        load("table", path=path)
