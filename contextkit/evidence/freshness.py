"""Which references are old: they speak of work from before the task, or before its last rejection."""

import os
import re
from collections.abc import Callable, Iterable, Sequence
from contextlib import suppress
from datetime import UTC, datetime, timedelta
from functools import cached_property

from contextkit.evidence.files import Files, copy_mark, digest
from contextkit.evidence.path_syntax import is_program
from contextkit.evidence.references import RECORDS, Reference
from contextkit.memory.git import AtRejection, GitError, Rejections
from contextkit.memory.loading.scopes import Scope
from contextkit.memory.models.findings import InvalidAuthority
from contextkit.memory.models.runs import is_run_record
from contextkit.memory.models.tasks import Event, Task
from contextkit.memory.models.times import WIDEST_OFFSET, aware, to_time

_DAY_OVER_EVERYWHERE = timedelta(hours=36)
_STAMP = (
    r"@ ?([0-9]{4}-[0-9]{2}-[0-9]{2})"
    r"([Tt ][0-9]{2}:[0-9]{2}(?::[0-9]{2}(?:[.,][0-9]+)?)?(?:[Zz]|[+-][0-9]{2}(?::?[0-9]{2})?)?)?"
)
_PULL_REQUEST = r"/(?:pull|pulls|merge_requests|pull-requests|pullrequests?)/[0-9]+(?:[/?#\s]|$)"
_SHALLOW = "; this shallow clone hides whether it has changed since: run `git fetch --unshallow`"
_MONTHS = "January February March April May June July August September October November December"


def before_the_task(reference: Reference, task: Task) -> str | None:
    """Why a passing result is too old for any cycle of a task, if it is."""
    started = reference.outcome.started if reference.outcome and reference.kind == "result" else None
    if started and task.created_at and task.created_at - aware(started) > timedelta(days=1):
        ran, added = _two_times(aware(started), task.created_at)
        return f"ran on {ran}, before the task was added on {added}"
    return None


def before_the_rejection(
    reference: Reference, rejected_at: datetime | None, why_repeated: Callable[[Reference], str | None]
) -> str | None:
    """Why a reference is from before a rejection, if it is. ``why_repeated`` decides where no time does."""
    started = reference.outcome.started if reference.outcome else None
    if started and rejected_at and _is_decisive(started, rejected_at):
        return _earlier("ran on", aware(started), rejected_at)
    if rejected_at and (stamp := _stamp(reference.ref)):
        moment, is_day = stamp
        is_that_day = is_day and rejected_at - moment < _DAY_OVER_EVERYWHERE
        return None if is_that_day else _earlier("dated", moment, rejected_at)
    if reference.kind == "url":
        return None if re.search(_PULL_REQUEST, reference.ref) else why_repeated(reference)
    # In "./gradlew test: 12 passed" the path is what was run, and an honest retest gives the same words.
    is_receipt = reference.says_pass and reference.kind == "file" and is_program(reference.path or "")
    return why_repeated(reference) if reference.written and not is_receipt else None


def against_rework(reference: Reference, scope: Scope) -> Reference:
    """A reference of a workflow's QA. A pass is old if it started before a task now done was rejected."""
    started = reference.outcome.started if reference.outcome and reference.kind == "result" else None
    if started is None:
        return reference
    done = {task.id for task in scope.tasks if task.status == "done"}
    times = (e.at for e in scope.events if e.is_rejection and e.at and e.task_id in done)
    last = max(times, default=None)
    why = last and _is_decisive(started, last) and _earlier("ran on", aware(started), last)
    return reference._replace(old=True, cause=why) if why else reference


def rejection_words(rejected_at: datetime | None) -> str:
    """``the rejection of 9 March``."""
    return f"the rejection of {_day(rejected_at)}" if rejected_at else "the last rejection"


def lost_in_squash(evidence: Iterable[Reference], present: Files, base: Files) -> list[str]:
    """The rewritten references whose earlier content only a branch's own commits have, and not its base."""

    def has_other_version(file: str) -> bool:
        earlier = base.find(base.root, present.from_root(file) or "")
        if earlier is None or earlier.kind != "file":
            return False
        return digest(base.chunks(earlier.path)) != digest(present.chunks(file))

    rewritten = [each for each in evidence if each.rewritten and each.counts]
    return [each.ref for each in rewritten if not any(map(has_other_version, _files_of(present, each.file)))]


