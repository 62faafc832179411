"""Creates businesses, operations and batches, and links an operation to a business."""

import os
from collections.abc import Callable, Sequence
from dataclasses import replace
from datetime import datetime
from functools import partial
from pathlib import Path
from typing import get_args

from contextkit.memory.changes import still_to_create
from contextkit.memory.ids import AREAS, allocate
from contextkit.memory.loading.layout import Layout, StrPath, find_layout
from contextkit.memory.loading.parsing import parse_json, parse_model
from contextkit.memory.loading.reader import Reader
from contextkit.memory.models.ids import OwnerKind, owner_id, owner_kind
from contextkit.memory.models.owners import Business, BusinessKind, ExecutionMode, Operation, ValueIntent
from contextkit.memory.models.times import format_instant
from contextkit.memory.new_scopes import batch_card, empty_store
from contextkit.memory.serialise import dump_valid
from contextkit.support.errors import UsageError
from contextkit.support.refusals import Refused
from contextkit.writer import inputs
from contextkit.writer.core.locks import WAIT_SECONDS, project_lock
from contextkit.writer.result import Result, Writes, commit_writes
from contextkit.writer.rules import owners as rules

_Files = Callable[[str], dict[str, bytes]]
"""The files of a new folder, given its id."""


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
) -> Result:
    """Create a business in `draft`, with three pages to fill in and no work.

    Args:
        root: The project's folder, or None for the nearest one.
        title: Its name.
        kind: `TRANSFORMATION`, `INITIATIVE`, `PROGRAMME`, `FEATURE` or `ENABLER`.
        value_intents: Such as `CREATE` or `PROTECT`. The first is the primary one.
        id: A free id such as `BIZ-0007`. By default, the one after the highest.
        slug: The end of the folder's name. By default, from the title.
        now: The time of the change, with a time zone. By default, the present.
        wait: How many seconds to wait for a busy lock.

    Returns:
        A `Result` with the new `id` and `path`.

    Example:
        >>> writer.create_business(root, "Seed library", kind="INITIATIVE").id
        'BIZ-...'
    """
    layout, today, title = find_layout(root), inputs.moment(now).date(), inputs.trimmed_line("title", title)
    kind = inputs.one_of("kind", inputs.text("kind", kind).upper(), get_args(BusinessKind))
    intents, name = _intents(value_intents), inputs.slug_or_default(slug, title, "business")
    files = partial(rules.business, title=title, slug=name, kind=kind, intents=intents, today=today)
    return _create(layout, "BIZ", id, name, files, wait)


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
) -> Result:
    """Create an operation that belongs to no business.

    Args:
        root: The project's folder, or None for the nearest one.
        title: Its name.
        kind: Any word, such as `FIX`.
        execution_mode: `direct`, `workflow`, or `batch`, which also creates its empty batch.
        value_intents: Such as `CREATE` or `PROTECT`. The first is the primary one.
        urgency: Any word.
        severity: Any word.
        id: A free id such as `OP-0007`. By default, the one after the highest.
        slug: The end of the folder's name. By default, from the title.
        now: The time of the change, with a time zone. By default, the present.
        wait: How many seconds to wait for a busy lock.

    Returns:
        A `Result` with the new `id` and `path`.

    Example:
        >>> writer.create_operation(root, "Keep the pumps running").id
        'OP-...'
    """
    layout, today, title = find_layout(root), inputs.moment(now).date(), inputs.trimmed_line("title", title)
    facts = {
        "kind": inputs.line("kind", kind),
        "executionMode": inputs.one_of("execution_mode", execution_mode, get_args(ExecutionMode)),
        "urgency": inputs.text("urgency", urgency),
        "severity": inputs.text("severity", severity),
    }
    intents, name = _intents(value_intents), inputs.slug_or_default(slug, title, "operation")
    files = partial(rules.operation, title=title, slug=name, facts=facts, intents=intents, today=today)
    return _create(layout, "OP", id, name, files, wait)


def create_batch(
    root: StrPath | None,
    title: str | None = None,
    *,
    owner: str | None = None,
    id: str | None = None,
    slug: str | None = None,
    now: datetime | None = None,
    wait: float = WAIT_SECONDS,
) -> Result:
    """Create a batch: a task store with no workflow around it.

    Args:
        root: The project's folder, or None for the nearest one.
        title: The name of a neutral batch.
        owner: In place of a title, the id or slug of the business or operation whose one batch this is.
        id: A free id such as `BATCH-0007`, for a neutral batch. By default, the one after the highest.
        slug: The end of the folder's name. By default, from the title.
        now: The time of the change, with a time zone. By default, the present.
        wait: How many seconds to wait for a busy lock.

    Returns:
        A `Result` whose `id` names the batch as a scope. An owner's batch goes by the owner's id.

    Example:
        >>> writer.create_batch(root, "Spring cleaning").id
        'BATCH-...'
    """
    layout, created = find_layout(root), format_instant(inputs.moment(now))
    if owner is not None:
        if (title, id, slug) != (None, None, None):
            raise UsageError("an owner's batch takes its title, id and slug from the owner: give none")
        return commit_writes(layout, project_lock(layout), lambda: _owned_batch(layout, owner), wait)
    if title is None:
        raise UsageError("give a title for a neutral batch, or an owner")
    title = inputs.trimmed_line("title", title)
    name = inputs.slug_or_default(slug, title, "batch")
    return _create(
        layout, "BATCH", id, name, lambda new: batch_card(new, title, created, new) | empty_store(new), wait
    )


