"""The manual builds, and its `sh` and `python` blocks run, page by page and in order."""

import re
import runpy
import shlex
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

from hydrocast.cli import main
from support import FULDA, ROOT, shared

BLOCK = re.compile(r"^```(sh|python)\n(.*?)^```", re.MULTILINE | re.DOTALL)
PAGES = {
    page.name: BLOCK.findall(page.read_text("utf-8")) for page in sorted(ROOT.glob("docs/*.md"))
}


@pytest.mark.parametrize("page", [page for page, blocks in PAGES.items() if blocks])
def test_the_examples_run(page, registered, monkeypatch):
    shutil.copy(FULDA, "river.csv")
    if any("camels-us" in code for _, code in PAGES[page]):
        Path("camels-us").symlink_to(shared("data/camels-us"))
    # A store that cannot be opened is refused before MLflow loads, which keeps this test quick.
    monkeypatch.setenv("MLFLOW_TRACKING_URI", "none")
    monkeypatch.setenv("LOKY_MAX_CPU_COUNT", "1")
    shell, python = (
        "".join(c for own, c in PAGES[page] if own == kind) for kind in ("sh", "python")
    )
    for line in shell.replace("\\\n", "").splitlines():
        program, *arguments = shlex.split(line, comments=True)
        if program == "hydrocast":  # in this process, which has its libraries loaded
            assert main(arguments) == 0, line
        else:
            subprocess.run(line, shell=True, check=True)
    Path("examples.py").write_text(python, "utf-8")
    runpy.run_path("examples.py", run_name="__main__")


def test_the_reference_of_settings_is_current():
    made = subprocess.check_output([sys.executable, "-X", "utf8", ROOT / "docs/make_settings.py"])
    assert made.decode() == (ROOT / "docs/settings.md").read_text("utf-8")


def test_the_manual_builds_without_a_broken_link():
    build = ["build", "--config-file", ROOT / "mkdocs.yml", "--site-dir", Path("site").resolve()]
    subprocess.run([sys.executable, "-m", "mkdocs", *build], check=True)
    assert Path("site/settings/index.html").exists()
