"""The tables of businesses, operations, decisions and waves."""

from typing import Any

from contextkit.analysis.tables import columns as c
from contextkit.analysis.tables.view import Rows, View, is_later, null_if_later, table, to_day
from contextkit.memory.loading.governance import Governance
from contextkit.memory.models.decisions import DECISION_STATUSES, STANDINGS
from contextkit.memory.models.owners import Business, Operation
from contextkit.memory.models.times import to_time

_CITED = (c.texts, "The ids of the ADRs that it cites.")
_OWNER: c.Schema = {
    "id": (c.text, "Its id, such as BIZ-0001 or OP-0001."),
    "title": (c.text, "Its title."),
    "status": (c.text, "Its status; null if it has none, and in a view of the past."),
    "kind": (c.text, "What kind of work it is, such as FEATURE or MAINTENANCE."),
    "intent": (c.text, "Its primary value intent, such as CREATE or PROTECT."),
}
BUSINESSES: c.Schema = {
    **_OWNER,
    "confirmed_operations": (c.texts, "The operations that belong to it."),
    "suggested_operations": (c.texts, "The operations that are only suggested for it."),
    "decision_refs": _CITED,
    "approved_by": (c.text, "Who approved it; null until it is approved."),
    "approved_at": (c.time, "When it was approved."),
    "approval_decision": (c.text, "The ADR on which it was approved, if one was named."),
    "status_changes": (c.count, "How many rows it has in `business_changes`."),
    "path": c.PATH,
}
BUSINESS_CHANGES: c.Schema = {
    "business": (c.text, "The business's id."),
    "at": (c.time, "When the change was made."),
    "action": (c.text, "What was done: approve, revise, reject or close."),
    "from_status": (c.text, "The status before."),
    "to_status": (c.text, "The status after."),
    "actor": (c.text, "Who says that they made the change."),
    "note": (c.text, "The note given with it, if any."),
}
OPERATIONS: c.Schema = {
    **_OWNER,
    "execution_mode": (c.category(("direct", "batch", "workflow")), "How its work is organised."),
    "urgency": (c.text, "How urgent it is, in the team's own word."),
    "severity": (c.text, "How severe it is, in the team's own word."),
    "business_status": (c.text, "How it is linked to a business: unlinked, suggested or confirmed."),
    "confirmed_business": (c.text, "The business that it belongs to, if any."),
    "suggested_business": (c.text, "A business that is only suggested for it, if any."),
    "decision_refs": _CITED,
    "path": c.PATH,
}
WAVES: c.Schema = {
    "scope": c.SCOPE,
    "id": (c.text, "The wave's id within its workflow. A wave is a plan: it has no tasks and no status."),
    "title": (c.text, "Its title, if it has one."),
    "depends_on": (c.texts, "The waves that come before it."),
    "gate": (c.text, "The name of the gate that ends it, if it has one."),
}
DECISIONS: c.Schema = {
    "id": (c.text, "The ADR's id. A plain record whose name has no number goes by that name."),
    "title": (c.text, "Its title."),
    "status": (c.category(DECISION_STATUSES), "The status in its front matter; `legacy` for a plain record."),
    "governing": (c.optional_flag, "Whether its status is `accepted`."),
    "standing": (
        c.category(STANDINGS),
        "`historical` if retired or replaced, `open` if proposed, `legacy` if plain, else `governing`.",
    ),
    "format": (c.category(("new", "legacy")), "`new` with ContextDevKit's front matter, `legacy` if plain."),
    "legacy_status": (c.text, "A plain record's own word for its status."),
    "kind": (c.text, "What kind of decision it is, such as ARCHITECTURE or POLICY."),
    "primary_context": (c.text, "The business, operation or platform area that it belongs to."),
    "governs": (c.texts, "The workflows, operations and businesses that it says it binds."),
    "supersedes": (c.texts, "The ADRs that it replaces."),
    "superseded_by": (c.text, "The ADR that replaces it."),
    "created_at": (c.time, "The day on which it was created; null for a plain record."),
    "accepted_at": (c.time, "The day on which it was accepted; null if it never was, or is a plain record."),
    "path": c.PATH,
}


