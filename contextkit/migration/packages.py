"""The definition and state of a migrated workflow."""

from datetime import datetime
from typing import Any

from contextkit.migration.files import Sources, digest
from contextkit.migration.formats import as_json, to_time
from contextkit.migration.placement import Target
from contextkit.migration.stores import distinct
from contextkit.migration.workflows import OldWorkflow
from contextkit.models.base import trim
from contextkit.models.times import format_instant
from contextkit.models.workflows import PHASES
from contextkit.writer.rules.packages import owner_field


def build_definition(sources: Sources, target: Target, workflow: OldWorkflow) -> dict[str, Any]:
    """What 3.x knew of ``workflow.json``."""
    plan = workflow.plan
    title = _one_line((plan and plan.title) or workflow.index.fields.get("title", "")) or target.slug
    created, updated = _span(sources, workflow)
    return {
        "id": target.id,
        "slug": target.slug,
        "title": title,
        "objective": trim((plan and plan.objective) or "") or title,
        "owner": owner_field(target.owner),
        "scope": {"included": [], "excluded": []},
        "acceptance": [],
        "dependencies": [],
        "structure": {"mode": "workflow", "waves": _waves(sources, workflow)},
        "createdAt": format_instant(created),
        "updatedAt": format_instant(updated),
        "migration": {
            "sourceVersion": "3.x",
            "sourcePath": workflow.source.removeprefix("contextkit/"),
            "contentHash": digest(sources.data(workflow.source)),
        },
    }


def build_state(sources: Sources, workflow: OldWorkflow) -> dict[str, Any]:
    """What 3.x knew of ``workflow-state.json``. It kept no QA receipt, so QA is pending even when done."""
    state, status = workflow.state, workflow.status
    blockers = (*state.open_blockers, *state.blockers) if state else ()
    endings = [e.get("at") for e in (state.events if state else ()) if e.get("type") == "workflow.concluded"]
    completed = to_time(endings[-1]) if endings and status == "done" else None
    return {
        "revision": state.revision if state else 0,
        "status": status,
        "phase": "conclusion" if status == "done" else _phase(sources, workflow),
        "blockers": distinct(_one_line(b if isinstance(b, str) else as_json(b)) for b in blockers),
        "startedAt": format_instant(workflow.started) if workflow.started and status != "backlog" else None,
        "updatedAt": format_instant(_span(sources, workflow)[1]),
        "completedAt": format_instant(completed) if completed else None,
        "migration": {
            "archivedDone": workflow.place.in_done,
            "sourcePath": workflow.source.removeprefix("contextkit/"),
        },
    }


def _one_line(text: str) -> str:
    """Text goes unescaped into the continuation prompt, where a line break could add a section."""
    return " ".join(filter(None, map(trim, text.splitlines())))


def _span(sources: Sources, workflow: OldWorkflow) -> tuple[datetime, datetime]:
    stated = (workflow.started, to_time(workflow.state.last_update) if workflow.state else None)
    times = list(filter(None, stated)) or [sources.modified(workflow.source)]
    return min(times), max(times)


def _phase(sources: Sources, workflow: OldWorkflow) -> str:
    """3.x kept the phase in three files, and left those that it did not advance at ``intake``."""
    state, journey = workflow.state, (workflow.plan and workflow.plan.journey) or {}
    stated = [*((state.journey_phase, state.phase) if state else ()), workflow.index.word("currentphase")]
    for phase in (trim(str(word)).lower() for word in (*stated, journey.get("currentPhase")) if word):
        if phase not in PHASES:
            sources.reader.warn("unknown-phase", workflow.folder, f"the phase {phase!r} is not one of 4.0")
        elif phase != "intake":
            return phase
    return "intake"


def _waves(sources: Sources, workflow: OldWorkflow) -> list[dict[str, Any]]:
    old = workflow.plan.waves if workflow.plan else ()
    known = {wave.id for wave in old}
    waves: dict[str, dict[str, Any]] = {}
    for position, wave in enumerate(old):
        if wave.id in waves or not known.issuperset(wave.depends_on):
            message = "repeats an id or waits for an unknown wave. The plan in reports/migrated/ keeps that"
            sources.reader.warn("odd-wave", workflow.source, message, f"waves[{position}]")
        rest = {key: value for key, value in (wave.model_extra or {}).items() if key != "status"}
        needs = distinct(other for other in wave.depends_on if other in known)
        waves.setdefault(wave.id, {**rest, "id": wave.id, "dependsOn": needs})
    return list(waves.values())
