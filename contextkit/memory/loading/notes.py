"""Reads session notes and deliberations."""

import codecs
import re
from collections.abc import Iterator
from datetime import date
from typing import Any

from contextkit.memory.loading.markdown import first_heading, may_be_record, meta_bullet, normalise_spaces
from contextkit.memory.loading.parsing import decode, refuse_conflict
from contextkit.memory.loading.reader import Filed, Reader
from contextkit.memory.models.findings import InvalidAuthority
from contextkit.memory.models.notes import Deliberation, Session

_NAME = re.compile(r"([0-9]{4}-[0-9]{2}-[0-9]{2})-([0-9]{2,15})-([a-z0-9._-]+)\.md")
_STATUS_LINE = re.compile(r"^[ \t]*-[ \t]*\*\*Status\*\*:.*", re.IGNORECASE | re.MULTILINE)


def read_sessions(reader: Reader) -> list[Filed[Session]]:
    """The notes under ``sessions/``."""
    found = []
    for path, text, fields in _notes(reader, "sessions"):
        adrs = tuple(sorted(set(re.findall(r"ADR-[0-9]{4}", text))))
        found.append(Filed(path, Session(**fields, branch=meta_bullet(text, "Branch"), adrs=adrs)))
    return found


def read_deliberations(reader: Reader) -> list[Filed[Deliberation]]:
    """The notes under ``deliberations/``."""
    found = []
    for path, text, fields in _notes(reader, "deliberations"):
        line = _STATUS_LINE.search(text)
        word = re.search(r":\s*([A-Za-z]+)", line[0]) if line else None
        status = word[1].lower() if word else "unknown"
        if status not in ("resolved", "unresolved"):
            message = "has no line '- **Status**: resolved' or '- **Status**: unresolved'"
            reader.warn("unreadable-status", path, message)
        feeds = re.search(r"ADR-[0-9]{4}", meta_bullet(text, "Feeds") or "")
        found.append(Filed(path, Deliberation(**fields, status=status, feeds=feeds[0] if feeds else None)))
    return found


def _notes(reader: Reader, folder: str) -> Iterator[tuple[str, str, dict[str, Any]]]:
    numbers: dict[int, str] = {}
    for entry in reader.entries(reader.layout.memory / folder):
        path, name = reader.layout.show(entry.path), _NAME.fullmatch(entry.name)
        if not name:
            if may_be_record(entry.name):
                message = "is left out: a note is named YYYY-MM-DD-NN-lower-case-slug.md"
                reader.warn("note-name", path, message)
            continue
        try:
            data = reader.layout.read_bytes(entry.path, located=True)
            text = normalise_spaces(saved := decode(data, path))
            refuse_conflict(text.partition("\n## ")[0], path)
        except InvalidAuthority as problem:
            reader.record(problem)
            continue
        if not text.strip():
            reader.warn("empty-note", path, "is empty")
        day, number, slug = name[1], int(name[2]), name[3]
        if numbers.setdefault(number, path) != path:
            reader.warn("duplicate-number", path, f"has the same number as {numbers[number]}")
        try:
            date.fromisoformat(day)
        except ValueError:
            reader.warn("note-name", path, f"{day} is not a date")
        # The Node program's index takes the heading from the text as it was saved.
        indexed = first_heading("\ufeff" + saved if data.startswith(codecs.BOM_UTF8) else saved)
        fields = {"id": entry.name.removesuffix(".md"), "number": number, "date": day}
        title = first_heading(text, skip_fences=True) or slug
        yield path, text, fields | {"title": title, "index_title": slug if indexed is None else indexed}
