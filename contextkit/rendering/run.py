"""One call of ``contextkit report``, from its names to its pages."""

import sys
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from contextkit.rendering.kernel import Kernel


@dataclass(frozen=True)
class Order:
    """What to make. ``given`` holds parameters as they were typed; ``base`` keeps the scopes that changed."""

    root: Path
    out: Path
    names: Sequence[str] = ()
    given: Mapping[str, str] = field(default_factory=dict)
    base: str | None = None
    kernels: int | None = None


@dataclass(frozen=True)
class Made:
    """What a run made, and what went wrong. The pages are complete only if there are no ``problems``."""

    pages: list[str]
    start: Path
    """The file to open first."""
    problems: list[str]


def render(order: Order, say: Callable[[str], None]) -> Made:
    """Run the notebooks on the project, and write their pages."""
    from contextkit.rendering.kernel import SKIP_SLOW_IMPORT, Kernel

    kernel = Kernel(order.root)
    try:
        sys.modules.setdefault(SKIP_SLOW_IMPORT, None)  # type: ignore[arg-type]
        return _render(order, kernel, say)
    finally:
        kernel.close()


def _render(order: Order, kernel: "Kernel", say: Callable[[str], None]) -> Made:
    from contextkit.loading.snapshot import paused_gc

    with paused_gc():  # These imports make many objects and no garbage.
        from tqdm import tqdm

        from contextkit.rendering.execution import NotebookFailed
        from contextkit.rendering.folder import Folder
        from contextkit.rendering.overview import overview
        from contextkit.rendering.planning import plan
        from contextkit.rendering.pool import Pool, kernels_for
        from contextkit.rendering.publishing import Publisher, index_address

    jobs, basis, view, project = plan(order)
    out, index = Folder(order.out), index_address(view or {}).name
    failed: dict[str, NotebookFailed] = {}
    with out.held(say):
        out.refuse_overwrites(jobs, {index, index_address({}).name})
        publisher = Publisher(out, jobs, basis, view)
        try:
            with Pool(jobs, kernel, order.kernels or kernels_for(len(jobs)), basis.now) as pool:
                found = None if view is None else overview(project)
                del project
                pace = 0.1 if sys.stderr.isatty() else 5  # In a CI log, a line now and then is enough.
                for job, result in tqdm(
                    pool,
                    "Reports",
                    len(jobs),
                    False,
                    unit="page",
                    disable=len(jobs) < 2,
                    mininterval=pace,
                    delay=pace,
                ):
                    if isinstance(result, NotebookFailed):
                        out.replace_report(job.name, None, {})
                        failed[job.name] = result
                    else:
                        publisher.publish(job, result)
            publisher.publish_index(found, {name: failure.cause for name, failure in failed.items()})
        except BaseException:
            if publisher.made:  # The index must not go on describing the pages that were replaced.
                publisher.publish_index(None, {})
            raise
        finally:
            publisher.drop_dead_links()
    pages = [job.name for job in jobs if job.name in publisher.made]
    problems = [*map(str, basis.errors), *(str(failed[job.name]) for job in jobs if job.name in failed)]
    late = [
        f"{name} found errors in the project; its page lists them"
        for name in pages
        if publisher.made[name]["errors"]
    ]
    return Made(pages, order.out / f"{pages[0] if len(pages) == 1 else index}.html", problems or late)
