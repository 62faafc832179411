"""Creates businesses, operations and batches, and links an operation to a business."""

import os
from collections.abc import Callable, Sequence
from dataclasses import replace
from datetime import datetime
from pathlib import Path
from typing import get_args

from contextkit.errors import UsageError
from contextkit.loading.layout import Layout, StrPath, find_layout
from contextkit.loading.parsing import parse_json, parse_model
from contextkit.loading.reader import Reader
from contextkit.models.base import trim
from contextkit.models.ids import owner_id
from contextkit.models.owners import Business, BusinessKind, ExecutionMode, Operation, ValueIntent
from contextkit.models.times import format_instant
from contextkit.writer import inputs
from contextkit.writer.core.commit import Writes, commit, still_to_create
from contextkit.writer.core.locks import WAIT_SECONDS, project_lock
from contextkit.writer.core.refusals import Refused
from contextkit.writer.core.result import Result
from contextkit.writer.ids import AREAS, allocate, slug_for
from contextkit.writer.rules import owners as rules
from contextkit.writer.rules.batches import batch_card, empty_store
from contextkit.writer.serialise import dump_valid

_FILES: dict[str, tuple[str, type[Business] | type[Operation]]] = {
    "BIZ": ("business.json", Business),
    "OP": ("operation.json", Operation),
}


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
    layout, today, title = find_layout(root), inputs.moment(now).date(), trim(inputs.line("title", title))
    kind = inputs.one_of("kind", inputs.text("kind", kind).upper(), get_args(BusinessKind))
    intents = _intents(value_intents)
    name = slug_for(title, "business", slug)

    def files(new_id: str) -> dict[str, bytes]:
        data, _ = dump_valid(rules.business(new_id, title, name, kind, intents), Business, "business.json")
        return {"business.json": data, **rules.business_pages(new_id, title, today)}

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
    layout, today, title = find_layout(root), inputs.moment(now).date(), trim(inputs.line("title", title))
    kind, intents = inputs.line("kind", kind), _intents(value_intents)
    mode = inputs.one_of("execution_mode", execution_mode, get_args(ExecutionMode))
    weight = inputs.text("urgency", urgency), inputs.text("severity", severity)
    name = slug_for(title, "operation", slug)

    def files(new_id: str) -> dict[str, bytes]:
        record = rules.operation(new_id, title, name, kind, intents, mode, *weight)
        return {
            "operation.json": dump_valid(record, Operation, "operation.json")[0],
            "reason.md": rules.reason_page(new_id, title, kind, intents, mode, today),
            **{f"batch/{file}": data for file, data in empty_store(new_id).items() if mode == "batch"},
        }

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
        return commit(layout, project_lock(layout), lambda: _owned_batch(layout, owner), wait)
    if title is None:
        raise UsageError("give a title for a neutral batch, or an owner")
    title = trim(inputs.line("title", title))
    name = slug_for(title, "batch", slug)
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


def find_owner(layout: Layout, reference: str, *prefixes: str) -> tuple[str, Path]:
    """The id and folder of the valid owner with that id, slug or folder name."""
    wanted, matches = inputs.text("owner", reference).strip().lower(), []
    for entry in Reader(layout).owner_folders:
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


def _create(
    layout: Layout,
    prefix: str,
    id: str | None,
    slug: str,
    files: Callable[[str], dict[str, bytes]],
    wait: float,
) -> Result:
    def plan() -> Writes:
        new_id = allocate(layout, prefix, id)
        folder = layout.memory / AREAS[prefix] / f"{new_id}-{slug}"
        return Writes(Result(new_id, layout.show(folder)), new_folders={folder: files(new_id)})

    return commit(layout, project_lock(layout), plan, wait)


def _owned_batch(layout: Layout, owner: str) -> Writes:
    id, home = find_owner(layout, owner, "BIZ", "OP")
    # The Node program names an operation's store by the id, and a business's by the path.
    scope_ref = id if id.startswith("OP-") else f"memory/{home.parent.name}/{home.name}/batch"
    files = {home / "batch" / name: data for name, data in empty_store(scope_ref).items()}
    result = Result(id, layout.show(home / "batch"), owner=id)
    if os.path.lexists(home / "batch" / "tasks.md"):
        raise Refused("duplicate", f"{result.path}: {id} already has its batch")
    return Writes(result, still_to_create(layout, files))


def _relink(
    layout: Layout, operation: str, business: str | None, now: datetime | None, wait: float
) -> Result:
    today = inputs.moment(now).date()

    def plan() -> Writes:
        id, folder = find_owner(layout, operation, "OP")
        business_id = find_owner(layout, business, "BIZ")[0] if business else None
        file = folder / "operation.json"
        data, path = layout.read_bytes(file), layout.show(file)
        current, record = parse_model(data, Operation, path), parse_json(data, path)
        result = Result(id, layout.show(folder), owner=business_id)
        if business_id and business_id != current.confirmed_business:
            record["business"] = rules.confirmed(record["business"], business_id, today)
        elif not business_id and current.business.status in ("confirmed", "suggested"):
            record["business"] = rules.removed(record["business"], today)
        else:
            return Writes(replace(result, changed=False))
        # The file has no revision, and the Node program takes no lock for it.
        return Writes(result, files={file: dump_valid(record, Operation, path)[0]}, unchanged={file: data})

    return commit(layout, project_lock(layout), plan, wait)


def _intents(given: Sequence[str]) -> list[str]:
    if not (words := inputs.entries("value_intents", given)):
        inputs.invalid("value_intents", "should hold at least one")
    return list(
        dict.fromkeys(inputs.one_of("value_intents", w.upper(), get_args(ValueIntent)) for w in words)
    )
