"""Score ensembles against evalhyd, and judge an archive of a hundred gauges."""

from pathlib import Path

import evalhyd
import numpy as np
import pandas as pd

import hydrocast
from benchmarks.timing import call_seconds, command_cost
from hydrocast.interfaces.chances import rank_counts
from support import HYDROCAST, river, save

LEADS, MEMBERS, DAYS = 14, 51, 3650
NAMES = ["CRPS_FROM_ECDF", "BS", "RANK_HIST"]


def site(seed):
    """The record, and an ensemble by lead, day of issue and member."""
    gauge, rng = river(DAYS + LEADS, seed)[["flow"]], np.random.default_rng(seed)
    came = np.array([gauge.flow.to_numpy()[lead + 1 :][:DAYS] for lead in range(LEADS)])
    shared_error = rng.lognormal(0, 0.2, (LEADS, DAYS, 1))
    return gauge, came[..., None] * shared_error * rng.lognormal(0, 0.2, (LEADS, DAYS, MEMBERS))


def with_hydrocast(observed, ensembles, thresholds):
    crps, times, found = hydrocast.plugin("metric", "crps"), np.arange(DAYS).astype("M8[D]"), []
    for flow, by_lead, limits in zip(observed, ensembles, thresholds, strict=True):
        briers = [hydrocast.plugin("metric", "brier", threshold=limit) for limit in limits]
        for members in by_lead:
            sample = hydrocast.Sample(flow, members[:, 0], flow, times, members=members)
            shares = rank_counts(members, flow) / DAYS
            found.append([crps(sample), *(brier(sample) for brier in briers), *shares])
    return np.array(found)


def test_ensembles_are_scored_four_times_as_fast_as_by_evalhyd(note):
    gauges, ensembles = zip(*map(site, range(10)), strict=True)
    observed = np.array([gauge.flow[1 : DAYS + 1] for gauge in gauges])
    thresholds = np.ascontiguousarray(np.quantile(observed, [0.5, 0.9, 0.99], axis=1).T) + 1e-7
    by_member = np.ascontiguousarray(np.swapaxes(ensembles, 2, 3))

    def with_evalhyd():
        parts = evalhyd.evalp(observed, by_member, NAMES, q_thr=thresholds, events="high")
        return np.hstack([part.reshape(len(gauges) * LEADS, -1) for part in parts])

    np.testing.assert_allclose(
        with_hydrocast(observed, ensembles, thresholds), with_evalhyd(), 0, 1e-9
    )
    ours = call_seconds(lambda: with_hydrocast(observed, ensembles, thresholds), repeats=3)
    other = call_seconds(with_evalhyd, repeats=3)
    note(
        "CRPS, three Brier scores and ranks, of 10 sites × 14 leads × 51 members × 3,650 days",
        f"hydrocast {ours:.2f} s, evalhyd {other:.2f} s: {other / ours:.1f}×",
        "at least 4×",
    )
    assert other / ours >= 4


def archive(count):
    """A file for each gauge. Gauges share five sets of values, to spare the disk."""
    root = Path(f"archive{count}")
    (root / "system").mkdir(parents=True)
    for number in range(count):
        paths = root / f"gauges/g{number}.csv", root / f"system/g{number}.parquet"
        if number >= 5:
            for path in paths:
                path.symlink_to(f"g{number % 5}{path.suffix}")
            continue
        gauge, flows = site(number)
        keys = pd.MultiIndex.from_product([range(1, LEADS + 1), gauge.index[1 : DAYS + 1]])
        table = pd.DataFrame(flows.reshape(-1, MEMBERS), keys, dtype="float32").add_prefix(
            "member_"
        )
        table.reset_index(names=["lead_days", "issue_time"]).to_parquet(paths[1])
        save(gauge, paths[0])
    return f"dataset.path={root}/gauges", f"model.path={root}/system"


def test_a_hundred_gauges_take_little_memory_and_time_in_proportion(note):
    few, many = (
        command_cost(*HYDROCAST, "run", "model=external", "workers=1", *archive(count))
        for count in (10, 100)
    )
    note(
        "`external`, 10 years × 14 leads × 51 members, from 10 gauges to 100 in one process",
        f"{few.seconds:.0f} s to {many.seconds:.0f} s; {few.peak_mb:.0f} to {many.peak_mb:.0f} MB",
        "at most 11× the time, and under 2 GB",
    )
    assert many.seconds / few.seconds <= 11
    assert many.peak_mb < 2000
