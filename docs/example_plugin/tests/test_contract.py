import pytest

import hydrocast

READINGS = """\
{"time": "2020-06-01", "litres_per_second": 1500, "rain_mm": 0}
{"time": "2020-06-02", "litres_per_second": -999, "rain_mm": 12.5}
{"time": "2020-06-03", "litres_per_second": 4200, "rain_mm": 3}
"""


@pytest.mark.parametrize("name", ["boosted", "cautious", "within"])
def test_contract(name):
    hydrocast.check(name)


def test_dataset(tmp_path):
    (tmp_path / "mill.jsonl").write_text(READINGS)
    hydrocast.check("logger", dataset={"path": tmp_path})
    record = hydrocast.plugin("dataset", "logger", path=tmp_path).open()["mill"]()
    assert record.data["flow"].dropna().tolist() == [1.5, 4.2]
