"""From owners down to evidence, and the portfolio. Only a confirmed link counts as ownership."""

from contextlib import suppress

import pandas as pd

from contextkit.analysis.coverage import coverage_by
from contextkit.analysis.narrowing import NEUTRAL
from contextkit.analysis.qa import qa_by
from contextkit.loading.governance import Governance
from contextkit.models.base import CLOSED
from contextkit.models.findings import InvalidAuthority
from contextkit.models.owners import Business, Operation
from contextkit.tables import Tables, columns

_PORTFOLIO: columns.Schema = {
    "owner": columns.text,
    "kind": columns.category(("business", "operation", NEUTRAL)),
    "title": columns.text,
    "status": columns.text,
    "business": columns.text,
    "suggested_business": columns.text,
}


def traceability(project: Tables) -> pd.DataFrame:
    """One row per task: its business and owner, scope, acceptance criteria, evidence and governing ADRs.

    An ADR governs when it is accepted and belongs to, names or is cited by the workflow, its owner,
    or that owner's confirmed business.
    """
    tasks, businesses, adrs = project.tasks, _businesses(project), _governing(project)
    scopes = project.scopes.set_index("id")
    owners, scope_ids = tasks["owner"].tolist(), tasks["scope"].tolist()
    table = {
        "business": columns.text([businesses.get(owner) for owner in owners]),
        "owner": tasks["owner"],
        "scope": tasks["scope"],
        "scope_title": scopes["title"].reindex(scope_ids).array,
        **{name: tasks[name] for name in ("id", "title", "status", "acceptance", "evidence_refs")},
        "grade": project.grades["grade"].reindex(tasks.index),
        "decisions": columns.texts([adrs[scope] for scope in scope_ids]),
    }
    return pd.DataFrame(table)


def portfolio(project: Tables) -> pd.DataFrame:
    """One row per business and operation, and one for neutral work.

    ``tasks`` counts an owner's own. A business's ``with_operations`` adds its confirmed operations'.
    """
    tasks, businesses = project.tasks, _businesses(project)
    rows: list[tuple[object, ...]] = []
    rows += [(b.id, "business", b.title, b.status, b.id, None) for b in project.businesses.itertuples()]
    rows += [
        (op.id, "operation", op.title, op.status, op.confirmed_business, op.suggested_business)
        for op in project.operations.itertuples()
    ]
    undefined = {scope.owner for scope in project.whole_scopes if scope.owner} - set(project.owner_titles)
    rows += [
        (i, "business" if i.startswith("BIZ") else "operation", None, None, businesses.get(i), None)
        for i in sorted(undefined)
    ]
    if project.selection.owners is None or None in project.selection.owners:
        rows.append((NEUTRAL, NEUTRAL, "Work that needs no owner", None, None, None))
    table = columns.frame(
        _PORTFOLIO, [[cell if isinstance(cell, str) else None for cell in row] for row in rows]
    )
    owner = tasks["owner"].fillna(NEUTRAL)
    counted = {
        "scopes": project.scopes["owner"].fillna(NEUTRAL),
        "tasks": owner,
        "open": owner[~tasks["status"].isin(CLOSED)],
        "done": owner[tasks["status"] == "done"],
        "with_operations": owner.map(businesses),
    }
    unread = {scope.owner or NEUTRAL for scope in project.whole_scopes if scope.store is None}
    for name, keys in counted.items():
        counts = keys.value_counts().reindex(table["owner"], fill_value=0).astype("Int64")
        unknown = {"scopes": set(), "with_operations": set(map(businesses.get, unread))}.get(name, unread)
        table[name] = counts.mask(counts.index.isin(unknown)).array
    table["with_operations"] = table["with_operations"].where(table["kind"] == "business")
    table = table.merge(qa_by(project, "owner")[["owner", "first_pass_yield"]], on="owner", how="left")
    return table.merge(coverage_by(project, "owner")[["owner", "coverage"]], on="owner", how="left")


def _businesses(project: Tables) -> dict[str | None, str]:
    """The business above each owner: itself, or the one confirmed for an operation."""
    own = {s.owner: s.owner for s in project.whole_scopes if s.owner and s.owner.startswith("BIZ-")}
    confirmed = {
        op.id: op.confirmed_business for _, op in project.snapshot.operations if op.confirmed_business
    }
    return dict((*own.items(), *confirmed.items()))


def _governing(project: Tables) -> dict[str, tuple[str, ...]]:
    """The ADRs in force for each scope. The context bundle chooses its own by the same rule."""
    snapshot, table = project.snapshot, project.decisions
    existing, accepted = set(table["id"]), set(table.loc[table["governing"].fillna(False), "id"])
    governance = Governance([filed.record for filed in snapshot.decisions if filed.record.id in existing])
    owners: dict[str | None, Business | Operation] = {owner.id: owner for owner in snapshot.owners}
    businesses, in_force, found = _businesses(project), accepted - governance.replaced, {}
    for scope in project.whole_scopes:
        register = ""
        if scope.kind == "workflow" and in_force:
            with suppress(InvalidAuthority):  # Its absence is a finding already.
                register = snapshot.layout.read_bytes(f"{scope.folder()}/decisions.md").decode(
                    errors="replace"
                )
        above = [owners[name] for name in (scope.owner, businesses.get(scope.owner)) if name in owners]
        found[scope.id] = tuple(sorted(governance.bearing_on(scope.id, above, register) & in_force))
    return found