@table(BUSINESSES)
def businesses_table(view: View) -> Rows:
    """One row per business.

    Example:
        >>> project.businesses.set_index("id")["title"].to_dict()
        {'BIZ-0001': 'Online shop'}
    """
    operations = [filed.record for filed in view._whole_project.operations]
    for path, b in view._whole_project.businesses:
        if _is_in_view(view, b):
            confirmed = tuple(op.id for op in operations if op.confirmed_business == b.id)
            suggested = tuple(op.id for op in operations if op.suggested_business == b.id)
            approved = to_time(b.approval.approved_at)
            approval = null_if_later(
                view, approved, _as_text(b.approval.actor), approved, _as_text(b.approval.decision)
            )
            changes = len(_changes(view, b))
            yield *_owner_cells(view, b), confirmed, suggested, b.decision_ids, *approval, changes, path


@table(BUSINESS_CHANGES)
def business_changes_table(view: View) -> Rows:
    """One row per recorded change of a business's status.

    Example:
        >>> project.business_changes["action"].tolist()
        []
    """
    for _, business in view._whole_project.businesses:
        if _is_in_view(view, business):
            yield from _changes(view, business)


@table(OPERATIONS)
def operations_table(view: View) -> Rows:
    """One row per operation.

    Example:
        >>> project.operations.query("confirmed_business.isna()")["id"].tolist()
        ['OP-0002']
    """
    for path, op in view._whole_project.operations:
        if _is_in_view(view, op):
            work = (op.execution_mode, _as_text(op.urgency), _as_text(op.severity))
            business = (op.business.status, op.confirmed_business, op.suggested_business)
            yield *_owner_cells(view, op), *work, *business, op.decision_ids, path


@table(WAVES)
def waves_table(view: View) -> Rows:
    """One row per planned stage of a workflow.

    Example:
        >>> project.waves.groupby("scope").size().to_dict()
        {}
    """
    for scope in view._in_view:
        for wave in scope.definition.structure.waves if scope.definition else ():
            title, gate = _as_text(getattr(wave, "title", None)), _as_text(getattr(wave, "gate", None))
            yield scope.id, wave.id, title, wave.depends_on, gate


@table(DECISIONS)
def decisions_table(view: View) -> Rows:
    """One row per ADR.

    Example:
        >>> project.decisions.query("status == 'accepted'")["id"].tolist()
        []
    """
    governance = Governance([filed.record for filed in view._whole_project.decisions])
    for path, d in view._whole_project.decisions:
        front = d.front_matter
        created, updated = (to_day(front.created_at), to_day(front.updated_at)) if front else (None, None)
        # A proposed record already holds an acceptance date: the day of its creation.
        accepted = to_day(front.accepted_at) if front and d.status in ("accepted", "superseded") else None
        if not is_later(view, created):
            status, governing, successor = null_if_later(
                view, updated, d.status, d.governing, d.superseded_by
            )
            standing = None if view.snapshot.as_of else governance.standing(d)
            form = (d.format, d.legacy_status, front.decision_kind if front else None)
            links = (d.primary_context, d.governs, d.supersedes, successor)
            dates = (created, None if is_later(view, accepted) else accepted)
            yield d.id, d.title, status, governing, standing, *form, *links, *dates, path


def _is_in_view(view: View, owner: Business | Operation) -> bool:
    return view.selection.owners is None or owner.id in view.selection.owners


def _owner_cells(view: View, owner: Business | Operation) -> tuple[str | None, ...]:
    status = None if view.snapshot.as_of else owner.status
    return owner.id, owner.title, status, owner.kind, owner.value_intents.primary


def _changes(view: View, business: Business) -> list[tuple[Any, ...]]:
    """The Node program checks nothing in ``revisions``, so any value may stand anywhere."""
    keys = ("action", "fromStatus", "toStatus", "actor", "note")
    rows: list[tuple[Any, ...]] = [
        (business.id, to_time(entry.get("at")), *(_as_text(entry.get(key)) for key in keys))
        for entry in (business.revisions if isinstance(business.revisions, list) else ())
        if isinstance(entry, dict)
    ]
    return [row for row in rows if not is_later(view, row[1])]


def _as_text(value: object) -> str | None:
    return str(value) if isinstance(value, str | int | float) else None
