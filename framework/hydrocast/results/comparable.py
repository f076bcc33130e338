"""Which runs may be ranked together."""

from collections.abc import Callable, Iterable

from hydrocast.results.run_folder import PERIOD_ENDS, Run


def comparable_groups(runs: list[Run]) -> list[list[Run]]:
    """Sort runs into groups that may be ranked together, on their `common_basins`.

    They share the protocol and the bands and, basin by basin, the periods and the test flows.
    A run on imported forecasts need only have some leads and some of its test in common.
    """
    return grouped(runs, _may_join)


def grouped(runs: Iterable[Run], belongs: Callable[[Run, list[Run]], bool]) -> list[list[Run]]:
    """Each run joins the first group that it `belongs` to, or else starts one."""
    groups: list[list[Run]] = []
    for run in runs:
        for group in groups:
            if belongs(run, group):
                group.append(run)
                break
        else:
            groups.append([run])
    return groups


def common_basins(runs: list[Run]) -> list[str]:
    """The basins that every one of the runs finished, and that have a flow to be judged by."""
    return sorted(set.intersection(*(set(run.basins["basin"]) - ungauged(run) for run in runs)))


def common_leads(runs: list[Run]) -> list[int]:
    """The leads that all have. A free run has the lead 0."""
    return sorted(
        set.intersection(*(set(run.config["protocol"].get("leads", [0])) for run in runs))
    )


def ungauged(run: Run) -> set[str]:
    """The basins that were simulated, and have no observed flow at all."""
    basins = run.basins
    return set(basins.loc[~basins["has_flow"], "basin"]) if "has_flow" in basins else set()


def _may_join(run: Run, group: list[Run]) -> bool:
    if _rules(run) != _rules(group[0]) or not (basins := common_basins([*group, run])):
        return False
    own = [other for other in group if not other.imports_forecasts]
    if own and not run.imports_forecasts and not _is_same_test(run, own[0], basins):
        return False
    is_mixed = run.imports_forecasts or len(own) < len(group)
    return not is_mixed or _overlap([*group, run], basins)


def _rules(run: Run) -> list[object]:
    config = run.config
    return [config["protocol"]["name"], config["bands"], config["band_by"], run.saw_weather_ahead]


def _is_same_test(run: Run, other: Run, basins: list[str]) -> bool:
    ours, theirs = (
        one.basins.set_index("basin").loc[basins, ["test_hash", *PERIOD_ENDS]]
        for one in (run, other)
    )
    is_alike = run.config["protocol"] == other.config["protocol"] and run.folding == other.folding
    return is_alike and ours.equals(theirs)


def _overlap(runs: list[Run], basins: list[str]) -> bool:
    places = [run.basins.set_index("basin").loc[basins] for run in runs]
    if not common_leads(runs) or any("flow_hash" not in place for place in places):
        return False
    records = [place[["flow_hash", "step_seconds"]] for place in places]
    return all(record.equals(records[0]) for record in records) and all(
        (first["test_start"] < second["test_end"]).all() for first in places for second in places
    )
