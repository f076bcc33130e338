"""The manual builds, and its `sh` and `python` blocks run, page by page and in order."""

import os
import re
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

from support import FULDA, ROOT, shared

BLOCK = re.compile(r"^```(sh|python)\n(.*?)^```", re.MULTILINE | re.DOTALL)
PAGES = {
    page.name: BLOCK.findall(page.read_text("utf-8")) for page in sorted(ROOT.glob("docs/*.md"))
}


@pytest.mark.parametrize("page", [page for page, blocks in PAGES.items() if blocks])
def test_the_examples_run(page):
    shutil.copy(FULDA, "river.csv")
    if any("camels-us" in code for _, code in PAGES[page]):
        Path("camels-us").symlink_to(shared("data/camels-us"))
    path = f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"
    # A store that cannot be opened is refused before MLflow loads, which keeps this test quick.
    environment = os.environ | {"PATH": path, "MLFLOW_TRACKING_URI": "none"}
    shell = "".join(code for language, code in PAGES[page] if language == "sh")
    Path("examples.py").write_text(
        "".join(code for language, code in PAGES[page] if language == "python"), "utf-8"
    )
    for command in (["bash", "-ec", shell], [sys.executable, "examples.py"]):
        done = subprocess.run(command, env=environment, capture_output=True, text=True)
        assert done.returncode == 0, done.stderr


def test_the_reference_of_settings_is_current():
    made = subprocess.check_output([sys.executable, "-X", "utf8", ROOT / "docs/make_settings.py"])
    assert made.decode() == (ROOT / "docs/settings.md").read_text("utf-8")


def test_the_manual_builds_without_a_broken_link():
    build = ["build", "--config-file", ROOT / "mkdocs.yml", "--site-dir", Path("site").resolve()]
    subprocess.run([sys.executable, "-m", "mkdocs", *build], check=True)
    assert Path("site/settings/index.html").exists()
