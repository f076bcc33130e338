"""The manual's notebook runs in a real kernel, and shows each figure once."""

from pathlib import Path

import nbformat
from nbclient import NotebookClient

from support import ROOT


def test_the_notebook_runs(monkeypatch):
    monkeypatch.setenv("MLFLOW_TRACKING_URI", "none")  # refused before MLflow loads, which is slow
    monkeypatch.setenv("IPYTHONDIR", str(Path("ipython").resolve()))
    monkeypatch.delenv("MPLBACKEND", raising=False)
    notebook = nbformat.read(ROOT / "docs/fulda.ipynb", as_version=4)
    cells = [cell for cell in notebook.cells if cell.cell_type == "code"]
    assert not any(cell.outputs for cell in cells)

    NotebookClient(notebook, timeout=600).execute()

    shown = [output.get("data", {}) for cell in cells for output in cell.outputs]
    assert sum("image/png" in data for data in shown) == 4
    assert any("pooled over 3 folds" in data.get("text/html", "") for data in shown)
    assert Path("skill.pdf").exists()
