"""Reads businesses and operations, and checks their links to workflows, decisions and each other."""

import os
from collections.abc import Iterable, Sequence

from contextkit.memory.loading.discovery import is_empty_folder
from contextkit.memory.loading.layout import Layout
from contextkit.memory.loading.reader import Filed, Reader
from contextkit.memory.loading.scopes import Scope
from contextkit.memory.models.decisions import Decision
from contextkit.memory.models.findings import Finding
from contextkit.memory.models.ids import OWNER_KINDS, cited_decisions, owner_id, owner_kind
from contextkit.memory.models.owners import Business, Operation, Owner
from contextkit.support.text import name_some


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
                message = f"has no {name}: it contains migrated work of an unknown owner"
                reader.warn("imported-owner", path, message)
                continue
            if not named or is_empty_folder(folder.path):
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


def check_owners_exist(reader: Reader, scopes: Iterable[Scope], owner_ids: set[str]) -> None:
    """Every workflow's owner has a folder."""
    for scope in scopes:
        if scope.definition and scope.owner and scope.owner not in owner_ids:
            path, message = f"{scope.path}/workflow.json", f"names the unknown owner {scope.owner}"
            reader.findings += [Finding("error", "unknown-owner", path, message, None, "owner.id", scope.id)]


def check_links(
    reader: Reader,
    businesses: Sequence[Filed[Business]],
    operations: Sequence[Filed[Operation]],
    decisions: Sequence[Filed[Decision]],
    owner_ids: set[str],
) -> None:
    """Operations name businesses that exist, owners cite decisions that exist, and the reverse."""
    decision_ids = {filed.record.id for filed in decisions}
    business_ids = {found for found in owner_ids if owner_kind(found) == "business"}
    for folder, business in businesses:
        _check_citations(reader, f"{folder}/business.json", business, decision_ids)
    for folder, operation in operations:
        _check_citations(reader, f"{folder}/operation.json", operation, decision_ids)
        _check_business_link(reader, f"{folder}/operation.json", operation, business_ids)
    for path, decision in decisions:
        context = decision.front_matter.primary_context if decision.front_matter else None
        if not context or context.type not in OWNER_KINDS.values():
            continue
        if context.id not in owner_ids or owner_kind(context.id) != context.type:
            reader.warn("unknown-owner", path, f"names no {context.type}: {context.id}", "primaryContext.id")


def _check_citations(reader: Reader, path: str, owner: Owner, decision_ids: set[str]) -> None:
    cited = {*owner.decision_ids, *cited_decisions(dict(owner.decisions))}
    if unknown := sorted(cited - decision_ids):
        reader.warn("unknown-decision", path, f"cites a decision that was not found: {name_some(unknown)}")


def _check_business_link(reader: Reader, path: str, operation: Operation, known: set[str]) -> None:
    link = operation.business
    if link.status == "confirmed" and operation.confirmed_business not in known:
        message = f"is confirmed for the unknown business {operation.confirmed_business}"
        reader.error("unknown-owner", path, message, "business.id")
    elif link.status == "confirmed" and link.id and link.confirmed and link.id != link.confirmed:
        reader.warn("business-link", path, f"names both {link.id} and {link.confirmed}", "business")
    elif link.status == "suggested" and link.suggested not in known:
        message = f"suggests the unknown business {link.suggested}"
        reader.warn("business-link", path, message, "business.suggested")