def _files_of(files: Files, path: str | None) -> list[str]:
    """A file, or the files in a folder."""
    if path and os.path.isdir(path):
        return [each.path for _, each in files.under(path, skip=RECORDS)]
    return [path] if path else []


class FileHistory:
    """Tells whether a file that is offered again has changed since a rejection."""

    def __init__(self, files: Files) -> None:
        self._files = files
        self._compared: dict[tuple[str, AtRejection], str | None] = {}

    def copy_of(self, file: str, earlier: Iterable[str]) -> str | None:
        """The name of an attached copy or a run record, among some paths, that was made from such a file."""
        copies = {mark: path for path in sorted(earlier) if len(mark := copy_mark(path)) == 8}
        runs = [path for path in sorted(earlier) if is_run_record(path) and os.path.isabs(path)]
        with suppress(InvalidAuthority):
            if copies and (copy := copies.get(digest(self._files.chunks(file))[:8])):
                return os.path.basename(copy)
            content = digest(self._files.chunks(file)).encode() if runs else b""
            return next((os.path.basename(run) for run in runs if content in self._files.read(run)), None)
        return None

    def why_unchanged(self, named: str, scope: Scope, task: Task, history: Sequence[Event]) -> str | None:
        """None if a file, or any in a folder, has changed. Otherwise any words to add to the cause."""
        folder = self._files.from_root(scope.place.folder)
        if self._rejections is None or folder is None:
            return f"; {refusal}" if (refusal := self._files.layout.git_refusal) else ""
        try:
            at = self._rejections.find(folder, task, history)
            if (named, at) not in self._compared:
                self._compared[named, at] = self._compare(named, self._rejections, at)
        except (GitError, InvalidAuthority) as problem:
            return f"; it could not be compared with its earlier content: {problem}"
        return self._compared[named, at]

    def _compare(self, named: str, rejections: Rejections, at: AtRejection) -> str | None:
        words = ""
        for file in _files_of(self._files, named):
            if (path := self._files.from_root(file)) is None:
                continue
            content = rejections.content(path, at)
            if content is not None and digest([content]) != digest(self._files.chunks(file)):
                return None
            words = _SHALLOW if at.hidden else words if content is None else ", and unchanged since"
        return words

    @cached_property
    def _rejections(self) -> Rejections | None:
        repository, memory = self._files.layout.repository, self._files.from_root(self._files.memory)
        return Rejections(repository, memory) if repository and memory else None


def _is_decisive(started: datetime, rejected_at: datetime) -> bool:
    if started.tzinfo is None:
        return abs(aware(started) - rejected_at) > WIDEST_OFFSET
    # Many runners drop the fraction of a second, so within that second either may have come first.
    return bool(started.microsecond) or not timedelta(0) < rejected_at - started < timedelta(seconds=1)


def _stamp(text: str) -> tuple[datetime, bool] | None:
    """The latest time that follows an ``@``, and whether it is a bare date."""
    stamps = re.findall(_STAMP, text) if "@" in text else ()
    return max(
        ((at, not time) for day, time in stamps if (at := to_time((day + time).upper()))), default=None
    )


def _earlier(verb: str, moment: datetime, rejected_at: datetime) -> str | None:
    if moment >= rejected_at:
        return None
    first, second = _two_times(moment, rejected_at)
    return f"{verb} {first}, before the rejection of {second}"


def _two_times(first: datetime, second: datetime) -> tuple[str, str]:
    """Two moments in UTC, as exact as it takes to tell them apart."""
    first, second = first.astimezone(UTC), second.astimezone(UTC)
    form = " %Y" if first.year != second.year else ""
    if first.date() == second.date():
        form = " at %H:%M UTC" if f"{first:%H%M}" != f"{second:%H%M}" else " at %H:%M:%S UTC"
    return _day(first) + first.strftime(form), _day(second) + second.strftime(form)


def _day(moment: datetime) -> str:
    return f"{moment.day} {_MONTHS.split()[moment.month - 1]}"
