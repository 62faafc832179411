"""Reads decision records of both forms and checks their supersession."""

import os
import re
from collections import Counter
from collections.abc import Iterator
from dataclasses import replace
from typing import Any

from pydantic import ValidationError

from contextkit.memory.loading.cycles import find_cycles
from contextkit.memory.loading.markdown import may_be_record, normalise_spaces, parse_front_matter
from contextkit.memory.loading.parsing import field_findings, refuse, refuse_conflict, refuse_repeat
from contextkit.memory.loading.reader import Filed, Reader
from contextkit.memory.models.decisions import Decision, FrontMatter
from contextkit.memory.models.findings import Finding, InvalidAuthority
from contextkit.memory.models.ids import decision_id
from contextkit.support.text import name_some

PLAIN_NAME = re.compile(r"([0-9]{4})-[a-z0-9._-]+\.md")
_NO_RECORD = r"(?i)(?:readme|_?index|toc|(?:adr|[-_0x])*+template(?:-[a-z-]+)?)\.md"
_OUR_KEYS = r"(?m)^(?:## )?(?:schemaVersion|approvalSource):"
_HEADINGS = (
    "Decision",
    "Decision authority",
    "Scope",
    "Context references",
    "Decision drivers",
    "Alternatives considered",
    "Consequences",
    "Constraints and invariants",
    "Verification",
    "Supersession conditions",
)


def decision_files(reader: Reader) -> list[os.DirEntry[str]]:
    """The Markdown files of the four decision folders, without READMEs and templates."""
    folders = [reader.layout.memory / "decisions" / name for name in ("", "business", "operations", "legacy")]
    return [entry for folder in folders for entry in reader.entries(folder) if may_be_record(entry.name)]


def read_decisions(reader: Reader) -> list[Filed[Decision]]:
    """Every record that loads, by id."""
    found = []
    for entry in decision_files(reader):
        path = reader.layout.show(entry.path)
        with reader.recording_errors():
            text = normalise_spaces(reader.layout.read_text(entry.path, located=True))
            if decision := _read(reader, entry.name, path, text):
                found.append(Filed(path, decision))
    # Tools seed an ADR 0 about the practice itself, so a project that has used two tools has two.
    zeros = [n for n, (_, record) in enumerate(found) if record.id == "ADR-0000" and not record.front_matter]
    for position in zeros[1:]:
        path, record = found[position]
        found[position] = Filed(path, record.model_copy(update={"id": path.rpartition("/")[2][:-3]}))
    found.sort(key=lambda filed: filed.record.id)
    _check_supersession(reader, found)
    return found


def _read(reader: Reader, name: str, path: str, text: str) -> Decision | None:
    head, repeat = parse_front_matter(text, path)
    if head and head.get("schemaVersion") == 2:
        refuse_conflict(text[: text.find("\n---", 1)], path)
        refuse_repeat(repeat, path)
        return _read_new(reader, name, path, text, head)
    if re.fullmatch(_NO_RECORD, name):
        return None
    from contextkit.memory.loading.plain_decisions import plain_decision  # Its patterns take 2 ms.

    record_id = decision_id(name)
    if record_id and not text.strip():
        refuse("invalid-record", path, "is empty")
    if not PLAIN_NAME.fullmatch(name) and re.search(_OUR_KEYS, text[:2000]):
        if text.startswith("___"):
            message = "a formatter has turned its front matter into prose. Restore the file from git"
            refuse("invalid-record", path, f"{message}, and give mdformat the plugin mdformat-frontmatter", 1)
        message = "its front matter must start on line 1 with ---, say schemaVersion: 2 and end with ---"
        refuse("invalid-record", path, message, 1)
    refuse_conflict(text, path)
    record = plain_decision(record_id or name.removesuffix(".md"), text, head)
    if not (record_id or record.legacy_stage):
        reader.warn("unknown-record", path, "has no number, date or status, and is not read as a decision")
        return None
    if not PLAIN_NAME.fullmatch(name) and record.id.startswith("ADR-"):
        message = "is read as a plain record, but the Node program takes only names like 0007-lower-case.md"
        reader.warn("plain-record-name", path, message)
    return record