def confirm_business_link(
    root: StrPath | None,
    operation: str,
    business: str,
    *,
    now: datetime | None = None,
    wait: float = WAIT_SECONDS,
) -> Result:
    """Make a business the owner of an operation, in place of any other. Nothing else confirms a link.

    Args:
        root: The project's folder, or None for the nearest one.
        operation: The operation's id or slug.
        business: The business's id or slug.
        now: The time of the change, with a time zone. By default, the present.
        wait: How many seconds to wait for a busy lock.

    Returns:
        A `Result` whose `id` is the operation's and whose `owner` is the business's.

    Example:
        >>> operation = writer.create_operation(root, "Keep the pumps running")
        >>> business = writer.create_business(root, "Seed library", kind="INITIATIVE")
        >>> writer.confirm_business_link(root, operation.id, business.id).owner == business.id
        True
    """
    return _relink(find_layout(root), operation, inputs.text("business", business), now, wait)


def remove_business_link(
    root: StrPath | None, operation: str, *, now: datetime | None = None, wait: float = WAIT_SECONDS
) -> Result:
    """End an operation's link to a business, or dismiss a suggested one.

    Args:
        root: The project's folder, or None for the nearest one.
        operation: The operation's id or slug.
        now: The time of the change, with a time zone. By default, the present.
        wait: How many seconds to wait for a busy lock.

    Returns:
        A `Result` whose `changed` is false if there was no link.

    Example:
        >>> operation = writer.create_operation(root, "Keep the pumps running")
        >>> writer.remove_business_link(root, operation.id).changed
        False
    """
    return _relink(find_layout(root), operation, None, now, wait)


def find_owner(layout: Layout, reference: str, *kinds: OwnerKind) -> tuple[str, Path]:
    """The id and folder of the valid owner with that id, slug or folder name."""
    wanted, matches = inputs.text("owner", reference).strip().lower(), []
    for entry in Reader(layout).owner_folders:
        id, name = owner_id(entry.name) or "", entry.name.lower()
        kind = owner_kind(id)
        is_named = kind in kinds and wanted in (id.lower(), name, name[len(id) + 1 :])
        if is_named and os.path.lexists(file := Path(entry, f"{kind}.json")):
            model = Business if kind == "business" else Operation
            parse_model(layout.read_bytes(file), model, layout.show(file))
            matches.append((id, file.parent))
    if not matches:
        what = " or ".join(kinds)
        raise UsageError(f"unknown {what} {reference!r}: give the id or slug of one that exists")
    if len(matches) > 1:
        paths = " and ".join(layout.show(folder) for _, folder in matches)
        raise UsageError(f"{reference!r} names several owners: {paths}. Give the folder name of one")
    return matches[0]


def _create(layout: Layout, prefix: str, id: str | None, slug: str, files: _Files, wait: float) -> Result:
    def plan() -> Writes:
        new_id = allocate(layout, prefix, id)
        folder = layout.memory / AREAS[prefix] / f"{new_id}-{slug}"
        return Writes(Result(new_id, layout.show(folder)), new_folders={folder: files(new_id)})

    return commit_writes(layout, project_lock(layout), plan, wait)


def _owned_batch(layout: Layout, owner: str) -> Writes:
    id, home = find_owner(layout, owner, "business", "operation")
    # The Node program names an operation's store by the id, and a business's by the path.
    scope_ref = id if id.startswith("OP-") else f"memory/{home.parent.name}/{home.name}/batch"
    files = {home / "batch" / name: data for name, data in empty_store(scope_ref).items()}
    result = Result(id, layout.show(home / "batch"), owner=id)
    if os.path.lexists(home / "batch" / "tasks.md"):
        raise Refused("duplicate", f"{result.path}: {id} already has its batch")
    return Writes(result, new_files=still_to_create(layout, files))


def _relink(
    layout: Layout, operation: str, business: str | None, now: datetime | None, wait: float
) -> Result:
    today = inputs.moment(now).date()

    def plan() -> Writes:
        id, folder = find_owner(layout, operation, "operation")
        business_id = find_owner(layout, business, "business")[0] if business else None
        file = folder / "operation.json"
        data, path = layout.read_bytes(file), layout.show(file)
        current, record = parse_model(data, Operation, path), parse_json(data, path)
        result = Result(id, layout.show(folder), owner=business_id)
        if business_id and business_id != current.confirmed_business:
            record["business"] = rules.confirmed_link(record["business"], business_id, today)
        elif not business_id and current.business.status in ("confirmed", "suggested"):
            record["business"] = rules.removed_link(record["business"], today)
        else:
            return Writes(replace(result, changed=False))
        # The file has no revision, and the Node program takes no lock for it.
        return Writes(result, files={file: dump_valid(record, Operation, path)[0]}, unchanged={file: data})

    return commit_writes(layout, project_lock(layout), plan, wait)


def _intents(given: Sequence[str]) -> list[str]:
    if not (words := inputs.entries("value_intents", given)):
        inputs.invalid("value_intents", "should have at least one")
    intents = [inputs.one_of("value_intents", word.upper(), get_args(ValueIntent)) for word in words]
    return list(dict.fromkeys(intents))
