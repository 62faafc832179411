"""From executed notebooks to the files of their reports, and the index."""

import json
import os
from collections.abc import Mapping
from pathlib import Path
from typing import Any
from urllib.parse import quote
from zlib import crc32

import nbformat

from contextkit.reporting.conclusions.overview import Overview
from contextkit.reporting.display.blocks import FIGURES, Section
from contextkit.reporting.display.notices import notice
from contextkit.reporting.rendering import folder, index
from contextkit.reporting.rendering.downloads import Downloads, take
from contextkit.reporting.rendering.jobs import INDEX, Address, Job
from contextkit.reporting.rendering.links import Links, without_dead_links
from contextkit.reporting.rendering.pages import SHARED, Pages
from contextkit.reporting.rendering.planning import RunPlan
from contextkit.reporting.rendering.saving import as_cell, saved_form, way_to

_MOST_UNREADABLE = 100
_INDEX = Address(notebook=INDEX, label="Overview", order=-1)


class Publisher:
    """Writes the pages of one run, then their index. ``made`` holds the figures of each, by its name."""

    def __init__(self, out: folder.Folder, run: RunPlan, root: Path) -> None:
        self._out, self._run, self._root = out, run, way_to(root, out.path)
        self.overview = _INDEX.model_copy(update={"view": run.view or {}})
        self._pages = Pages(run.made_at, share=len(run.jobs) > 1)
        self._notice = notice(run.unreadable, run.errors)
        self._elsewhere = notice(run.unreadable, run.errors, elsewhere=True)
        self._signature = f"<!--project {crc32(os.fsencode(str(self._root))):08x}-->\n"
        # Pages of another project may share the folder. They are listed, and never linked to.
        earlier = (
            Address.of(f["report"]) for f in out.saved.values() if f["report"].get("root") == self._root
        )
        planned = [_INDEX, self.overview, *(job.address for job in run.jobs)]
        self._links = Links(planned, list(filter(None, earlier)))
        self._shared: set[str] = set()
        self.made: dict[str, dict[str, Any]] = {}

    def refuse_overwrites(self) -> None:
        """Raise before any notebook runs, if a file that the run would replace is the user's."""
        out, jobs = self._out, self._run.jobs
        files = {f"{job.name}.{kind}" for job in jobs for kind in ("html", "ipynb", "json")}
        sources = {job.source.path.resolve() for job in jobs}
        if clashes := [out.path / file for file in files if (out.path / file).resolve() in sources]:
            raise folder.overwrite_refused(clashes)
        files |= {f"{INDEX}.html", f"{self.overview.name}.html"}
        out.refuse_edited(files.union(*(out.files_of(job.name) for job in jobs)))

    def publish(self, job: Job, notebook: Any) -> None:
        """Write a report's notebook, figures, other files and page."""
        figures, downloads = take(FIGURES, *notebook.cells), Downloads(job.name, notebook)
        given = ", ".join(f"{k} {v}" for k, v in job.parameters.items() if k not in ("root", "now"))
        unconcluded = {"kind": job.name, "title": job.name, "tone": None, "headline": "", "view": given}
        about = unconcluded | figures.pop("report", {}) | folder.GENERATOR
        # A closeout reads one scope, and a user's notebook may not look: both still say what is wrong.
        is_whole = job.address.scope is not None and figures.get("unreadable") == []
        unsaid = None if about.get("errors") else self._elsewhere if is_whole else self._notice
        notebook.cells.insert(0, as_cell(Section(unsaid), "contextkit-report"))
        if unsaid:
            figures["unreadable"] = self._run.unreadable[:_MOST_UNREADABLE]
        title = ": ".join(dict.fromkeys(map(str, [about["kind"], about["title"]])))
        page = self._page(notebook, job.address, title, downloads, job.source.path.parent)
        about |= {
            "errors": about.get("errors") or len(self._run.errors),
            "made_at": self._run.made_at,
            "root": self._root,
            "page": job.address.model_dump(),
            "attachments": list(downloads.files),
        }
        figures = {"report": about, **figures}
        texts = {
            f"{job.name}.json": json.dumps(figures, indent=2, ensure_ascii=False) + "\n",
            f"{job.name}.ipynb": saved_form(notebook, job, self._root, self._out.path, self._run.now),
            f"{job.name}.html": page,
        }
        files = {name: text.encode(errors="replace") for name, text in texts.items()}
        self._out.replace_report(job.name, figures, files | downloads.files)
        self.made[job.name] = figures

    def publish_index(self, found: Overview | None, failed: Mapping[str, str]) -> None:
        """Write the overview that this run made, and the list of all pages in ``index.html``."""
        top = found and index.checked(found, self._run.made_at, self._notice, failed)
        if top and self._run.view:
            self._index(self.overview, top | index.listings(self.made, self.made, ()))
        if not top or self._run.view:
            earlier = self._out.page(INDEX)
            top = index.unchecked(earlier if self._signature in earlier else "", self._notice, failed)
        views = [name for name in self._out.pages() if name.startswith(f"{INDEX}--")]
        self._index(_INDEX, top | index.listings(self._out.saved, self.made, views))

    def drop_dead_links(self) -> None:
        """After a failure or an interruption, take the links to pages that are not there off all others."""
        if len(self.made) == len(self._run.jobs):
            return
        names = self._out.names()
        for name in self._out.pages():
            page = self._out.page(name)
            if (mended := without_dead_links(page, names)) != page:
                self._out.write({f"{name}.html": mended.encode()})

    def _index(self, address: Address, parts: index.Parts) -> None:
        cells = [as_cell(Section(*blocks), name) for name, blocks in parts.items()]
        notebook = nbformat.NotebookNode(cells=cells)
        downloads = Downloads(address.name, notebook)
        page = self._page(notebook, address, index.TITLE, downloads, self._out.path) + self._signature
        # An overview that was carried over from an earlier run still links to its long tables.
        unused = (file for file in self._out.files_of(address.name) if f'href="{quote(file)}"' not in page)
        self._out.write(downloads.files | {f"{address.name}.html": page.encode(errors="replace")}, unused)

    def _page(self, notebook: Any, address: Address, title: str, downloads: Downloads, pictures: Path) -> str:
        navigation = self._links.navigation(address)
        draft = self._pages.draft(
            notebook, title=title, folder=str(pictures), navigation=navigation, downloads=downloads.markdown
        )
        page, shared = self._pages.finish(self._links.resolve(downloads.offer_tables(draft), address))
        if due := set(shared) - self._shared:
            self._out.write({name: (folder.SHARED_MARK + SHARED[name]()).encode() for name in due})
            self._shared |= due
        return page
