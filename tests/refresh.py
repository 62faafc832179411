"""Regenerates what the tests compare with: ``schemas/``, two pages and the notebooks' stored outputs.

Run ``python tests/refresh.py`` after a change that is meant to alter them, and read the diff.
"""

import os
import runpy
import tempfile
from pathlib import Path

import nbformat
from api_reference import page
from nbclient import NotebookClient

from contextkit.memory.models.schemas import schema_files
from contextkit.testing import sample

TOP = Path(__file__).resolve().parents[1]


def refresh(path):
    notebook = nbformat.read(path, as_version=4)
    NotebookClient(notebook, record_timing=False, resources={"metadata": {"path": path.parent}}).execute()
    notebook.metadata.language_info = {"name": "python"}
    for cell in notebook.cells:
        if "nbval-ignore-output" in cell.metadata.get("tags", ()):
            cell.outputs = []  # Styles and scripts, which are not ours to store.
    nbformat.write(notebook, path)


if __name__ == "__main__":
    for name, text in schema_files().items():
        (TOP / "schemas" / name).write_text(text, encoding="utf-8", newline="\n")
    (TOP / "docs/api.md").write_text(page(), encoding="utf-8", newline="\n")
    runpy.run_path(str(TOP / "tests/analysis/tables_page.py"), run_name="__main__")
    with tempfile.TemporaryDirectory() as folder:
        os.environ["CONTEXTKIT_ROOT"] = str(sample.build(Path(folder, "sample")))
        os.environ["CONTEXTKIT_NOW"] = sample.NOW.isoformat()
        for notebook_path in sorted(TOP.glob("notebooks/*.ipynb")):
            refresh(notebook_path)
