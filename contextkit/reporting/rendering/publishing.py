"""One run from its request to its files: each report's page, figures and notebook, then the index."""

import json
import os
import sys
from collections.abc import Callable, Mapping
from dataclasses import replace
from pathlib import Path
from typing import Any
from urllib.parse import quote
from zlib import crc32

import nbformat
from papermill.translators import PythonTranslator
from tqdm import tqdm

from contextkit.reporting.conclusions.base import error_banner
from contextkit.reporting.conclusions.overview import Overview, overview
from contextkit.reporting.display import assets
from contextkit.reporting.display.blocks import FIGURES, TASK_LISTS, Bundle, Section
from contextkit.reporting.rendering import folder, index
from contextkit.reporting.rendering.execution import KernelPool, NotebookFailure, preparation
from contextkit.reporting.rendering.kernel import Kernel
from contextkit.reporting.rendering.links import INDEX, Links, PageAddress, without_dead_links
from contextkit.reporting.rendering.notebook_files import PREPARED, bundled
from contextkit.reporting.rendering.pages import SHARED, Downloads, PageRenderer, pop_output_data
from contextkit.reporting.rendering.planning import Job, RunPlan, plan
from contextkit.reporting.rendering.request import RenderRequest, RenderResult
from contextkit.support.text import name_some

_MOST_UNREADABLE = 100
_NBVAL_IGNORE = "nbval-ignore-output"
_PREPARATION_COMMENT = "# Added by `contextkit report`, so that this notebook runs again where it lies.\n"
_INDEX = PageAddress(notebook=INDEX, label="Overview", order=-1)


def publish(request: RenderRequest, kernel: Kernel, say: Callable[[str], None]) -> RenderResult:
    """Run the notebooks on the project, and write their pages."""
    run, project = plan(request)
    out, failed, names = folder.OutputFolder(request.out, say), {}, {}
    is_quiet = len(run.jobs) < 2 or not sys.stderr.isatty()
    with out.locked(request.ignore):
        publisher = _Publisher(out, run, request.root)
        publisher.refuse_overwrites()
        publisher.remove_deleted_scopes(say)
        try:
            with KernelPool(run.jobs, kernel, request.kernels, run.now) as pool:
                found = None if run.view is None else overview(project)
                del project
                for job, result in tqdm(pool, "Reports", len(run.jobs), False, unit="page", disable=is_quiet):
                    if isinstance(result, NotebookFailure):
                        out.replace_report(job.name, None, {})
                        failed[job.name] = result
                    else:
                        names[job.name] = publisher.publish(job, result)
            publisher.publish_index(found, {name: failure.cause for name, failure in failed.items()})
        except BaseException:
            if publisher.made:  # The index must not go on describing the pages that were replaced.
                publisher.publish_index(None, {})
            raise
        finally:
            publisher.drop_dead_links()
    pages = [names[job.name] for job in run.jobs if job.name in names]
    problems = [*map(str, run.errors), *(failed[job.name].message for job in run.jobs if job.name in failed)]
    faulty = (name for name in pages if publisher.made[name]["report"]["errors"])
    problems = problems or [f"{name} found errors in the project; its page lists them" for name in faulty]
    start = pages[0] if len(pages) == 1 else publisher.overview.name
    return RenderResult(pages, request.out / f"{start}.html", problems)


