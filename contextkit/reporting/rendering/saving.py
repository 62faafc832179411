"""An executed notebook as it is saved, so that it runs again where it lies and passes nbval."""

import json
import os
from pathlib import Path
from typing import Any

import nbformat
from papermill.translators import PythonTranslator

from contextkit.reporting.display import assets
from contextkit.reporting.display.blocks import Bundle, Section
from contextkit.reporting.rendering.execution import preparation
from contextkit.reporting.rendering.jobs import Job
from contextkit.reporting.rendering.sources import PREPARED

_UNCOMPARED = "nbval-ignore-output"
_WHY = "# Added by `contextkit report`, so that this notebook runs again where it lies.\n"


def as_cell(section: Section, name: str) -> Any:
    """A cell without code that shows a section."""
    outputs = list(map(_output, section.bundles(for_page=True)))
    cell = {"cell_type": "code", "id": name, "metadata": {}, "source": "", "execution_count": 0}
    return nbformat.from_dict(cell | {"outputs": outputs})


def _output(data: Bundle) -> dict[str, Any]:
    return {"output_type": "display_data", "data": data, "metadata": {}}


def saved_form(notebook: Any, job: Job, root: str | None, out: Path, now: str) -> str:
    """The notebook's text. Its first cell, which the runner added, gets the code that prepared the kernel.

    ``root`` is the way from ``out`` to the project. Timings are left out, so equal runs give equal files.
    """
    modules = None if job.source.is_bundled else way_to(job.source.path.parent, out)
    first, parameters = notebook.cells[0], job.parameters | {"root": root}
    first.source = _WHY + preparation(root, now, modules)
    first.metadata["tags"] = [PREPARED, _UNCOMPARED]
    first.outputs.append(_output({"text/html": f"<style>{assets.style()}</style>"}))
    for cell in notebook.cells:
        cell.metadata.pop("papermill", None)
        if "injected-parameters" in cell.metadata.get("tags", ()):
            cell.id, cell.source = "injected-parameters", PythonTranslator.codify(parameters)
        elif cell.cell_type == "code" and "notebook.setup()" in cell.source:
            # It shows the style sheet, but not in this run, whose page brings its own.
            cell.metadata["tags"] = list(dict.fromkeys([*cell.metadata.get("tags", ()), _UNCOMPARED]))
    kept = {name: notebook.metadata.papermill.get(name) for name in ("version", "exception")}
    notebook.metadata.papermill = kept | {"input_path": job.source.path.name, "parameters": parameters}
    return json.dumps(notebook, ensure_ascii=False, sort_keys=True) + "\n"


def way_to(target: Path, start: Path) -> str | None:
    """A relative path, or None between two drives."""
    try:
        return Path(os.path.relpath(target.resolve(), start.resolve())).as_posix()
    except ValueError:
        return None
