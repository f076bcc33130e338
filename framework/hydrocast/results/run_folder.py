"""Read a run folder. The report, the tracking and the Python API know results only this way."""

import json
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from functools import cached_property
from os import PathLike
from pathlib import Path
from typing import Any
from zipfile import BadZipFile

import pandas as pd
from numpy.lib.npyio import NpzFile

from hydrocast.base.errors import HydrocastError, unknown
from hydrocast.base.files import folder_name, read_csv, read_csv_parts, text_columns
from hydrocast.data.folds import PERIODS
from hydrocast.evaluation.scoring import band_names
from hydrocast.interfaces.model import State
from hydrocast.results.migrations import basins_of_format_1, notes_of_format_1

FORMAT_VERSION = 2
PERIOD_ENDS = [f"{p}_{end}" for p in ("train", "validation", "test") for end in ("start", "end")]
BASIN_TEXT = ["basin", "name", "flow_unit", "weather", "known_ahead", "notes", "hash", "test_hash"]
BASIN_TEXT += ["flow_hash"]
SCORE_TYPES = {"basin": "string", "period": "string", "lead": "int64", "band": "string"}
SCORE_TYPES |= {"metric": "string", "value": "float64", "n": "int64", "reference": "string"}
SCORE_TYPES |= {"fold": "int64"}


def fold_suffix(fold: int) -> str:
    return "" if fold == 1 else f"_fold{fold}"


def state_file(run: Path, basin: str | None, fold: int = 1) -> Path:
    """Where a basin's model is saved or, with no basin, the fit on the whole region."""
    folder = run / "region" if basin is None else run / "models" / folder_name(basin)
    return folder / f"state{fold_suffix(fold)}.npz"


def read_state(path: Path) -> State:
    try:
        with path.open("rb") as file, NpzFile(file, allow_pickle=False) as arrays:
            return dict(arrays)
    except FileNotFoundError, BadZipFile, EOFError, ValueError, NotImplementedError:
        raise HydrocastError(
            f"{path} is damaged or missing. To repair it, repeat the command that made the run."
        ) from None


