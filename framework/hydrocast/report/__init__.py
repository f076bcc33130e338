"""The report: one self-contained page, made from run folders alone."""

from collections.abc import Sequence
from pathlib import Path

from hydrocast.files import atomic
from hydrocast.run_folder import Run


def write_report(runs: Sequence[Run], path: Path) -> None:
    tables = "".join(run.medians().to_html() for run in runs)
    with atomic(path) as scratch:
        scratch.write_text(f"<!doctype html><meta charset=utf-8>{tables}", encoding="utf-8")
