"""Runs one notebook through papermill, on a kernel that may have run others."""

import logging
from typing import Any

import nbformat
import papermill
from nbclient.exceptions import DeadKernelError
from papermill.clientwrap import PapermillNotebookClient
from papermill.engines import Engine, papermill_engines

from contextkit.display.blocks import PAGE_NAME
from contextkit.errors import ContextKitError, UsageError
from contextkit.rendering.jobs import Job
from contextkit.rendering.kernel import Kernel
from contextkit.text import truncate

_USAGE_ERRORS = ("UsageError", "UnknownScope", "AmbiguousScope")


class NotebookFailed(ContextKitError):
    """A notebook did not run to its end. ``cause`` names the error without its text, which may hold paths."""

    def __init__(self, message: str, cause: str) -> None:
        super().__init__(message)
        self.cause = cause


class _SharedKernel(Engine):  # type: ignore[misc]
    """papermill's own engine opens a client for each notebook, and never closes it on a lent kernel."""

    @classmethod
    def execute_managed_notebook(cls, nb_man: Any, kernel_name: str, kernel: Kernel, **_: Any) -> None:
        client = PapermillNotebookClient(nb_man, km=kernel.manager, record_timing=False)
        client.kc = kernel.client
        client.execute()


papermill_engines.register("contextkit", _SharedKernel)


def execute(job: Job, kernel: Kernel) -> nbformat.NotebookNode:
    """The executed notebook, or `NotebookFailed`."""
    kernel.run(_preparation(job))
    logging.getLogger("papermill").setLevel(
        logging.ERROR
    )  # Its warnings are about parameters, checked earlier.
    source = nbformat.from_dict(job.source.content)
    try:
        if not job.source.is_built_in:
            nbformat.validate(source)
        executed: nbformat.NotebookNode = papermill.execute_notebook(
            source,
            None,
            job.parameters,
            engine_name="contextkit",
            kernel_name="python3",
            language="python",
            progress_bar=False,
            kernel=kernel,
        )
    except papermill.PapermillExecutionError as error:
        if job.source.is_built_in and error.ename in _USAGE_ERRORS:
            raise UsageError(error.evalue) from None
        line = truncate(error.source.strip().partition("\n")[0], 60)
        what = truncate(f"{error.ename}: {error.evalue}", 400)
        raise NotebookFailed(f"{job.name} failed in the cell `{line}`: {what}", error.ename) from None
    except DeadKernelError:
        raise NotebookFailed(f"{job.name} failed: its kernel died", "the kernel died") from None
    except nbformat.ValidationError as error:
        cause = truncate(error.message, 200)
        raise NotebookFailed(f"{job.name} is not a valid notebook: {cause}", "not a notebook") from None
    if executed.metadata.papermill["exception"]:  # papermill takes sys.exit(0) for success.
        raise NotebookFailed(f"{job.name} failed: it exited before its last cell", "SystemExit")
    executed.metadata.papermill["input_path"] = job.source.path.name
    return executed


def _preparation(job: Job) -> str:
    """Clears the last notebook's names. Freezing what is left spares the next reset a walk through it."""
    steps = [
        f"import os; os.environ[{PAGE_NAME!r}] = {job.name!r}",
        "get_ipython().reset()",
        "__import__('gc').freeze()",
    ]
    if not job.source.is_built_in:
        folder = str(job.source.path.parent)
        steps += [f"__import__('sys').path.append({folder!r})", "__import__('contextkit').notebook.setup()"]
    return "\n".join(steps)
