"""One call of ``contextkit report``, from its names to its pages."""

import sys
from collections.abc import Callable, Iterable, Mapping, Sequence
from contextlib import closing
from dataclasses import dataclass, field
from pathlib import Path
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from contextkit.reporting.rendering.kernel import Kernel


@dataclass(frozen=True)
class Order:
    """What to make. ``given`` holds parameters as they were typed; ``base`` keeps the scopes that changed."""

    root: Path
    out: Path
    names: Sequence[str] = ()
    given: Mapping[str, str] = field(default_factory=dict)
    base: str | None = None
    kernels: int | None = None
    ignore: Sequence[str] | None = None
    """Unless None, a new folder gets a ``.gitignore`` for our files and for these."""


@dataclass(frozen=True)
class Made:
    """What a run made, and what went wrong. The pages are complete only if there are no ``problems``."""

    pages: list[str]
    start: Path
    """The file to open first."""
    problems: list[str]


def render(order: Order, say: Callable[[str], None]) -> Made:
    """Run the notebooks on the project, and write their pages."""
    from contextkit.reporting.rendering.kernel import SKIP_SLOW_IMPORT, Kernel

    with closing(Kernel(order.root)) as kernel:
        sys.modules.setdefault(SKIP_SLOW_IMPORT, None)  # type: ignore[arg-type]
        return _render(order, kernel, say)


def _render(order: Order, kernel: "Kernel", say: Callable[[str], None]) -> Made:
    from contextkit.memory.loading.snapshot import paused_gc

    with paused_gc():  # These imports make many objects and no garbage.
        from contextkit.reporting.conclusions.overview import overview
        from contextkit.reporting.rendering.execution import Failure
        from contextkit.reporting.rendering.folder import Folder
        from contextkit.reporting.rendering.planning import plan
        from contextkit.reporting.rendering.pool import Pool
        from contextkit.reporting.rendering.publishing import Publisher

    run, project = plan(order)
    out = Folder(order.out, say)
    failed: dict[str, Failure] = {}
    with out.locked(order.ignore):
        publisher = Publisher(out, run, order.root)
        index = publisher.overview.name
        publisher.refuse_overwrites()
        try:
            with Pool(run.jobs, kernel, order.kernels, run.now) as pool:
                found = None if run.view is None else overview(project)
                del project
                for job, result in _with_progress(pool, len(run.jobs)):
                    if isinstance(result, Failure):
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
    pages = [job.name for job in run.jobs if job.name in publisher.made]
    problems = [*map(str, run.errors), *(failed[job.name].message for job in run.jobs if job.name in failed)]
    faulty = (name for name in pages if publisher.made[name]["report"]["errors"])
    problems = problems or [f"{name} found errors in the project; its page lists them" for name in faulty]
    return Made(pages, order.out / f"{pages[0] if len(pages) == 1 else index}.html", problems)


def _with_progress(ended: Iterable[Any], count: int) -> Iterable[Any]:
    from tqdm import tqdm

    pace = 0.1 if sys.stderr.isatty() else 5  # In a CI log, a line now and then is enough.
    return tqdm(ended, "Reports", count, False, unit="page", disable=count < 2, mininterval=pace, delay=pace)