class _Publisher:
    """Writes the pages of one run, then their index. ``made`` has the figures of each, by its name."""

    def __init__(self, out: folder.OutputFolder, run: RunPlan, root: Path) -> None:
        self._out, self._run, self._root = out, run, _relative(root, out.path)
        self.overview = _INDEX.model_copy(update={"view": run.view or {}})
        self._pages = PageRenderer(run.made_at, share=len(run.jobs) > 1)
        self._notice = error_banner(run.unreadable, run.errors)
        self._elsewhere = error_banner(run.unreadable, run.errors, elsewhere=True)
        self._signature = f"<!--project {crc32(os.fsencode(str(self._root))):08x}-->\n"
        # Pages of another project may share the folder. They are listed, and never linked to.
        own = (
            figures["report"] for figures in out.saved.values() if figures["report"].get("root") == self._root
        )
        earlier = list(filter(None, map(PageAddress.of, own)))
        due = {job.name for job in run.jobs}
        self._deleted = [page for page in earlier if page.name not in due and _is_deleted(page, run.scopes)]
        planned = [_INDEX, self.overview, *(job.address for job in run.jobs)]
        self._links = Links(planned, [page for page in earlier if page not in self._deleted])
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

    def remove_deleted_scopes(self, say: Callable[[str], None]) -> None:
        """Take away the pages of scopes that are gone, whose verdicts would stand for ever."""
        for name in (page.name for page in self._deleted):
            files = self._out.files_of(name)
            edited = set(filter(self._out.is_edited, files))
            self._out.write({}, remove=files - edited)
            self._out.saved.pop(name, None)
            kept = f" Your edits stay in {name_some(sorted(edited))}." if edited else ""
            say(f"Removed {name}, because the project no longer has its scope.{kept}")

    def publish(self, job: Job, notebook: Any) -> str:
        """Write a report's notebook, figures, other files and page, and return their name."""
        figures = pop_output_data(FIGURES, *notebook.cells)
        job = _renamed(job, figures.get("report", {}).pop("selects", {}))
        downloads = Downloads(job.name, notebook)
        given = ", ".join(f"{k} {v}" for k, v in job.parameters.items() if k not in ("root", "now"))
        defaults = {"kind": job.name, "title": job.name, "tone": None, "headline": "", "view": given}
        about = defaults | figures.pop("report", {}) | folder.GENERATOR
        # A closeout reads one scope, and a user's notebook may not look: both still say what is wrong.
        is_whole = job.address.scope is not None and figures.get("unreadable") == []
        warning = None if about.get("errors") else self._elsewhere if is_whole else self._notice
        notebook.cells.insert(0, _as_cell(Section(warning), "contextkit-report"))
        if warning:
            figures["unreadable"] = self._run.unreadable[:_MOST_UNREADABLE]
        title = ": ".join(dict.fromkeys(map(str, [about["kind"], about["title"]])))
        page = self._page(notebook, job.address, title, downloads, job.source.path.parent)
        pop_output_data(TASK_LISTS, *notebook.cells)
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
            f"{job.name}.ipynb": _notebook_to_save(notebook, job, self._root, self._out.path, self._run.now),
            f"{job.name}.html": page,
        }
        files = {name: text.encode(errors="replace") for name, text in texts.items()}
        self._out.replace_report(job.name, figures, files | downloads.files)
        self.made[job.name] = figures
        return job.name

    def publish_index(self, found: Overview | None, failed: Mapping[str, str]) -> None:
        """Write the overview that this run made, and the list of all pages in ``index.html``."""
        top = found and index.with_overview(found, self._run.made_at, self._notice, failed)
        if top and self._run.view:
            self._index(self.overview, top | index.listings(self.made, self.made, ()))
        if not top or self._run.view:
            earlier = self._out.page(INDEX)
            top = index.without_overview(earlier if self._signature in earlier else "", self._notice, failed)
        views = [name for name in self._out.pages() if name.startswith(f"{INDEX}--")]
        self._index(_INDEX, top | index.listings(self._out.saved, self.made, views))

    def drop_dead_links(self) -> None:
        """Take the links to pages that failed, were not reached or were removed off all others."""
        if self.made.keys() == {job.name for job in self._run.jobs} and not self._deleted:
            return
        names = self._out.names()
        for name in self._out.pages():
            page = self._out.page(name)
            if (relinked := without_dead_links(page, names)) != page:
                self._out.write({f"{name}.html": relinked.encode()})

    def _index(self, address: PageAddress, parts: index.Parts) -> None:
        notebook = nbformat.NotebookNode(
            cells=[_as_cell(Section(*part), name) for name, part in parts.items()]
        )
        downloads = Downloads(address.name, notebook)
        page = self._page(notebook, address, index.TITLE, downloads, self._out.path) + self._signature
        # An overview that was carried over from an earlier run still links to its long tables.
        unused = (file for file in self._out.files_of(address.name) if f'href="{quote(file)}"' not in page)
        self._out.write(downloads.files | {f"{address.name}.html": page.encode(errors="replace")}, unused)

    def _page(
        self, notebook: Any, address: PageAddress, title: str, downloads: Downloads, pictures: Path
    ) -> str:
        navigation = self._links.navigation(address)
        draft = self._pages.draft(
            notebook, title=title, folder=str(pictures), navigation=navigation, downloads=downloads.markdown
        )
        page, shared = self._pages.finish(self._links.resolve(downloads.offer_tables(draft), address))
        if due := set(shared) - self._shared:
            self._out.write({name: (folder.SHARED_MARK + SHARED[name]()).encode() for name in due})
            self._shared |= due
        return page


