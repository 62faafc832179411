"""Turns an executed notebook into a page, with nbconvert."""

from collections.abc import Callable
from pathlib import Path
from typing import Any

import nbformat
from markupsafe import escape
from nbconvert import TemplateExporter
from nbconvert.filters.markdown_mistune import IPythonRenderer, MarkdownWithMath

from contextkit.display import assets
from contextkit.display.blocks import PLOTLY, Section

INDEX_TITLE = "Project reports"
CHARTS = "contextkit-charts.js"
SCRIPTS: dict[str, Callable[[], str]] = {CHARTS: assets.chart_library}


class Pages:
    """Makes a run's pages. They carry their scripts, or with ``share`` load them from their folder."""

    def __init__(self, made_at: str, *, share: bool) -> None:
        self._made_at, self._share = made_at, share
        self._exporter = TemplateExporter(
            raw_template=Path(__file__).with_name("page.html.j2").read_text(encoding="utf-8"),
            default_preprocessors=[],
            filters={"text": escape, "authored": _authored, "computed": _computed},
        )

    def render(self, notebook: nbformat.NotebookNode, title: str, folder: Path) -> tuple[str, list[str]]:
        """The page, and the shared scripts that it needs. Pictures in Markdown are found in ``folder``."""
        outputs = [out.get("data", {}) for cell in notebook.cells for out in cell.get("outputs", ())]
        needed = [CHARTS] * any(PLOTLY in data for data in outputs)
        shared = needed if self._share else []
        resources = {
            "title": title,
            "has_index": self._share and title != INDEX_TITLE,
            "folder": str(folder),
            "made_at": self._made_at,
            "style": assets.style(),
            "script_files": shared,
            "scripts": [SCRIPTS[name]() for name in needed if name not in shared] + [assets.script("tables")],
        }
        return self._exporter.from_notebook_node(notebook, resources)[0], shared


def as_cell(section: Section) -> nbformat.NotebookNode:
    """A cell without code that shows a section."""
    new: Any = nbformat.v4
    cell: nbformat.NotebookNode = new.new_code_cell(
        outputs=[new.new_output("display_data", b) for b in section.bundles()]
    )
    return cell


def _authored(source: str, attachments: dict[str, Any] | None, folder: str) -> str:
    """A Markdown cell. Its author wrote any HTML in it."""
    renderer = IPythonRenderer(
        escape=False, embed_images=True, exclude_anchor_links=True, path=folder, attachments=attachments
    )
    return MarkdownWithMath(renderer=renderer).render(source)


def _computed(source: str) -> str:
    """Markdown that a cell put out. It may quote a task's title, so HTML in it is shown as text."""
    renderer = IPythonRenderer(escape=True, allow_harmful_protocols=False, exclude_anchor_links=True)
    return MarkdownWithMath(renderer=renderer).render(source)
