"""Runs jobs on several kernels at once. Each kernel has a thread, which mostly waits for it."""

import os
from collections import deque
from collections.abc import Iterator, Sequence
from contextlib import closing, suppress
from queue import Empty, SimpleQueue
from threading import Thread
from typing import Any, Self

from contextkit.reporting.rendering.execution import Failure, execute
from contextkit.reporting.rendering.jobs import Job
from contextkit.reporting.rendering.kernel import Kernel
from contextkit.reporting.rendering.sources import Source

_MOST_KERNELS = 8  # With more, this process cannot make pages as fast as the kernels run them.
_JOBS_PER_KERNEL = 4  # With fewer, starting a kernel costs more than it saves.


def _kernels_for(jobs: int) -> int:
    """How many kernels are worth starting on the cores that this process may use."""
    cores = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1
    return max(1, min(cores, _MOST_KERNELS, jobs // _JOBS_PER_KERNEL))


class Pool:
    """Yields each job, as it ends, with its executed notebook or its `Failure`.

    However the ``with`` block is left, no kernel outlives it.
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
                    if has_died or (last and not _may_follow(last, job.source)):
                        kernel.restart()
                    result = execute(job, kernel, self._now)
                    self._ended.put((job, result))
                    last, has_died = job.source, isinstance(result, Failure) and result.is_fatal
        except BaseException as error:
            self._ended.put(error)


def _may_follow(last: Source, following: Source) -> bool:
    """A user's notebook may leave anything behind, such as pandas options. No other notebook inherits it."""
    return last.settings.shares_kernel and (last.is_bundled or last is following)
