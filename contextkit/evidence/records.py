"""Reads a scope's amendments, waivers and sign-offs. A record that cannot be read is a finding."""

from dataclasses import replace
from datetime import datetime
from typing import TYPE_CHECKING, Any, NamedTuple

from contextkit.evidence.files import Files
from contextkit.loading.parsing import parse_json, parse_model, refuse
from contextkit.loading.reader import Filed
from contextkit.loading.scopes import Scope
from contextkit.models.findings import Finding, InvalidAuthority

if TYPE_CHECKING:
    from contextkit.models.records import Amendment, ScopeRecord, Signoff, Waiver


class Records(NamedTuple):
    """A scope's records, oldest first, and why any of them could not be read."""

    amendments: "tuple[Filed[Amendment], ...]" = ()
    waivers: "tuple[Filed[Waiver], ...]" = ()
    signoffs: "tuple[Filed[Signoff], ...]" = ()
    problems: tuple[Finding, ...] = ()


def read_records(files: Files, scope: Scope) -> Records:
    """Every record under a scope's ``reports/records/``. Other files there are plain report files."""
    folder = files.find(scope.place.folder, "reports/records")
    if folder is None or folder.kind == "file":
        return Records()
    from contextkit.models.records import FILE_NAME, FOLDER, MODELS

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


def records_until(records: Records, moment: datetime) -> Records:
    """The records that had been written by then."""
    return Records(
        tuple(filed for filed in records.amendments if filed.record.at <= moment),
        tuple(filed for filed in records.waivers if filed.record.at <= moment),
        tuple(filed for filed in records.signoffs if filed.record.at <= moment),
        records.problems,
    )


def _parse(data: bytes, model: "type[ScopeRecord]", path: str) -> "ScopeRecord":
    try:
        return parse_model(data, model, path)
    except InvalidAuthority:
        if _is_later(parse_json(data, path)):
            refuse("later-version", path, "was written by a later version of contextkit; upgrade to read it")
        raise


def _is_later(content: object) -> bool:
    from contextkit.models.records import PREDICATE_TYPE

    if not isinstance(content, dict):
        return False
    version, predicate = content.get("schemaVersion"), str(content.get("predicateType"))
    is_later_signoff = predicate != PREDICATE_TYPE and predicate.startswith(PREDICATE_TYPE.rstrip("1"))
    return is_later_signoff or (isinstance(version, int | float) and version > 1)
