"""Creates a batch: a task store without a workflow around it."""

import os
from datetime import datetime

from contextkit.errors import UsageError
from contextkit.loading.layout import Layout, StrPath, find_layout
from contextkit.models.base import trim
from contextkit.models.times import format_instant
from contextkit.writer import inputs
from contextkit.writer.commit import Writes, commit
from contextkit.writer.locks import WAIT_SECONDS, project_lock
from contextkit.writer.new_batch import batch_card, empty_store
from contextkit.writer.owner_ids import AREAS, allocate, slug_for
from contextkit.writer.owners import Created, find_owner
from contextkit.writer.refusals import Refused


def create_batch(
    root: StrPath | None,
    title: str | None = None,
    *,
    owner: str | None = None,
    id: str | None = None,
    slug: str | None = None,
    now: datetime | None = None,
    wait: float = WAIT_SECONDS,
) -> Created:
    """Create a neutral batch with a title, or the one batch of an owner. The result's id is its scope.

    An owner's batch goes by the owner's id and title. No owner is ever made for a batch.
    """
    layout, created = find_layout(root), format_instant(inputs.moment(now))
    if owner is not None:
        if (title, id, slug) != (None, None, None):
            raise UsageError("an owner's batch takes its title, id and slug from the owner: give none")
        return commit(layout, project_lock(layout), lambda writes: _owned(layout, owner, writes), wait)
    if title is None:
        raise UsageError("give a title for a neutral batch, or an owner")
    title = trim(inputs.line("title", title))
    name = slug_for(title, "batch", slug)

    def decide(writes: Writes) -> Created:
        new_id = allocate(layout, "BATCH", id)
        folder = layout.memory / AREAS["BATCH"] / f"{new_id}-{name}"
        writes.new_folders[folder] = batch_card(new_id, title, created, new_id) | empty_store(new_id)
        return Created(new_id, layout.show(folder))

    return commit(layout, project_lock(layout), decide, wait)


def _owned(layout: Layout, owner: str, writes: Writes) -> Created:
    id, home = find_owner(layout, owner, "BIZ", "OP")
    folder = home / "batch"
    # The Node program names an operation's store by the id, and a business's by the path.
    files = empty_store(id if id.startswith("OP-") else f"memory/{home.parent.name}/{home.name}/batch")
    present = [name for name in files if os.path.lexists(folder / name)]
    was_cut_off = present == ["tasks.json"] and layout.read_bytes(folder / present[0]) == files[present[0]]
    if present and not was_cut_off:
        raise Refused("duplicate", f"{layout.show(folder / present[0])}: {id} already has its batch")
    writes.new_files = {folder / name: data for name, data in files.items() if name not in present}
    return Created(id, layout.show(folder))
