"""Reads businesses and operations."""

import os
from collections.abc import Iterable

from contextkit.memory.loading.discovery import holds_no_file
from contextkit.memory.loading.layout import Layout
from contextkit.memory.loading.reader import Filed, Reader
from contextkit.memory.models.ids import owner_id
from contextkit.memory.models.owners import Business, Operation


def folders_of(layout: Layout, owner: str) -> list[os.DirEntry[str]]:
    """The folders that bear an owner's id."""
    return [folder for folder in Reader(layout).owner_folders if owner_id(folder.name) == owner]


def read_owners(
    reader: Reader, folders: Iterable[os.DirEntry[str]]
) -> tuple[tuple[Filed[Business], ...], tuple[Filed[Operation], ...]]:
    """The owner in each folder that is named like one. A record's path is its folder's."""
    businesses, operations = [], []
    for folder in folders:
        named, path = owner_id(folder.name), reader.layout.show(folder.path)
        is_business = os.path.basename(os.path.dirname(folder)) == "business"
        name = "business.json" if is_business else "operation.json"
        file, shown = os.path.join(folder, name), f"{path}/{name}"
        if not os.path.lexists(file):
            if folder.name.endswith("-imported"):
                message = f"has no {name}: it holds migrated work of an unknown owner"
                reader.warn("imported-owner", path, message)
                continue
            if not named or holds_no_file(folder.path):
                continue
        owner = reader.model(file, Business) if is_business else reader.model(file, Operation)
        if isinstance(owner, Business):
            businesses.append(Filed(path, owner))
            if owner.status == "active" and owner.approval.actor != "human":
                message = "is active, but no person approved it"
                reader.warn("unapproved-business", shown, message, "approval.actor")
        elif owner:
            operations.append(Filed(path, owner))
        if owner and owner.id != named:
            reader.error("owner-id-mismatch", shown, f"is {owner.id}, unlike its folder's name", "id")
    return tuple(businesses), tuple(operations)
