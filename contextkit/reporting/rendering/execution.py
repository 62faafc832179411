"""Runs notebooks through papermill, on several kernels at once. A kernel may serve many notebooks."""

import logging
import os
from collections import deque
from collections.abc import Iterator, Sequence
from contextlib import closing, suppress
from functools import lru_cache
from queue import Empty, SimpleQueue
from threading import Thread
from typing import Any, NamedTuple, Self

import nbformat
import papermill
from papermill.engines import Engine, papermill_engines

from contextkit.analysis.parameters import NOW_VARIABLE, ROOT_VARIABLE
from contextkit.reporting.display.blocks import BUNDLED, PAGE_VARIABLE
from contextkit.reporting.rendering.kernel import Kernel, KernelDied
from contextkit.reporting.rendering.notebook_files import NotebookFile
from contextkit.reporting.rendering.planning import Job
from contextkit.support.text import truncate

_MOST_KERNELS = 8  # With more, this process cannot make pages as fast as the kernels run them.
_JOBS_PER_KERNEL = 4  # With fewer, starting a kernel costs more than it saves.
_IMPORTS = "import os\nimport sys\n\nfrom contextkit import notebook\n\n"
# Freezing what a reset leaves spares the next one a walk through it.
_RESET = """
get_ipython().reset()
__import__("gc").freeze()
"""


class NotebookFailure(NamedTuple):
    """A notebook did not run to its end. ``cause`` names the error without its text, which may have paths."""

    message: str
    cause: str
    is_fatal: bool = False


class _SharedKernel(Engine):  # type: ignore[misc]
    """Waits for each cell on the kernel's socket. nbclient's event loop costs more than most cells do."""

    @classmethod
    def execute_managed_notebook(
        cls, nb_man: Any, _: str, kernel: Kernel, send_ahead: bool, held_back: list[Any], **__: Any
    ) -> None:
        """Run the cells up to the first that fails. With ``send_ahead``, all are sent at the start.

        Each cell and its outputs are moved to ``held_back``, unless papermill has to report an error among
        them. It would copy and serialise all outputs only to throw the text away.
        """
        cells = [
            c for c in nb_man.nb.cells if c.cell_type == "code" and "skip-execution" not in c.metadata.tags
        ]
        requests = (kernel.client.execute(cell.source, stop_on_error=False) for cell in cells)
        displays: dict[str, list[Any]] = {}
        for cell, request in zip(cells, list(requests) if send_ahead else requests, strict=True):
            _collect_outputs(cell, kernel.messages("iopub", request), displays)
            reply = next(kernel.messages("shell", request))["content"]
            cell.execution_count = reply.get("execution_count")
            may_raise = "raises-exception" in cell.metadata.tags
            if reply["status"] != "ok" and not may_raise:
                nb_man.cell_exception(cell)
                return
            if may_raise or all(output.output_type != "error" for output in cell.outputs):
                held_back.append((cell, cell.outputs))
                cell.outputs = []


def _collect_outputs(cell: Any, messages: Iterator[Any], displays: dict[str, list[Any]]) -> None:
    """Fill a cell as Jupyter's messaging protocol says. ``displays`` are the outputs that may be updated."""
    clears = False
    for message in messages:
        kind, content = message["msg_type"], message["content"]
        if kind == "status" and content["execution_state"] == "idle":
            return
        name = (content.get("transient") or {}).get("display_id")
        for earlier in displays.get(name or "", ()):
            earlier.update(nbformat.from_dict({"data": content["data"], "metadata": content["metadata"]}))
        if kind == "clear_output":
            clears = content["wait"]
            cell.outputs = cell.outputs if clears else []
        elif kind in ("stream", "display_data", "execute_result", "error"):
            cell.outputs, clears = [] if clears else cell.outputs, False
            cell.outputs.append(nbformat.v4.output_from_msg(message))
            if name:
                displays.setdefault(name, []).append(cell.outputs[-1])


papermill_engines.register("contextkit", _SharedKernel)
# Parameters are checked before a run, so papermill's warnings about them are no news.
logging.getLogger("papermill").addHandler(logging.NullHandler())


def preparation(root: str | None, now: str, modules: str | None) -> str:
    """The code that runs before a notebook: its project, its moment, and the folder of its own modules."""
    variables = ", ".join(f"{k}={v!r}" for k, v in {ROOT_VARIABLE: root, NOW_VARIABLE: now}.items() if v)
    path = f"sys.path.append({modules!r})\n" if modules else ""
    return f"{_IMPORTS}os.environ.update({variables})\n{path}notebook.setup()"


