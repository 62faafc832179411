"""Reads a scope's amendments, waivers and sign-offs. A record that cannot be read is a finding."""

import re
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from datetime import datetime
from typing import Any, NamedTuple

from contextkit.evidence.files import Files
from contextkit.memory.loading.parsing import parse_json, parse_model, refuse
from contextkit.memory.loading.reader import Filed
from contextkit.memory.loading.scopes import Scope
from contextkit.memory.models.findings import Finding, InvalidAuthority
from contextkit.memory.models.records import (
    FILE_NAME,
    FOLDER,
    MODELS,
    Amendment,
    ScopeRecord,
    Signoff,
    Waiver,
    matches_name,
)
from contextkit.memory.models.tasks import Task
from contextkit.memory.models.times import format_instant
from contextkit.support.grouping import grouped

SIGNOFF_FILES = "/records/signoff-"
"""What the path of a sign-off holds, and that of no other record."""


class Records(NamedTuple):
    """A scope's records, oldest first, and why any of them could not be read."""

    amendments: tuple[Filed[Amendment], ...] = ()
    waivers: tuple[Filed[Waiver], ...] = ()
    signoffs: tuple[Filed[Signoff], ...] = ()
    problems: tuple[Finding, ...] = ()

    def for_view(self, tasks: Sequence[Task], moment: datetime | None) -> "Records":
        """The records that had been written by a moment, with each waiver under its task's present id."""
        waivers = tuple(_with_present_ids(self.waivers, tasks)) if self.waivers else ()

        def written(filed: Sequence[Filed[Any]]) -> tuple[Filed[Any], ...]:
            return tuple(each for each in filed if moment is None or each.record.at <= moment)

        return Records(written(self.amendments), written(waivers), written(self.signoffs), self.problems)


def read_records(files: Files, scope: Scope) -> Records:
    """Every record under a scope's ``reports/records/``. Other files there are plain report files."""
    folder = files.find(scope.place.folder, "reports/records")
    if folder is None or folder.kind == "file":
        return Records()
    found: dict[str, list[Any]] = {kind: [] for kind in MODELS}
    problems: list[Finding] = []
    entries = files.children(folder.path) if folder.kind == "folder" else []
    if why := folder.refusal or files.unlisted.get(folder.path):
        problems.append(Finding("error", "unreadable-folder", f"{scope.path}/{FOLDER}", why))
    for name, entry in entries:
        if not (match := FILE_NAME.fullmatch(name)):
            continue
        path = f"{scope.path}/{FOLDER}/{name}".encode(errors="replace").decode()
        try:
            if entry.refusal:
                refuse("unreadable-file", path, entry.refusal)
            found[match[1]].append(Filed(path, _parse(files.read(entry.path), MODELS[match[1]], path)))
        except InvalidAuthority as problem:
            problems += problem.findings
    for filed in found.values():
        filed.sort(key=lambda each: each.record.at)
    labelled = tuple(replace(finding, scope=scope.id) for finding in problems)
    return Records(tuple(found["amendment"]), tuple(found["waiver"]), tuple(found["signoff"]), labelled)


def _with_present_ids(waivers: Iterable[Filed[Waiver]], tasks: Sequence[Task]) -> Iterator[Filed[Waiver]]:
    """Each waiver under the id that its task has now. Git replays a waiver's commit without stopping."""
    born = grouped((format_instant(task.created_at), task.id) for task in tasks if task.created_at)
    for path, waiver in waivers:
        if tasks and waiver.task_id and waiver.task_created_at:
            ids = born.get(added := format_instant(waiver.task_created_at), [])
            if waiver.task_id not in ids:
                present = ids[0] if len(ids) == 1 else f"{waiver.task_id} (the one added at {added})"
                waiver = waiver.model_copy(update={"task_id": present})
        yield Filed(path, waiver)


def _parse(data: bytes, model: type[ScopeRecord], path: str) -> ScopeRecord:
    try:
        record = parse_model(data, model, path)
    except InvalidAuthority as problem:
        if _has_later_version(parse_json(data, path), problem.findings):
            refuse("later-version", path, "was written by a later version of contextkit; upgrade to read it")
        raise
    if not matches_name(record, path):
        refuse("record-altered", path, "was changed after it was written, so it does not count")
    return record


def _has_later_version(content: Any, errors: Sequence[Finding]) -> bool:
    """Whether a record's version is among its errors, and is a number above 1."""
    stated = (str(content.get(e.field)) for e in errors if e.field in ("schemaVersion", "predicateType"))
    return any(re.fullmatch(r"(urn:contextkit:signoff:v)?([2-9]|[1-9][0-9]+)(\.0)?", each) for each in stated)
