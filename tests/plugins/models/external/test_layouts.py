"""The same forecasts give the same values in every layout and format."""

import numpy as np
import pandas as pd
import pytest
import xarray as xr

from importing import DAY, GAUGE, paired, system, written
from support import run, save

LONG = system(members=4)
VALUES = LONG.flow.to_numpy().reshape(-1, 3, 4)  # by issue time, lead and member
KEYS = ["issue_time", "valid_time"]
WIDE = LONG.pivot(index=KEYS, columns="member", values="flow")
LEAD = (LONG.valid_time - LONG.issue_time) // DAY + 1


def as_array():
    times = {"forecast_reference_time": LONG.issue_time.unique(), "lead_time": np.arange(3) * DAY}
    times["lead_time"] = pd.to_timedelta(times["lead_time"])
    return xr.DataArray(VALUES, times | {"realization": range(4)}, name="streamflow")


def netcdf():
    as_array().transpose("realization", ...).to_netcdf("system.nc", engine="netcdf4")
    return "system.nc"


def parquet():
    LONG.to_parquet("system.parquet")
    return "system.parquet"


def file_for_each_issue():
    for issued, rows in LONG.groupby(LONG.issue_time.dt.to_period("M")):
        written(rows, f"issues/{issued}.csv")
    return "issues"


def by_lead():
    table = LONG.assign(lead=LEAD).pivot(
        index=["issue_time", "member"], columns="lead", values="flow"
    )
    return written(table.add_prefix("flow_day").reset_index())


LAYOUTS = {
    "long": lambda: written(LONG),
    "shuffled": lambda: written(LONG.sample(frac=1, random_state=0)),
    "gzipped": lambda: written(LONG, "system.csv.gz"),
    "semicolons": lambda: written(LONG, sep=";", decimal=",", date_format="%d.%m.%Y"),
    "capitals": lambda: written(LONG.rename(columns=lambda name: name.upper().replace("_", " "))),
    "teehr": lambda: written(
        LONG.set_axis(["reference_time", "value_time", "member", "value"], axis=1)
    ),
    "leads": lambda: written(LONG.drop(columns="valid_time").assign(lead_days=LEAD)),
    "members": lambda: written(WIDE.add_prefix("member_").reset_index()),
    "geoglows": lambda: written(WIDE.rename(columns="ensemble_{:02}_m^3/s".format).reset_index()),
    "years": lambda: written(WIDE.rename(columns=lambda n: 1961 + n).reset_index()),
    "by lead": by_lead,
    "parquet": parquet,
    "netcdf": netcdf,
    "folder": file_for_each_issue,
}


@pytest.mark.parametrize("write", LAYOUTS.values(), ids=LAYOUTS)
def test_an_ensemble(write):
    runs = paired(write()).flow_runs
    assert list(runs.leads) == [1, 2, 3]
    assert list(runs.issued) == list(GAUGE.index[:-3])  # the last day that was over
    np.testing.assert_allclose(runs.values, VALUES)


@pytest.mark.parametrize(
    "names", [["q10", "q50", "q90"], ["10%", "median", "90%"], ["p90", "p50", "p10"]], ids=str
)
def test_quantiles_in_columns_even_as_chances_of_exceedance(names):
    flows = np.sort(WIDE.to_numpy()[:, :3])
    runs = paired(written(pd.DataFrame(flows, WIDE.index, names).reset_index())).flow_runs
    assert runs.levels == (0.1, 0.5, 0.9)
    np.testing.assert_allclose(runs.values.reshape(-1, 3), flows)


def test_quantiles_in_rows_are_scored_as_quantiles():
    median = system(noise=0)
    table = pd.concat(
        median.assign(quantile=p, flow=median.flow + p - 0.5) for p in (0.05, 0.5, 0.95)
    )
    result = run("model=external", f"model.path={written(table)}", f"dataset.path={save(GAUGE)}")
    assert (result.forecasts.q95 - result.forecasts.observed).to_numpy() == pytest.approx(0.45)
    assert list(result.medians()["coverage"]) == [1, 1, 1]


def test_columns_that_are_named():
    table = system().set_axis(["made", "for", "a"], axis=1).assign(b=0)
    columns = {"issue_time": "made", "valid_time": "for", "flow": "a"}
    assert list(paired(written(table), columns=columns).flow_runs.values.ravel()) == list(table.a)


def test_an_observed_flow_or_a_level_is_never_taken_for_the_forecast():
    table = system().rename(columns={"flow": "forecast"})
    table.insert(2, "observed_flow", 7.0)
    table.insert(2, "level", 0.5 * table.forecast)
    assert list(paired(written(table)).flow_runs.values.ravel()) == list(table.forecast)


@pytest.mark.parametrize("form", ["table", "files", "netcdf"])
def test_each_gauge_gets_its_own_and_one_that_is_absent_stops_no_other(form):
    sizes = {"007": 1, "b": 3}
    for name, size in (sizes | {"c": 2}).items():
        save(GAUGE * size, f"rivers/{name}.csv")
    tables = {name: LONG.assign(flow=LONG.flow * size) for name, size in sizes.items()}
    if form == "table":
        path = written(pd.concat(rows.assign(site_no=name) for name, rows in tables.items()))
    elif form == "files":
        for name, rows in tables.items():
            path = written(rows, f"system/{name}.csv").parent
    else:
        factors = xr.DataArray(list(sizes.values()), {"station_id": list(sizes)})
        (as_array() * factors).rename("streamflow").to_netcdf(path := "system.nc", engine="netcdf4")
    result = run("model=external", f"model.path={path}", "dataset.path=rivers")
    for name, size in sizes.items():
        found = result.forecasts.predicted[result.forecasts.basin == name]
        np.testing.assert_allclose(found, size * np.median(VALUES, axis=2).ravel(), rtol=1e-6)
    assert "no forecasts for gauge c, only for 007, b" in result.failures.reason.item()


def test_both_tables_may_be_in_memory():
    result = run(data=GAUGE, model={"name": "external", "path": LONG})
    np.testing.assert_allclose(result.forecasts.predicted, np.median(VALUES, axis=2).ravel())


def test_our_own_forecasts_come_back_with_their_scores():
    ours = run("model=climatology", f"dataset.path={save(GAUGE)}")
    again = run(
        "model=external", f"model.path={ours.path / 'forecasts.parquet'}", "dataset.path=river.csv"
    )
    assert list(again.medians()["mae_skill"]) == pytest.approx(list(ours.medians()["mae_skill"]))
