"""Regenerates what the tests compare with: ``schemas/``, three pages and the notebooks' stored outputs.

Run ``python tests/refresh.py`` after a change that is meant to alter them, and read the diff. It runs every
notebook, or only those that you name, as in ``python tests/refresh.py notebooks/flow.ipynb``.
``--no-notebooks`` runs none.
"""

import os
import runpy
import sys
import tempfile
from pathlib import Path

import command_reference
import nbformat
import tagged_sample
from api_reference import page
from nbclient import NotebookClient
from schema_files import schema_files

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


def refresh_notebooks(paths):
    with tempfile.TemporaryDirectory() as folder:
        root = sample.build(Path(folder, "sample"))
        os.environ["CONTEXTKIT_NOW"] = sample.NOW.isoformat()
        for path in paths:
            own = path.stem == "release" and tagged_sample.build(Path(folder, "tagged"))
            os.environ["CONTEXTKIT_ROOT"] = str(own or root)
            refresh(path)


if __name__ == "__main__":
    for name, text in schema_files().items():
        (TOP / "schemas" / name).write_text(text, encoding="utf-8", newline="\n")
    (TOP / "docs/api.md").write_text(page(), encoding="utf-8", newline="\n")
    (TOP / "docs/commands.md").write_text(command_reference.page(), encoding="utf-8", newline="\n")
    runpy.run_path(str(TOP / "tests/analysis/tables_page.py"), run_name="__main__")
    if sys.argv[1:] != ["--no-notebooks"]:
        refresh_notebooks(map(Path, sys.argv[1:]) if sys.argv[1:] else sorted(TOP.glob("notebooks/*.ipynb")))