def _read_new(reader: Reader, name: str, path: str, text: str, head: dict[str, Any]) -> Decision:
    try:
        front = FrontMatter.model_validate(head)
    except ValidationError as error:
        raise InvalidAuthority(map(_with_hint, field_findings(error, path))) from None
    if not name.startswith(front.id):
        reader.warn("file-name", path, f"has the id {front.id}, which its name does not start with", "id")
    if front.document_version == 1:
        _check_body(reader, path, text)
    if front.was_changed:
        message = "does not match: the record changed after it was accepted"
        reader.warn("decision-hash", path, message, "approvalSource.decisionHash")
    governs = (*front.governs.workflows, *front.governs.operations, *front.governs.business)
    return Decision(
        id=front.id,
        title=front.title,
        status=front.status,
        primary_context=front.primary_context.id if front.primary_context else None,
        governs=tuple(entry for entry in governs if isinstance(entry, str)),
        supersedes=tuple(front.supersedes),
        superseded_by=str(front.superseded_by) if front.superseded_by else None,
        front_matter=front,
        text=text,
    )


def _with_hint(finding: Finding) -> Finding:
    """Name the cause where valid YAML is not valid front matter."""
    if finding.message.startswith("should be a list"):
        return replace(finding, message=f"{finding.message}; write [] or one indented '- item' per line")
    if re.match(r"should be a valid string, not (-?\d|true|false)", finding.message):
        return replace(finding, message=f"{finding.message}; put it in quotes")
    return finding


def _check_body(reader: Reader, path: str, text: str) -> None:
    lines = (line.rstrip() for line in text.split("\n"))
    found = [line[3:] for line in lines if line.startswith("## ") and line[3:] in _HEADINGS]
    if tuple(found) != _HEADINGS:
        counts = Counter(found)
        wrong = [f"'## {name}'" for name in _HEADINGS if counts[name] != 1]
        message = f"needs exactly one {name_some(wrong)}" if wrong else "has its sections in the wrong order"
        reader.error("invalid-body", path, message)
    if placeholder := re.search(r"\{\{\w{1,100}\}\}", text):
        reader.error("invalid-body", path, f"still has the placeholder {placeholder[0]}")


def _check_supersession(reader: Reader, decisions: list[Filed[Decision]]) -> None:
    """Plain records are free text, and are held to no rule."""
    records = {record.id: record for _, record in decisions}
    paths = {record.id: path for path, record in decisions}
    checked = [filed for filed in decisions if filed.record.front_matter]
    replaces = {record.id: set(record.supersedes) for _, record in checked}
    for path, record in checked:
        for key, message in _supersession_faults(record, records):
            reader.warn("supersession", path, message, key)
        if record.superseded_by in replaces:
            replaces[record.superseded_by].add(record.id)
    for cycle in find_cycles(replaces):
        reader.error("supersession-cycle", paths[cycle[0]], f"{name_some(cycle)} supersede each other")


def _supersession_faults(record: Decision, records: dict[str, Decision]) -> Iterator[tuple[str, str]]:
    for old_id in record.supersedes:
        old = records.get(old_id)
        if old is None:
            yield "supersedes", f"{record.id} supersedes {old_id}, which does not exist"
        elif record.governing and old.format == "new" and (old.governing or old.superseded_by != record.id):
            yield "supersedes", f"{record.id} supersedes {old_id}, which is not marked superseded by it"
    successor = record.superseded_by
    if successor and successor not in records:
        yield "supersededBy", f"{record.id} is superseded by {successor}, which does not exist"
    elif successor and records[successor].front_matter and record.id not in records[successor].supersedes:
        yield "supersededBy", f"{successor} does not say that it supersedes {record.id}"
    if bool(successor) != (record.status == "superseded"):
        yield "supersededBy", f"{record.id} is {record.status}, with {successor or 'no'} successor"
