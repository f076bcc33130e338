"""The setting `dataset.gauges`."""

from dataclasses import dataclass
from functools import partial
from pathlib import Path

import pandas as pd
import pytest

from hydrocast import Dataset, HydrocastError, Record
from support import load, river, save, shared

TABLE = pd.DataFrame(
    {
        "basin": ["0123", "0456"],
        "name": ["Rhône, upper", "Mouth"],
        "area_km2": [172.8, 1234.5],
        "latitude": [46.125, -3.5],
        "downstream": ["0456", None],
        "slope": [0.25, None],
        "owner": ["A", "B"],
    }
)


@dataclass(frozen=True, kw_only=True)
class Rivers(Dataset):
    def loaders(self):
        facts = {"area_km2": 5, "longitude": 9, "attributes": {"slope": 1, "forest": 2}}
        return {b: partial(Record.from_frame, b, river(9), **facts) for b in ("0123", "0456", "7")}


def read(text=None, path="gauges.csv", **settings):
    if text:
        Path(path).write_text(text)
    return {b: loader() for b, loader in Rivers(gauges=Path(path), **settings).open().items()}


@pytest.mark.parametrize(
    "write",
    [
        lambda: TABLE.to_csv("g.csv", index=False),
        lambda: TABLE.to_csv("g.csv", sep=";", decimal=",", encoding="cp1252"),
        lambda: TABLE.rename(columns=str.upper).to_csv("g.txt", sep="\t", encoding="utf-16"),
        lambda: TABLE.astype({"basin": int, "downstream": float}).to_csv("g.csv", index=False),
        lambda: TABLE.rename(columns={"area_km2": "Area (km²)"}).to_excel("g.xlsx", startrow=2),
    ],
    ids=["plain", "semicolons", "unicode text", "ids as numbers", "workbook"],
)
def test_any_dataset_gets_the_rows_facts(write):
    write()
    upper, mouth, unlisted = read(path=next(Path().glob("g.*"))).values()
    assert (upper.name, upper.area_km2, upper.longitude) == ("Rhône, upper", 172.8, 9)
    expected = {"area_km2": 172.8, "latitude": 46.125, "slope": 0.25, "forest": 2}
    assert upper.attributes == expected | {"downstream": "0456"}
    assert (mouth.latitude, mouth.attributes["slope"]) == (-3.5, 1)
    assert "downstream" not in mouth.attributes
    assert unlisted.area_km2 == 5
    assert "no row for basin 7" in unlisted.notes[0].text


def test_a_row_of_units_and_a_typographic_minus():
    Path("g.csv").write_bytes("Gauges\nbasin,area_km2,lon\n,km2,deg\n7,10,−2.23\n".encode())
    assert read(path="g.csv")["7"].longitude == -2.23


def test_short_rows_remarks_and_codes():
    text = "# made by hand\nbasin,lon,slope,forest\n# upper\n123,-99.9,-999,3\n456,4\n7,5,2\n"
    upper, mouth, last = read(text).values()
    assert (upper.longitude, upper.attributes["slope"], upper.attributes["forest"]) == (-99.9, 1, 3)
    assert (mouth.longitude, last.attributes["slope"]) == (4, 2)


def test_a_setting_beats_the_file():
    assert read("basin,area_km2\n7,10\n", area_km2=20)["7"].area_km2 == 20


@pytest.mark.parametrize(
    ("text", "words"),
    [
        ("river,area_km2\n7,10\n", "no header with 'basin'"),
        ("basin,area_km2\n", "line 1: the table has no rows"),
        ("basin,area_km2,Area (km2)\n7,1,1\n", "line 1: two columns are called 'area_km2'"),
        ("basin,area_km2\n8,10\n", "no row for any basin"),
        ("basin,area_km2\n7,10\n7,11\n", "line 3: basin 7 has another row"),
        ("basin,area_km2\n7,large\n", "line 2: 'large' cannot be the area_km2"),
        ("basin,latitude\n7,4500000\n", "cannot be the latitude"),
        ("basin,name,area_km2\n7,Au, upper,10\n", "line 2: the row has 4 cells, not 3"),
        ("basin;area_km2\n7;1.250\n0123;980\n", "'1.250' could have decimals or thousands"),
        ('basin,area_km2\n7,"1,250"\n,980\n', "line 3: the row has no basin"),
    ],
)
def test_a_faulty_table_is_refused(text, words):
    with pytest.raises(HydrocastError, match=words):
        read(text)


@pytest.mark.parametrize("path", ["rivers", "rivers/0123.csv", "new.csv"])
def test_the_area_reaches_flow_in_mm(path):
    depths = river(9).assign(flow=1.5).rename(columns={"flow": "flow_mm"})
    for name in ("rivers/0123.csv", "new.csv"):
        save(depths, name)
    TABLE[:1].to_csv("rivers/gauges.csv", index=False)
    (record,) = load("table", path=path, gauges="rivers/gauges.csv").values()
    assert record.flow[0] == pytest.approx(3)  # 1 mm a day over 172.8 km² is 2 m³/s


def test_a_real_river_network():
    folder = shared("data/severn")
    record = load("table", path=folder / "observed", gauges=folder / "gauges.csv")["54032"]
    assert (record.name, record.area_km2) == ("Severn at Saxons Lode", 6864.88)
    assert (record.attributes["downstream"], record.attributes["bankfull_m3s"]) == ("54057", 340)
