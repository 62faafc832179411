"""Creates businesses and operations, and changes the link between them."""

import os
from collections.abc import Sequence
from dataclasses import dataclass
from datetime import datetime
from pathlib import Path
from typing import get_args

from contextkit.errors import UsageError
from contextkit.loading.discovery import owner_folders, owner_id
from contextkit.loading.layout import Layout, StrPath, find_layout
from contextkit.loading.parsing import parse_json, parse_model
from contextkit.loading.reader import Reader
from contextkit.models.base import trim
from contextkit.models.owners import Business, BusinessKind, ExecutionMode, Operation, ValueIntent
from contextkit.writer import inputs, owner_records
from contextkit.writer.commit import Writes, commit
from contextkit.writer.locks import WAIT_SECONDS, project_lock
from contextkit.writer.new_batch import empty_store
from contextkit.writer.owner_ids import AREAS, allocate, slug_for
from contextkit.writer.serialise import dump_valid

_FILES: dict[str, tuple[str, type[Business] | type[Operation]]] = {
    "BIZ": ("business.json", Business),
    "OP": ("operation.json", Operation),
}


@dataclass(frozen=True)
class Created:
    """A new business, operation or batch. ``path`` is its folder, from the project root."""

    id: str
    path: str


@dataclass(frozen=True)
class Link:
    """An operation's confirmed business after a call, and whether the call changed anything."""

    operation: str
    business: str | None
    changed: bool


def create_business(
    root: StrPath | None,
    title: str,
    *,
    kind: str,
    value_intents: Sequence[str] = ("CREATE",),
    id: str | None = None,
    slug: str | None = None,
    now: datetime | None = None,
    wait: float = WAIT_SECONDS,
) -> Created:
    """Create a business in ``draft``, with no work in it. The first value intent is the primary one."""
    layout, today, title = find_layout(root), inputs.moment(now).date(), trim(inputs.line("title", title))
    kind = inputs.one_of("kind", inputs.text("kind", kind).upper(), get_args(BusinessKind))
    intents = _intents(value_intents)
    name = slug_for(title, "business", slug)

    def decide(writes: Writes) -> Created:
        new_id = allocate(layout, "BIZ", id)
        folder = layout.memory / AREAS["BIZ"] / f"{new_id}-{name}"
        record = owner_records.business(new_id, title, name, kind, intents)
        data, _ = dump_valid(record, Business, layout.show(folder / "business.json"))
        pages = owner_records.business_pages(new_id, title, today)
        writes.new_folders[folder] = {"business.json": data, **pages}
        return Created(new_id, layout.show(folder))

    return commit(layout, project_lock(layout), decide, wait)


def create_operation(
    root: StrPath | None,
    title: str,
    *,
    kind: str = "MAINTENANCE",
    execution_mode: str = "direct",
    value_intents: Sequence[str] = ("IMPROVE",),
    urgency: str = "normal",
    severity: str = "low",
    id: str | None = None,
    slug: str | None = None,
    now: datetime | None = None,
    wait: float = WAIT_SECONDS,
) -> Created:
    """Create an operation that belongs to no business. In mode ``batch`` it comes with its empty batch."""
    layout, today, title = find_layout(root), inputs.moment(now).date(), trim(inputs.line("title", title))
    kind, intents = inputs.line("kind", kind), _intents(value_intents)
    mode = inputs.one_of("execution_mode", execution_mode, get_args(ExecutionMode))
    weight = inputs.text("urgency", urgency), inputs.text("severity", severity)
    name = slug_for(title, "operation", slug)

    def decide(writes: Writes) -> Created:
        new_id = allocate(layout, "OP", id)
        folder = layout.memory / AREAS["OP"] / f"{new_id}-{name}"
        record = owner_records.operation(new_id, title, name, kind, intents, mode, *weight)
        files = writes.new_folders[folder] = {
            "operation.json": dump_valid(record, Operation, layout.show(folder / "operation.json"))[0],
            "reason.md": owner_records.reason_page(new_id, title, kind, intents, mode, today),
        }
        if mode == "batch":
            files |= {f"batch/{file}": data for file, data in empty_store(new_id).items()}
        return Created(new_id, layout.show(folder))

    return commit(layout, project_lock(layout), decide, wait)


def confirm_business_link(
    root: StrPath | None,
    operation: str,
    business: str,
    *,
    now: datetime | None = None,
    wait: float = WAIT_SECONDS,
) -> Link:
    """Make a business the owner of an operation, in place of any other. Nothing else confirms a link."""
    return _relink(find_layout(root), operation, inputs.text("business", business), now, wait)


def remove_business_link(
    root: StrPath | None, operation: str, *, now: datetime | None = None, wait: float = WAIT_SECONDS
) -> Link:
    """End an operation's link to a business, or dismiss a suggested one."""
    return _relink(find_layout(root), operation, None, now, wait)


def find_owner(layout: Layout, reference: str, *prefixes: str) -> tuple[str, Path]:
    """The id and folder of the valid owner with that id, slug or folder name."""
    wanted, matches = inputs.text("owner", reference).lower(), []
    for entry in owner_folders(Reader(layout)):
        id, name = owner_id(entry.name) or "", entry.name.lower()
        prefix = id.partition("-")[0]
        is_named = prefix in prefixes and wanted in (id.lower(), name, name[len(id) + 1 :])
        if is_named and os.path.lexists(file := Path(entry, _FILES[prefix][0])):
            parse_model(layout.read_bytes(file), _FILES[prefix][1], layout.show(file))
            matches.append((id, file.parent))
    if not matches:
        kinds = " or ".join(_FILES[prefix][0].removesuffix(".json") for prefix in prefixes)
        raise UsageError(f"unknown {kinds} {reference!r}: give the id or slug of one that exists")
    if len(matches) > 1:
        paths = " and ".join(layout.show(folder) for _, folder in matches)
        raise UsageError(f"{reference!r} names several owners: {paths}. Give the folder name of one")
    return matches[0]


def _relink(layout: Layout, operation: str, business: str | None, now: datetime | None, wait: float) -> Link:
    today = inputs.moment(now).date()

    def decide(writes: Writes) -> Link:
        id, folder = find_owner(layout, operation, "OP")
        business_id = find_owner(layout, business, "BIZ")[0] if business else None
        file = folder / "operation.json"
        data, path = layout.read_bytes(file), layout.show(file)
        current, record = parse_model(data, Operation, path), parse_json(data, path)
        if business_id and business_id != current.confirmed_business:
            record["business"] = owner_records.confirmed(record["business"], business_id, today)
        elif not business_id and current.business.status in ("confirmed", "suggested"):
            record["business"] = owner_records.removed(record["business"], today)
        else:
            return Link(id, business_id, changed=False)
        writes.files[file] = dump_valid(record, Operation, path)[0]
        writes.unchanged[file] = data  # The file has no revision, and the Node program takes no lock for it.
        return Link(id, business_id, changed=True)

    return commit(layout, project_lock(layout), decide, wait)


def _intents(given: Sequence[str]) -> list[str]:
    if not (words := inputs.entries("value_intents", given)):
        inputs.invalid("value_intents", "should hold at least one")
    return list(
        dict.fromkeys(inputs.one_of("value_intents", w.upper(), get_args(ValueIntent)) for w in words)
    )