@dataclass(frozen=True)
class Run:
    """The results of one experiment, as DataFrames. `docs/run-folder.md` lists their columns.

    Attributes:
        path: The run folder, as a path or as text.
    """

    path: Path

    def __post_init__(self) -> None:
        object.__setattr__(self, "path", Path(self.path))

    @cached_property
    def manifest(self) -> dict[str, Any]:
        """The content of `run.json`."""
        file = self.path / "run.json"
        try:
            manifest: dict[str, Any] = json.loads(file.read_text(encoding="utf-8"))
            version = int(manifest["format_version"])
        except FileNotFoundError, NotADirectoryError, ValueError, KeyError, TypeError:
            raise HydrocastError(f"{self.path} is not a run folder: no valid run.json.") from None
        if version > FORMAT_VERSION:
            raise HydrocastError(f"{self.path} was written by a newer hydrocast. Upgrade it.")
        return manifest

    @property
    def label(self) -> str:
        """The run's name in tables: its model, its loss and any swept settings."""
        return str(self.manifest["label"])

    @property
    def config(self) -> dict[str, Any]:
        """Every setting that decided the results, by group."""
        return dict(self.manifest["config"])

    @property
    def folding(self) -> tuple[int, str]:
        """The settings `split.folds` and `split.by`."""
        split = self.config["split"]
        return split.get("folds", 1), split.get("by", "time")

    @property
    def imports_forecasts(self) -> bool:
        """If so, it is scored only at the issue times and leads that another system has."""
        return bool(self.manifest.get("imports_forecasts"))

    @property
    def has_results(self) -> bool:
        """Whether the run came to its end with at least one basin done."""
        return self.manifest["status"] in {"complete", "partial"}

    @property
    def saw_weather_ahead(self) -> bool:
        """If so, as in every free run, the skill is an upper bound on a real forecast's."""
        if self.config["protocol"].get("future_weather", True):
            return True
        return "observed" in self.weather_sources

    @cached_property
    def weather_sources(self) -> set[str]:
        """Where the basins' weather ahead came from: any of `none`, `forecast` and `observed`."""
        if self.manifest["format_version"] == 1 or not self.has_results:
            return set()
        return set(self.basins.get("weather_ahead", ()))

    @cached_property
    def weather_worth(self) -> pd.DataFrame | None:
        """With weather forecasts, the test's `mae_skill` by `basin`, `lead` and `weather_ahead`."""
        file = self.path / "weather_worth.csv"
        return read_csv(file, text_columns("basin", "weather_ahead")) if file.exists() else None

    @cached_property
    def scores(self) -> pd.DataFrame:
        """A row for each basin, period, lead, flow band and metric.

        With folds by time there is one for each `fold`, and one with none that pools them.
        """
        return read_csv(self.path / "scores.csv", SCORE_TYPES)

    @cached_property
    def reference_scores(self) -> pd.DataFrame:
        """The scores of the reference forecasts, which the column `reference` names."""
        file = self.path / "reference_scores.csv"
        if not file.exists():  # a free run with no training period has no reference
            return self.scores.iloc[:0].assign(reference="")
        return read_csv(file, SCORE_TYPES)

    def score_parts(self, of_references: bool = False) -> Iterator[pd.DataFrame]:
        """The model's scores or the references', pooled over folds. Parts keep memory flat."""
        file = self.path / ("reference_scores.csv" if of_references else "scores.csv")
        if file.exists():
            yield from map(self._pooled, read_csv_parts(file, SCORE_TYPES))

    def _pooled(self, scores: pd.DataFrame) -> pd.DataFrame:
        if "fold" not in scores or self.folding[1] == "basin":
            return scores
        return scores[scores["fold"].isna()]

    def scores_where(self, condition: str, of_references: bool = False) -> pd.DataFrame:
        """The model's scores, or the references', that meet a `condition` of `DataFrame.query`."""
        parts = [part.query(condition) for part in self.score_parts(of_references)]
        return (
            pd.concat(parts, ignore_index=True) if parts else pd.DataFrame(columns=[*SCORE_TYPES])
        )

    @cached_property
    def forecasts(self) -> pd.DataFrame:
        """The test period's forecasts, with a row for each basin, issue time and lead."""
        return pd.read_parquet(self.path / "forecasts.parquet")

    @cached_property
    def members(self) -> pd.DataFrame | None:
        """The same with a row for each member, or None if the model is no ensemble."""
        file = self.path / "members.parquet"
        return pd.read_parquet(file) if file.exists() else None

    @cached_property
    def basins(self) -> pd.DataFrame:
        """A row for each finished basin: its place, clock, unit, periods and inputs."""
        basins = read_csv(self.path / "basins.csv", text_columns(*BASIN_TEXT, *PERIOD_ENDS))
        if self.manifest["format_version"] == 1:
            return basins_of_format_1(basins, self.saw_weather_ahead)
        return basins

    @cached_property
    def folds(self) -> pd.DataFrame:
        """The periods of each `basin` and `fold`. A run that is not cross-validated has fold 1."""
        if not (file := self.path / "folds.csv").exists():
            return self.basins.assign(fold=1)[["basin", "fold", *PERIOD_ENDS]]
        return read_csv(file, text_columns("basin", *PERIOD_ENDS))

    @cached_property
    def thresholds(self) -> pd.DataFrame:
        """The `basin`, `name` and `flow` of the thresholds that the run was given, if any."""
        if not (file := self.path / "thresholds.csv").exists():
            return pd.DataFrame(columns=["basin", "name", "flow"])
        return read_csv(file, text_columns("basin", "name") | {"flow": "float64"})

    @cached_property
    def notes(self) -> pd.DataFrame:
        """What readers and models had to say: `basin`, `level` (info or warning) and `text`."""
        if self.manifest["format_version"] == 1:
            return notes_of_format_1(self.basins)
        return read_csv(self.path / "notes.csv", text_columns("basin", "level", "text"))

    @cached_property
    def failures(self) -> pd.DataFrame:
        """Each `basin` that failed, and the `reason`."""
        return read_csv(self.path / "failures.csv", text_columns("basin", "reason"))

    @cached_property
    def diagnostics(self) -> dict[str, pd.DataFrame]:
        """The tables that the model returned, such as its learning curves, by name."""
        files = sorted(self.path.glob("diagnostics/*.csv"))
        return {file.stem: read_csv(file, text_columns("basin")) for file in files}

    def series(self, basin: str | None = None, columns: list[str] | None = None) -> pd.DataFrame:
        """The records as used, with the forecasts of every period by their valid time.

        Args:
            basin: The one basin to read. By default, all.
            columns: The columns to read. By default, all.
        """
        only = None if basin is None else [("basin", "==", basin)]
        return pd.read_parquet(self.path / "series.parquet", columns=columns, filters=only)

    def state(self, basin: str, fold: int | None = None) -> State:
        """What the model learnt on `basin` in a `fold`, counted from 1. By default, its last."""
        own = self.folds.loc[self.folds["basin"] == basin, "fold"]
        return read_state(state_file(self.path, basin, fold or max(own, default=1)))

    def region_state(self, fold: int = 1) -> State:
        """What a regional model learnt from all basins together in a `fold`, counted from 1."""
        return read_state(state_file(self.path, None, fold))

    def medians(self, period: str = "test", band: str = "all") -> pd.DataFrame:
        """The median over basins of each metric, with a row for each lead.

        Args:
            period: `train`, `validation` or `test`.
            band: `all`, or a band of flows such as `0-0.1`.

        Raises:
            HydrocastError: If there is no such period or band.
        """
        if period not in PERIODS:
            raise unknown("period", period, PERIODS)
        if band not in (bands := ["all", *band_names(self.config["bands"])]):
            raise unknown("band", band, bands)
        return median_scores(self._pooled(self.scores), period, band)


def median_scores(scores: pd.DataFrame, period: str = "test", band: str = "all") -> pd.DataFrame:
    chosen = scores[(scores["period"] == period) & (scores["band"] == band)]
    medians = chosen.groupby(["lead", "metric"])["value"].median().unstack()
    return pd.DataFrame(medians).reindex(columns=chosen["metric"].unique())


def find_runs(*folders: Path | str) -> list[Run]:
    """The runs with results in some run or sweep `folders`, or in folders of those.

    Raises:
        HydrocastError: If a folder holds none.
    """
    runs: dict[Path, Run] = {}
    for folder in map(Path, folders):
        inside = [*folder.glob("*/run.json"), *folder.glob("*/*/run.json")]
        manifests = list(folder.glob("run.json")) or sorted(inside)
        found = [run for file in manifests if (run := Run(file.parent)).has_results]
        if not found:
            raise HydrocastError(f"{folder} holds no finished run. Give a run or sweep folder.")
        runs |= {run.path.resolve(): run for run in found}
    return list(runs.values())


RunOrFolder = Run | PathLike[str] | str
SomeRuns = RunOrFolder | Iterable[RunOrFolder]


def as_runs(given: SomeRuns) -> list[Run]:
    """One or several runs with results, of which any may be given as a run or sweep folder."""
    runs = []
    for one in [given] if isinstance(given, Run | PathLike | str) else given:
        if not isinstance(one, Run):
            runs += find_runs(Path(one).expanduser())
        elif one.has_results:
            runs.append(one)
        else:
            raise HydrocastError(f"{one.path} has no results. See its failures, or run it again.")
    return runs
