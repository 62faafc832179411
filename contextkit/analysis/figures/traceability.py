"""From owners down to evidence, and the portfolio. Only a confirmed link counts as ownership."""

from contextlib import suppress

import pandas as pd

from contextkit.analysis.figures.coverage import coverage_by
from contextkit.analysis.figures.qa import FIRST_PASSES
from contextkit.analysis.figures.retrospective import qa_by
from contextkit.analysis.tables import Tables, evidence
from contextkit.analysis.tables import columns as c
from contextkit.analysis.tables.tasks import NEUTRAL, TASKS
from contextkit.memory.loading.governance import Governance
from contextkit.memory.models.base import CLOSED
from contextkit.memory.models.findings import InvalidAuthority
from contextkit.memory.models.ids import owner_kind
from contextkit.memory.models.owners import Business, Operation

_OWNERS: c.Schema = {
    "owner": (c.text, "The id of the business or operation, or `neutral`."),
    "kind": (c.category(("business", "operation", NEUTRAL)), "What kind of owner it is."),
    "title": (c.text, "The owner's title."),
    "status": (c.text, "The owner's recorded status."),
    "business": (c.text, "The owner itself if it is a business, or else the one confirmed for it."),
    "suggested_business": (c.text, "A business that is only suggested for it, and so owns nothing."),
}
_PORTFOLIO: c.Schema = {
    **_OWNERS,
    "scopes": (c.optional_count, "How many workflows and batches it owns."),
    "tasks": (c.optional_count, "How many tasks it owns; null if some could not be read."),
    "open": (c.optional_count, "How many of those are neither done nor cancelled."),
    "done": (c.optional_count, "How many of those are done."),
    "with_operations": (c.optional_count, "A business's tasks and those of its confirmed operations."),
    "first_pass_yield": FIRST_PASSES["first_pass_yield"],
    "coverage": (c.number, "The share of its done tasks that are verified or asserted."),
}
_TRACEABILITY: c.Schema = {
    "business": _OWNERS["business"],
    **c.pick(TASKS, "owner scope"),
    "scope_title": (c.text, "The title of the workflow or batch."),
    **c.pick(TASKS, "id title status acceptance evidence_refs"),
    "grade": (evidence.grade, "The grade of the task's evidence; null unless it is done."),
    "decisions": (c.texts, "The ids of the ADRs that govern the scope."),
}


@c.returns(_TRACEABILITY)
def traceability(project: Tables) -> pd.DataFrame:
    """One row per task, from its business down to its evidence and the ADRs that govern it.

    An ADR governs when it is accepted and belongs to, names or is cited by the workflow, its owner,
    or that owner's confirmed business.

    Example:
        >>> project.traceability().query("scope == 'WF-0001'")["business"].unique().tolist()
        ['BIZ-0001']
    """
    tasks, businesses, adrs = project.tasks, _businesses(project), _governing(project)
    return tasks.assign(
        business=c.text([businesses.get(owner) for owner in tasks["owner"].tolist()]),
        scope_title=project.scopes.set_index("id")["title"].reindex(tasks["scope"]).array,
        grade=project.grades["grade"],
        decisions=c.texts([adrs[scope] for scope in tasks["scope"].tolist()]),
    )[list(_TRACEABILITY)]


@c.returns(_PORTFOLIO)
def portfolio(project: Tables) -> pd.DataFrame:
    """One row per business and operation, and one for neutral work.

    Example:
        >>> project.portfolio()["owner"].iloc[-1]
        'neutral'
    """
    tasks, businesses = project.tasks, _businesses(project)
    rows: list[tuple[object, ...]] = []
    for b in project.businesses.itertuples():
        rows.append((b.id, "business", b.title, b.status, b.id, None))
    for op in project.operations.itertuples():
        rows.append((op.id, "operation", op.title, op.status, op.confirmed_business, op.suggested_business))
    for name in sorted({s.owner for s in project.whole_scopes if s.owner} - set(project.owner_titles)):
        rows.append((name, owner_kind(name), None, None, businesses.get(name), None))
    if project.selection.owners is None or None in project.selection.owners:
        rows.append((NEUTRAL, NEUTRAL, "Work that needs no owner", None, None, None))
    table = c.frame(_OWNERS, [[cell if isinstance(cell, str) else None for cell in row] for row in rows])
    owner = tasks["owner"]
    keys_by_column = {
        "scopes": project.scopes["owner"],
        "tasks": owner,
        "open": owner[~tasks["status"].isin(CLOSED)],
        "done": owner[tasks["status"] == "done"],
        "with_operations": owner.map(businesses),
    }
    unread = {scope.owner or NEUTRAL for scope in project.whole_scopes if scope.store is None}
    for name, keys in keys_by_column.items():
        counts = keys.value_counts().reindex(table["owner"], fill_value=0).astype("Int64")
        unknown = {"scopes": set(), "with_operations": set(map(businesses.get, unread))}.get(name, unread)
        table[name] = counts.mask(counts.index.isin(unknown)).array
    table["with_operations"] = table["with_operations"].where(table["kind"] == "business")
    table = table.merge(qa_by(project, "owner")[["owner", "first_pass_yield"]], on="owner", how="left")
    return table.merge(coverage_by(project, "owner")[["owner", "coverage"]], on="owner", how="left")


def _businesses(project: Tables) -> dict[str | None, str]:
    """The business above each owner: itself, or the one confirmed for an operation."""
    own = [(s.owner, s.owner) for s in project.whole_scopes if s.owner and s.owner.startswith("BIZ-")]
    links = [(op.id, op.confirmed_business) for _, op in project.snapshot.operations if op.confirmed_business]
    return dict([*own, *links])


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
                register = snapshot.layout.read_text(f"{scope.folder()}/decisions.md", strict=False)
        above = [owners[name] for name in (scope.owner, businesses.get(scope.owner)) if name in owners]
        found[scope.id] = tuple(sorted(governance.bearing_on(scope, above, register) & in_force))
    return found
