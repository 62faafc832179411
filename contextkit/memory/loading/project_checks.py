"""Rules between the records of a whole project."""

from collections.abc import Iterable, Sequence

from contextkit.memory.loading.cycles import find_cycles
from contextkit.memory.loading.reader import Filed, Reader
from contextkit.memory.loading.scopes import Scope
from contextkit.memory.models.decisions import Decision
from contextkit.memory.models.findings import Finding
from contextkit.memory.models.ids import OWNER_KINDS, cited_decisions, owner_kind
from contextkit.memory.models.owners import Business, Operation, Owner
from contextkit.support.text import name_some


def check_owners_exist(reader: Reader, scopes: Iterable[Scope], owner_ids: set[str]) -> None:
    """Every workflow's owner has a folder."""
    for scope in scopes:
        if scope.definition and scope.owner and scope.owner not in owner_ids:
            path, message = f"{scope.path}/workflow.json", f"names the unknown owner {scope.owner}"
            reader.findings += [Finding("error", "unknown-owner", path, message, None, "owner.id", scope.id)]


def check_workflow_dependencies(reader: Reader, scopes: Sequence[Scope]) -> None:
    """Workflows wait only for workflows that exist, and not in a circle."""
    needs = {scope.definition.id: scope.definition.dependencies for scope in scopes if scope.definition}
    known = needs.keys() | {scope.id for scope in scopes}
    circles = {cycle[0]: cycle for cycle in find_cycles(needs)}
    for scope in scopes:
        if not (scope.definition and scope.definition.dependencies):
            continue
        faults = []
        if unknown := [other for other in scope.definition.dependencies if other not in known]:
            faults.append(("unknown-dependency", f"names no workflow: {name_some(unknown)}"))
        if cycle := circles.get(scope.definition.id):
            faults.append(("dependency-cycle", f"{name_some(cycle)} wait for each other in a cycle"))
        path = f"{scope.path}/workflow.json"
        reader.findings += [Finding("warning", c, path, m, None, "dependencies", scope.id) for c, m in faults]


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
