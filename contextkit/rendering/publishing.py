"""From an executed notebook to the files of a report."""

import json
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import nbformat

from contextkit import output
from contextkit.display.blocks import ATTACHMENTS, FIGURES, Section
from contextkit.display.notices import notice
from contextkit.loading import Snapshot
from contextkit.rendering import folder
from contextkit.rendering.index import index
from contextkit.rendering.jobs import Job
from contextkit.rendering.pages import INDEX_TITLE, SCRIPTS, Pages, as_cell

_MOST_UNREADABLE = 100


class Publisher:
    """Writes the pages of one run, and then their index."""

    def __init__(self, out: Path, snapshot: Snapshot, made_at: str, *, share: bool) -> None:
        self._out, self._made_at, self._pages = out, made_at, Pages(made_at, share=share)
        self._errors = [finding for finding in snapshot.findings if finding.severity == "error"]
        self._unreadable = snapshot.unreadable
        self._notice = notice(snapshot.unreadable, self._errors)
        self._scripts_saved: set[str] = set()
        self.made: dict[str, dict[str, Any]] = {}

    def publish(self, job: Job, notebook: Any) -> None:
        """Write a report's notebook, figures, long tables and page."""
        figures, attachments = _take(notebook, FIGURES), _take(notebook, ATTACHMENTS)
        if self._notice and not figures.get("report", {}).get("errors"):
            # A closeout reads one scope, and a user's notebook may not look: both still say what is wrong.
            notebook.cells.insert(0, as_cell(Section(self._notice)))
            figures["unreadable"] = self._unreadable[:_MOST_UNREADABLE]
        given = ", ".join(f"{k} {v}" for k, v in job.parameters.items() if k not in ("root", "now"))
        about: dict[str, Any] = {
            "kind": job.name,
            "title": job.name,
            "tone": None,
            "headline": "",
            "view": given,
        }
        about |= figures.pop("report", {}) | folder.GENERATOR
        about["errors"] = about.get("errors") or len(self._errors)
        figures = {"report": about | {"made_at": self._made_at, "attachments": list(attachments)}, **figures}
        notebook.metadata["contextkit"] = folder.stamp(notebook)
        title = ": ".join(dict.fromkeys([about["kind"], about["title"]]))
        files = {
            **attachments,
            f"{job.name}.ipynb": nbformat.v4.writes(notebook) + "\n",
            f"{job.name}.json": json.dumps(figures, indent=2, ensure_ascii=False) + "\n",
            f"{job.name}.html": self._page(notebook, title, job.source.path.parent),
        }
        folder.replace_report(
            self._out, job.name, {name: text.encode(errors="replace") for name, text in files.items()}
        )
        self.made[job.name] = figures

    def publish_index(self, failed: Mapping[str, str]) -> None:
        """Write the index of this run's pages and of those that earlier runs left."""
        earlier = {
            name: figures for name, figures in folder.saved_reports(self._out) if name not in self.made
        }
        cell = as_cell(index(self.made, failed, earlier, self._notice))
        page = self._page(nbformat.v4.new_notebook(cells=[cell]), INDEX_TITLE, self._out)
        output.save(self._out / "index.html", page.encode(errors="replace"))

    def _page(self, notebook: nbformat.NotebookNode, title: str, pictures: Path) -> str:
        page, shared = self._pages.render(notebook, title, pictures)
        for name in set(shared) - self._scripts_saved:
            folder.save_script(self._out / name, SCRIPTS[name]())
            self._scripts_saved.add(name)
        return page


def _take(notebook: Any, kind: str) -> dict[str, Any]:
    """Remove what the outputs carry under one media type, and return it merged."""
    taken: dict[str, Any] = {}
    for cell in notebook.cells:
        for shown in cell.get("outputs", ()):
            taken |= shown.get("data", {}).pop(kind, {})
    return taken
