"""Reads businesses and operations."""

import os
from collections.abc import Iterable

from contextkit.loading.discovery import holds_no_file
from contextkit.loading.reader import Filed, Reader
from contextkit.models.ids import owner_id
from contextkit.models.owners import Business, Operation


def read_owners(
    reader: Reader, folders: Iterable[os.DirEntry[str]]
) -> tuple[list[Filed[Business]], list[Filed[Operation]]]:
    """The owner in each folder that is named like one. A record's path is its folder's."""
    businesses: list[Filed[Business]] = []
    operations: list[Filed[Operation]] = []
    for folder in folders:
        named, path = owner_id(folder.name), reader.layout.show(folder.path)
        is_business = os.path.basename(os.path.dirname(folder)) == "business"
        name = "business.json" if is_business else "operation.json"
        file = os.path.join(folder, name)
        if not os.path.lexists(file):
            if folder.name.endswith("-imported"):
                reader.warn(
                    "imported-owner", path, f"has no {name}: it holds migrated work of an unknown owner"
                )
            if not named or folder.name.endswith("-imported") or holds_no_file(folder.path):
                continue
        owner: Business | Operation | None
        if is_business and (owner := reader.model(file, Business)):
            businesses.append(Filed(path, owner))
            _check_approval(reader, f"{path}/{name}", owner)
        elif not is_business and (owner := reader.model(file, Operation)):
            operations.append(Filed(path, owner))
        else:
            continue
        if owner.id != named:
            reader.error(
                "owner-id-mismatch", f"{path}/{name}", f"is {owner.id}, unlike its folder's name", "id"
            )
    return businesses, operations


def _check_approval(reader: Reader, path: str, business: Business) -> None:
    if business.status == "active" and business.approval.actor != "human":
        reader.warn("unapproved-business", path, "is active, but no person approved it", "approval.actor")