def _is_deleted(page: PageAddress, scopes: frozenset[str] | None) -> bool:
    """Whether a page shows the present of a scope that is gone."""
    if scopes is None or any(page.moment):
        return False
    named = page.scope or page.view.get("scope", "")
    return bool(named) and scopes.isdisjoint([named, *named.split(",")])


def _renamed(job: Job, selected: Mapping[str, str]) -> Job:
    """The job under a name that tells of the view which the notebook's own code selected.

    A notebook with a name of its own may always show a part of the project. Only the past renames that one.
    """
    address, planned = job.address, set(job.address.view)
    planned |= {"scope"} if job.source.settings.each else set()
    planned |= {"ref"} if job.source.settings.reads == "commits" else set()
    planned |= {"as_of"} if planned & {"now", "until"} else set()
    unplanned = {name: value for name, value in selected.items() if name not in planned}
    if unplanned and job.source.name not in (source.name for source in bundled()):
        unplanned = {name: value for name, value in unplanned.items() if name in ("as_of", "ref")}
    return replace(job, address=address.model_copy(update={"view": address.view | unplanned}))


def _as_cell(section: Section, name: str) -> Any:
    """A cell without code that shows a section."""
    outputs = list(map(_output, section.bundles(for_page=True)))
    cell = {"cell_type": "code", "id": name, "metadata": {}, "source": "", "execution_count": 0}
    return nbformat.from_dict(cell | {"outputs": outputs})


def _output(data: Bundle) -> dict[str, Any]:
    return {"output_type": "display_data", "data": data, "metadata": {}}


def _notebook_to_save(notebook: Any, job: Job, root: str | None, out: Path, now: str) -> str:
    """The notebook's text. Its first cell, which the runner added, gets the code that prepared the kernel.

    ``root`` is the way from ``out`` to the project. Timings are left out, so equal runs give equal files.
    """
    modules = None if job.source.is_bundled else _relative(job.source.path.parent, out)
    first, parameters = notebook.cells[0], job.parameters | {"root": root}
    first.source = _PREPARATION_COMMENT + preparation(root, now, modules)
    first.metadata["tags"] = [PREPARED, _NBVAL_IGNORE]
    first.outputs.append(_output({"text/html": f"<style>{assets.style()}</style>"}))
    for cell in notebook.cells:
        cell.metadata.pop("papermill", None)
        if "injected-parameters" in cell.metadata.get("tags", ()):
            cell.id, cell.source = "injected-parameters", PythonTranslator.codify(parameters)
        elif cell.cell_type == "code" and "notebook.setup()" in cell.source:
            # It shows the style sheet, but not in this run, whose page brings its own.
            cell.metadata["tags"] = list(dict.fromkeys([*cell.metadata.get("tags", ()), _NBVAL_IGNORE]))
    kept = {name: notebook.metadata.papermill.get(name) for name in ("version", "exception")}
    notebook.metadata.papermill = kept | {"input_path": job.source.path.name, "parameters": parameters}
    return json.dumps(notebook, ensure_ascii=False, sort_keys=True) + "\n"


def _relative(target: Path, start: Path) -> str | None:
    """A relative path, or None between two drives."""
    try:
        return Path(os.path.relpath(target.resolve(), start.resolve())).as_posix()
    except ValueError:
        return None
