"""The record of one test run, which `prove` and ``--attach`` store in a scope's ``evidence/``.

Tasks cite it by its name, and the name has the hash of its content. So not even a merge rewrites it.
"""

import re
from collections.abc import Sequence
from datetime import datetime
from typing import Annotated, ClassVar, Literal, Self

from pydantic import Field, model_validator

from contextkit.memory.models.base import Count, Text, Version1, rule_error
from contextkit.memory.models.record_base import Instant, Part, Record, Sha256, SortedKeys
from contextkit.memory.models.tasks import Task

EVIDENCE = "evidence"
"""The folder of a scope for run records and attachments. The Node program keeps it out of agents' context."""
_NAME = re.compile(r"(?<![^/\\])run-(?:[0-9]{8}-[0-9]{6}-)?[0-9a-f]{10}\.json\Z")


class RunTask(Part):
    """The task that a run was made for. Its creation time still tells it when a merge has changed its id."""

    id: Text
    created_at: Instant | None = None


class Command(Part):
    """What `prove` ran. A negative exit code is the signal that killed it."""

    arguments: tuple[str, ...]
    exit_code: int
    seconds: Annotated[float, Field(ge=0)]


class TestedFiles(Part):
    """The project as it was just before the run."""

    commit: Text | None
    files: Annotated[dict[str, str | None], SortedKeys]
    """Git's id of each file that differed from the commit, by its path from the root. Null if deleted."""


class Link(Part):
    """The statement that a test covers a criterion, which is given by its text."""

    criterion: Text
    suite: str
    name: str


class ResultFile(Part):
    """A file, or the command's output, that the tests were read from."""

    format: Text
    sha256: Sha256
    """Of its content, with LF line ends and no byte-order mark."""


class Suite(Part):
    """The names of a suite's tests in one file, by outcome."""

    name: str
    file: str | None = None
    passed: tuple[str, ...] = ()
    failed: tuple[str, ...] = ()
    skipped: tuple[str, ...] = ()
    flaky: tuple[str, ...] = ()
    messages: Annotated[dict[str, str], SortedKeys] = {}  # noqa: RUF012 (pydantic copies it)
    """The first lines of each failure, by the test's name."""


class RunRecord(Record):
    """One run of tests. It has none of the run's output, properties or environment."""

    folder: ClassVar[str] = EVIDENCE

    schema_version: Version1
    kind: Literal["result", "failed", "empty", "file"]
    """``result`` is a pass, ``empty`` a result in which no test ran, ``file`` a command that showed none."""
    cause: str
    total: Count
    failed: Count
    skipped: Count
    started: datetime | None = None
    """It has no offset if the result file gave none."""
    task: RunTask | None = None
    covers: tuple[Link, ...] = ()
    command: Command | None = None
    tested: TestedFiles | None = None
    results: tuple[ResultFile, ...] = ()
    suites: tuple[Suite, ...] = ()

    @model_validator(mode="after")
    def _check_kind(self) -> Self:
        has_failure = self.failed or any(suite.failed for suite in self.suites)
        if self.kind != "failed" and (has_failure or (self.command and self.command.exit_code)):
            raise rule_error("kind", "should be failed, as a test or the command did")
        return self

    @property
    def time_in_name(self) -> datetime | None:
        """Its start. The same result file always gives the same record, whenever it is attached."""
        return self.started

    def was_read_from(self, digest: str) -> bool:
        """Whether one of its result files had this digest."""
        return any(each.sha256 == digest for each in self.results)

    def task_among(self, tasks: Sequence[Task]) -> str | None:
        """The present id of the task that it was made for, or None if that cannot be told."""
        if self.task is None:
            return None
        same = [task.id for task in tasks if _created(task) == self.task.created_at]
        if self.task.id in same:
            return self.task.id
        return same[0] if len(same) == 1 and self.task.created_at else None


def run_task(task: Task) -> RunTask:
    """How a run record names a task."""
    return RunTask(id=task.id, created_at=_created(task))


def _created(task: Task) -> datetime | None:
    """Its creation time, as a record can hold it."""
    at = task.created_at
    return at.replace(microsecond=at.microsecond // 1000 * 1000) if at and 1970 < at.year < 9000 else None


def is_run_record(path: str) -> bool:
    """Whether a file has a run record's name. An attached copy's hash is shorter."""
    return _NAME.search(path) is not None
