"""The package of a migrated workflow."""

from typing import Any

from contextkit.memory.migration.files import Sources, digest
from contextkit.memory.migration.formats import as_json
from contextkit.memory.migration.placement import Target
from contextkit.memory.migration.scopes import distinct
from contextkit.memory.migration.workflows import OldWorkflow
from contextkit.memory.models.base import CLOSED, trim
from contextkit.memory.models.times import format_instant, to_time
from contextkit.memory.models.workflows import PHASES
from contextkit.memory.new_scopes import owner_field, package_files
from contextkit.memory.projections.prose import Prose

DOCUMENTS = ("prd.md", "spec.md", "decisions.md")


def complete_package(
    sources: Sources, target: Target, workflow: OldWorkflow, store: dict[str, Any], prose: Prose
) -> None:
    """Add a package's own files. 3.x kept no QA receipt, so QA is pending even when done."""
    plan, old, status = workflow.plan, workflow.state, workflow.status
    title = _one_line(plan.title or workflow.index.fields.get("title", "")) or target.slug
    stated = (workflow.started, to_time(old.last_update))
    times = list(filter(None, stated)) or [sources.modified(workflow.source)]
    source_path = workflow.source.removeprefix("contextkit/")
    definition = {
        "id": target.id,
        "slug": target.slug,
        "title": title,
        "objective": trim(plan.objective or "") or title,
        "owner": owner_field(target.owner),
        "scope": {"included": [], "excluded": []},
        "acceptance": [],
        "dependencies": [],
        "structure": {"mode": "workflow", "waves": _waves(sources, workflow)},
        "createdAt": format_instant(min(times)),
        "updatedAt": format_instant(max(times)),
        "migration": {
            "sourceVersion": "3.x",
            "sourcePath": source_path,
            "contentHash": digest(sources.data(workflow.source)),
        },
    }
    blockers = (*old.open_blockers, *old.blockers)
    endings = [event.get("at") for event in old.events if event.get("type") == "workflow.concluded"]
    completed = to_time(endings[-1]) if endings and status == "done" else None
    state = {
        "revision": old.revision,
        "status": status,
        "phase": "conclusion" if status == "done" else _phase(sources, workflow),
        "blockers": distinct(_one_line(b if isinstance(b, str) else as_json(b)) for b in blockers),
        "startedAt": format_instant(workflow.started) if workflow.started and status != "backlog" else None,
        "updatedAt": definition["updatedAt"],
        "completedAt": format_instant(completed) if completed else None,
        "migration": {"archivedDone": workflow.place.in_done, "sourcePath": source_path},
    }
    target.files |= package_files(definition, state, store, prose, target.folder)[1]
    for name in DOCUMENTS:
        stub = f"# {name[:-3].upper()}\n\nThe 3.x workflow had no {name}, and none was made up.\n"
        target.files.setdefault(name, stub.encode())
    if status == "done" and any(draft.status not in CLOSED for draft in target.drafts):
        sources.warn("done-with-open-tasks", workflow.folder, "is done, but has open tasks")


def _one_line(text: str) -> str:
    """Text goes unescaped into the continuation prompt, where a line break could add a section."""
    return " ".join(filter(None, map(trim, text.splitlines())))


def _phase(sources: Sources, workflow: OldWorkflow) -> str:
    """3.x kept the phase in three files, and left those that it did not advance at ``intake``."""
    state, journey = workflow.state, workflow.plan.journey or {}
    stated = (state.journey_phase, state.phase, workflow.index.word("currentphase"))
    for phase in (trim(str(word)).lower() for word in (*stated, journey.get("currentPhase")) if word):
        if phase not in PHASES:
            sources.warn("unknown-phase", workflow.folder, f"the phase {phase!r} is not one of 4.0")
        elif phase != "intake":
            return phase
    return "intake"


def _waves(sources: Sources, workflow: OldWorkflow) -> list[dict[str, Any]]:
    known = {wave.id for wave in workflow.plan.waves}
    waves: dict[str, dict[str, Any]] = {}
    for position, wave in enumerate(workflow.plan.waves):
        if wave.id in waves or not known.issuperset(wave.depends_on):
            message = "repeats an id or waits for an unknown wave. The plan in reports/migrated/ keeps that"
            sources.warn("odd-wave", workflow.source, message, f"waves[{position}]")
        rest = {key: value for key, value in (wave.model_extra or {}).items() if key != "status"}
        needs = distinct(other for other in wave.depends_on if other in known)
        waves.setdefault(wave.id, {**rest, "id": wave.id, "dependsOn": needs})
    return list(waves.values())
