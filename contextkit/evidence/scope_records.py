"""Reads a scope's amendments, waivers and sign-offs. A record that cannot be read is a finding."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from datetime import datetime
from functools import cached_property

from contextkit.evidence.files import Files
from contextkit.memory.loading.parsing import refuse
from contextkit.memory.loading.reader import Filed
from contextkit.memory.loading.record_files import parse_record
from contextkit.memory.loading.scopes import Scope
from contextkit.memory.models.findings import Finding, InvalidAuthority
from contextkit.memory.models.record_base import Record
from contextkit.memory.models.records import (
    FOLDERS,
    Amendment,
    R,
    Signoff,
    Waiver,
    is_as_written,
    model_for,
)
from contextkit.memory.models.runs import RunRecord
from contextkit.memory.models.tasks import Task
from contextkit.memory.models.times import format_instant
from contextkit.support.grouping import grouped

_VERSION_1 = b'{\n  "schemaVersion": 1,'


@dataclass
class _Errors:
    """Those that are ``known``, and those of the ``runs``, each given by its path as shown and on disk."""

    files: Files
    scope_id: str
    known: list[Finding]
    runs: list[tuple[str, str]]

    @cached_property
    def all(self) -> tuple[Finding, ...]:
        found: list[Finding] = []
        for path, file in self.runs:
            try:
                data = self.files.read(file)
                if not (data.startswith(_VERSION_1) and is_as_written(data, path)):
                    parse_record(data, RunRecord, path)
            except InvalidAuthority as problem:
                found += problem.findings
        return tuple(replace(error, scope=self.scope_id) for error in (*found, *self.known))


class Records:
    """A scope's records, oldest first."""

    def __init__(self, filed: Iterable[Filed[Record]], errors: _Errors) -> None:
        self._filed, self._errors = sorted(filed, key=lambda each: each.record.at), errors
        self.amendments, self.waivers, self.signoffs = self.of(Amendment), self.of(Waiver), self.of(Signoff)

    @property
    def errors(self) -> tuple[Finding, ...]:
        """Why some could not be read. The first to ask has every run record read."""
        return self._errors.all

    def of(self, kind: type[R]) -> list[Filed[R]]:
        """The records of one kind."""
        return [Filed(path, record) for path, record in self._filed if isinstance(record, kind)]

    def for_view(self, tasks: Sequence[Task], moment: datetime | None) -> "Records":
        """The records that had been written by a moment, with each waiver under its task's present id."""
        filed = _with_present_ids(self._filed, tasks) if self.waivers else self._filed
        return Records((each for each in filed if moment is None or each.record.at <= moment), self._errors)


def read_records(files: Files, scope: Scope) -> Records:
    """Every record of a scope. Run records are large and are read as results: only their errors are here."""
    filed: list[Filed[Record]] = []
    errors: list[Finding] = []
    runs: list[tuple[str, str]] = []
    for place in FOLDERS:
        if (folder := files.find(scope.place.folder, place)) is None:
            continue
        entries = files.children(folder.path) if folder.kind == "folder" else []
        if why := folder.refusal or files.unlisted.get(folder.path):
            errors.append(Finding("error", "unreadable-folder", f"{scope.path}/{place}", why))
        for name, entry in entries:
            if model := model_for(path := f"{scope.path}/{place}/{name}".encode(errors="replace").decode()):
                try:
                    if entry.refusal:
                        refuse("unreadable-file", path, entry.refusal)
                    if model is RunRecord:
                        runs.append((path, entry.path))
                    else:
                        filed.append(Filed(path, parse_record(files.read(entry.path), model, path)))
                except InvalidAuthority as problem:
                    errors += problem.findings
    return Records(filed, _Errors(files, scope.id, errors, runs))


def _with_present_ids(filed: Iterable[Filed[Record]], tasks: Sequence[Task]) -> Iterator[Filed[Record]]:
    """Git replays a waiver's commit without stopping, although a rebase gave its task another id."""
    created = grouped((format_instant(task.created_at), task.id) for task in tasks if task.created_at)
    for path, record in filed:
        if isinstance(record, Waiver) and tasks and record.task_id and record.task_created_at:
            ids = created.get(added := format_instant(record.task_created_at), [])
            if record.task_id not in ids:
                present = ids[0] if len(ids) == 1 else f"{record.task_id} (the one added at {added})"
                record = record.model_copy(update={"task_id": present})
        yield Filed(path, record)
