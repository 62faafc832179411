"""Reads a scope's amendments, waivers and sign-offs. A record that cannot be read is a finding."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from datetime import datetime

from contextkit.evidence.files import Files
from contextkit.memory.loading.parsing import refuse
from contextkit.memory.loading.reader import Filed
from contextkit.memory.loading.records import parse_record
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


class Records:
    """A scope's records, oldest first, and the ``errors`` of those that could not be read."""

    def __init__(self, filed: Iterable[Filed[Record]], errors: Iterable[Finding]) -> None:
        self._filed, self.errors = sorted(filed, key=lambda each: each.record.at), tuple(errors)
        self.amendments, self.waivers, self.signoffs = self.of(Amendment), self.of(Waiver), self.of(Signoff)

    def of(self, kind: type[R]) -> list[Filed[R]]:
        """The records of one kind."""
        return [Filed(path, record) for path, record in self._filed if isinstance(record, kind)]

    def for_view(self, tasks: Sequence[Task], moment: datetime | None) -> "Records":
        """The records that had been written by a moment, with each waiver under its task's present id."""
        filed = _with_present_ids(self._filed, tasks) if self.waivers else self._filed
        return Records((each for each in filed if moment is None or each.record.at <= moment), self.errors)


def read_records(files: Files, scope: Scope) -> Records:
    """Every record of a scope. Run records are large and are read as results: only their errors are here."""
    filed: list[Filed[Record]] = []
    errors: list[Finding] = []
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
                    data = files.read(entry.path)
                    if model is not RunRecord:
                        filed.append(Filed(path, parse_record(data, model, path)))
                    elif not (data.startswith(_VERSION_1) and is_as_written(data, path)):
                        parse_record(data, model, path)
                except InvalidAuthority as problem:
                    errors += problem.findings
    return Records(filed, (replace(error, scope=scope.id) for error in errors))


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