def execute(job: Job, kernel: Kernel, now: str) -> nbformat.NotebookNode | NotebookFailure:
    """The executed notebook, or why there is none."""
    source = job.source
    modules = None if source.is_bundled else str(source.path.parent)
    held_back: list[Any] = []
    mark = f"\nos.environ[{PAGE_VARIABLE!r}] = {BUNDLED if source.is_bundled else 'own'!r}"
    kernel.send(preparation(".", now, modules) + mark + _RESET)
    try:
        # Our own notebooks only read, so it does no harm if their cells run on after one has failed.
        executed: nbformat.NotebookNode = papermill.execute_notebook(
            _validated(source),
            None,
            job.parameters,
            engine_name="contextkit",
            kernel_name="python3",
            language="python",
            progress_bar=False,
            kernel=kernel,
            send_ahead=source.is_bundled,
            held_back=held_back,
        )
    except papermill.PapermillExecutionError as error:
        sources = [cell["source"] for cell in source.content["cells"]]
        cell = f"cell {sources.index(error.source) + 1}" if error.source in sources else "its parameters"
        line = truncate(error.source.strip().partition("\n")[0], 60)
        what = truncate(": ".join(filter(None, [error.ename, error.evalue.strip()])), 400)
        return NotebookFailure(f"{job.name} failed in {cell}, `{line}`: {what}", f"{error.ename} in {cell}")
    except KernelDied:
        return NotebookFailure(f"{job.name} failed: its kernel died", "the kernel died", is_fatal=True)
    except nbformat.ValidationError as error:
        what = truncate(error.message, 200)
        return NotebookFailure(f"{job.name} is not a valid notebook: {what}", "not a notebook")
    if executed.metadata.papermill["exception"]:  # papermill takes sys.exit(0) for success.
        return NotebookFailure(
            f"{job.name} failed: it exited before its last cell", "SystemExit", is_fatal=True
        )
    for cell, outputs in held_back:
        cell.outputs = outputs
    return executed


@lru_cache(maxsize=16)
def _validated(source: NotebookFile) -> Any:
    """papermill would only log what is wrong with a notebook, and run it."""
    notebook = nbformat.from_dict(source.content)
    nbformat.validate(notebook)
    return notebook


def _kernels_for(jobs: int) -> int:
    """How many kernels are worth starting on the cores that this process may use."""
    cores = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1
    return max(1, min(cores, _MOST_KERNELS, jobs // _JOBS_PER_KERNEL))


class KernelPool:
    """Yields each job, as it ends, with its executed notebook or its `NotebookFailure`.

    Each kernel has a thread, which mostly waits for it. However the ``with`` block is left, no kernel
    outlives it.
    """

    def __init__(self, jobs: Sequence[Job], first: Kernel, size: int | None, now: str) -> None:
        self._count, self._now, self._kernels = len(jobs), now, [first]
        self._ended: SimpleQueue[tuple[Job, Any] | BaseException] = SimpleQueue()
        firsts = [first, *[None] * (min(size or _kernels_for(len(jobs)), len(jobs)) - 1)]
        self._threads = [Thread(target=self._work, args=[kernel], daemon=True) for kernel in firsts]
        self._waiting = deque([*jobs, *[None] * len(firsts)])  # Each None ends a thread.

    def __enter__(self) -> Self:
        for thread in self._threads:
            thread.start()
        return self

    def __iter__(self) -> Iterator[tuple[Job, Any]]:
        while self._count:
            with suppress(Empty):  # On Windows, a wait without a limit does not notice Ctrl-C.
                if isinstance(ended := self._ended.get(timeout=0.5), BaseException):
                    raise ended
                self._count -= 1
                yield ended

    def __exit__(self, *_: object) -> None:
        self._waiting.extendleft([None] * len(self._threads))
        for thread in self._threads:
            while thread.is_alive():
                for kernel in self._kernels if self._count else ():
                    kernel.kill()
                thread.join(0.1)

    def _work(self, kernel: Kernel | None) -> None:
        try:
            if kernel is None:
                self._kernels.append(kernel := Kernel(self._kernels[0].cwd))
            with closing(kernel):
                last, has_died = None, False
                while job := self._waiting.popleft():
                    if has_died or (last and not _can_share_kernel(last, job.source)):
                        kernel.restart()
                    result = execute(job, kernel, self._now)
                    self._ended.put((job, result))
                    last, has_died = job.source, isinstance(result, NotebookFailure) and result.is_fatal
        except BaseException as error:
            self._ended.put(error)


def _can_share_kernel(last: NotebookFile, following: NotebookFile) -> bool:
    """A user's notebook may leave anything behind, such as pandas options. No other notebook inherits it."""
    return last.settings.shares_kernel and (last.is_bundled or last is following)
