"""Runs one notebook through papermill, on a kernel that may have run others."""

import logging
from contextlib import suppress
from functools import lru_cache
from queue import Empty
from typing import Any, NamedTuple

import nbformat
import papermill
from nbclient.exceptions import CellExecutionComplete, DeadKernelError
from papermill.clientwrap import PapermillNotebookClient
from papermill.engines import Engine, papermill_engines

from contextkit.analysis.parameters import NOW_VARIABLE, ROOT_VARIABLE
from contextkit.reporting.display.blocks import PAGE_NAME
from contextkit.reporting.rendering.jobs import Job
from contextkit.reporting.rendering.kernel import Kernel
from contextkit.reporting.rendering.sources import Source
from contextkit.support.text import truncate

_IMPORTS = "import os\nimport sys\n\nfrom contextkit import notebook\n\n"
# Freezing what a reset leaves spares the next one a walk through it.
_RESET = f"""
os.environ[{PAGE_NAME!r}] = "1"
get_ipython().reset()
__import__("gc").freeze()
"""


class Failure(NamedTuple):
    """A notebook did not run to its end. ``cause`` names the error without its text, which may hold paths."""

    message: str
    cause: str
    is_fatal: bool = False


class _Client(PapermillNotebookClient):  # type: ignore[misc]
    """Waits for a cell on the socket itself. The event loop of nbclient costs more than most cells do."""

    def __init__(self, nb_man: Any, kernel: Kernel) -> None:
        super().__init__(nb_man, record_timing=False)
        self.kc, self._kernel = kernel.client, kernel

    def run(self, *, ahead: bool) -> None:
        """Run the cells up to the first that fails. With ``ahead``, all are sent at the start."""
        self.reset_execution_trackers()
        cells = {
            index: cell
            for index, cell in enumerate(self.nb.cells)
            if cell.cell_type == "code" and self.skip_cells_with_tag not in cell.metadata.tags
        }
        requests = (self.kc.execute(cell.source, stop_on_error=False) for cell in cells.values())
        for (index, cell), request in zip(cells.items(), list(requests) if ahead else requests, strict=True):
            self.clear_before_next_output = False
            with suppress(CellExecutionComplete):
                while True:
                    self.process_message(self._answer(self.kc.iopub_channel, request), cell, index)
            if self._answer(self.kc.shell_channel, request)["content"]["status"] != "ok":
                self.nb_man.cell_exception(cell)
                return

    def _answer(self, channel: Any, request: str) -> Any:
        while True:
            try:
                message = channel.get_msg(timeout=0.25)
            except Empty:
                if not self._kernel.is_alive():
                    raise DeadKernelError from None
            else:
                if message["parent_header"].get("msg_id") == request:
                    return message


class _SharedKernel(Engine):  # type: ignore[misc]
    """papermill's own engine opens a client for each notebook, and never closes it on a lent kernel."""

    @classmethod
    def execute_managed_notebook(cls, nb_man: Any, _: str, kernel: Kernel, ahead: bool, **__: Any) -> None:
        _Client(nb_man, kernel).run(ahead=ahead)


papermill_engines.register("contextkit", _SharedKernel)
# Parameters are checked before a run, so papermill's warnings about them are no news.
logging.getLogger("papermill").addHandler(logging.NullHandler())


def preparation(root: str | None, now: str, modules: str | None) -> str:
    """The code that runs before a notebook: its project, its moment, and the folder of its own modules."""
    variables = ", ".join(f"{k}={v!r}" for k, v in {ROOT_VARIABLE: root, NOW_VARIABLE: now}.items() if v)
    path = f"sys.path.append({modules!r})\n" if modules else ""
    return f"{_IMPORTS}os.environ.update({variables})\n{path}notebook.setup()"


def execute(job: Job, kernel: Kernel, now: str) -> nbformat.NotebookNode | Failure:
    """The executed notebook, or why there is none."""
    source = job.source
    modules = None if source.is_bundled else str(source.path.parent)
    kernel.send(preparation(".", now, modules) + _RESET)
    try:
        # Our own notebooks only read, so it does no harm if their cells run on after one has failed.
        executed: nbformat.NotebookNode = papermill.execute_notebook(
            _checked(source),
            None,
            job.parameters,
            engine_name="contextkit",
            kernel_name="python3",
            language="python",
            progress_bar=False,
            kernel=kernel,
            ahead=source.is_bundled,
        )
    except papermill.PapermillExecutionError as error:
        line = truncate(error.source.strip().partition("\n")[0], 60)
        what = truncate(f"{error.ename}: {error.evalue}", 400)
        return Failure(f"{job.name} failed in the cell `{line}`: {what}", error.ename)
    except DeadKernelError:
        return Failure(f"{job.name} failed: its kernel died", "the kernel died", is_fatal=True)
    except nbformat.ValidationError as error:
        what = truncate(error.message, 200)
        return Failure(f"{job.name} is not a valid notebook: {what}", "not a notebook")
    if executed.metadata.papermill["exception"]:  # papermill takes sys.exit(0) for success.
        return Failure(f"{job.name} failed: it exited before its last cell", "SystemExit", is_fatal=True)
    return executed


@lru_cache(maxsize=16)
def _checked(source: Source) -> Any:
    """papermill would only log what is wrong with a notebook, and run it."""
    notebook = nbformat.from_dict(source.content)
    nbformat.validate(notebook)
    return notebook
