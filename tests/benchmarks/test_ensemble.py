"""A large weather ensemble against one member of it, as whole commands."""

import numpy as np
import pandas as pd

from benchmarks.timing import command_cost
from forecasting import archive_of
from support import HYDROCAST, river, save


def test_51_members_take_at_most_three_times_as_long_as_one(note):
    frame = river(3653)
    one = archive_of(frame, days=14).drop(columns="member")
    scatter = np.random.default_rng(0).lognormal(0, 0.4, (51, len(one)))
    members = [
        one.assign(member=m, precip_mm=(one.precip_mm * s).round(2)) for m, s in enumerate(scatter)
    ]
    task = "run", f"dataset.path={save(frame)}", "protocol.leads=14"
    small, large = (
        command_cost(*HYDROCAST, *task, f"dataset.weather_forecasts={save(rows, 'runs.csv')}")
        for rows in (one, pd.concat(members))
    )
    figures = f"{small.seconds:.1f} → {large.seconds:.1f} s; {large.peak_mb:.0f} MB"
    note("Ten years × 14 leads, from 1 member to 51", figures, "3×; 2,000 MB")
    assert large.seconds <= 3 * small.seconds and large.peak_mb < 2000
