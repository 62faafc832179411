"""Builds the files of a new scope: its task store, a report for each task, and a workflow's package."""

import re
from collections.abc import Iterable, Mapping
from typing import Any

from contextkit.memory.migration.drafts import Draft
from contextkit.memory.migration.files import Sources, digest
from contextkit.memory.migration.formats import as_json
from contextkit.memory.migration.history import store_events
from contextkit.memory.migration.placement import Target
from contextkit.memory.migration.workflows import OldWorkflow
from contextkit.memory.models.base import CLOSED, trim
from contextkit.memory.models.tasks import MIGRATED_REPORTS, MIGRATION_MARKER
from contextkit.memory.models.times import format_instant, to_time
from contextkit.memory.models.workflows import PHASES
from contextkit.memory.new_scopes import owner_field, package_files
from contextkit.memory.projections.prose import Prose

DOCUMENTS = ("prd.md", "spec.md", "decisions.md")


def build_store(sources: Sources, target: Target, copies: Mapping[str, str]) -> dict[str, Any]:
    """The content of ``tasks.json``. ``copies`` says where each copied 3.x file is from now on."""
    is_owners_batch = target.owner and not target.workflow
    scope_ref = target.folder.removeprefix("contextkit/") if is_owners_batch else target.id
    events = store_events(scope_ref, target.drafts)
    authored = {name for name in target.files if name.startswith("reports/") and ":" not in name}
    tasks = []
    for draft in sorted(target.drafts, key=lambda draft: draft.id):
        cited = [_moved_ref(ref, copies).removeprefix(f"{target.folder}/") for ref in draft.reports]
        reports = [name for ref in cited if (name := ref.replace("\\", "/")) in authored]
        if len(reports) < len(cited):
            draft.notes.append("cites a report that is not in its scope. That is recorded in its report only")
        name = re.sub("[^A-Z0-9-]", "_", draft.id)[:80]
        reports.append(target.add(f"{MIGRATED_REPORTS}{name}.md", _report(draft).encode()))
        parts = (draft, *draft.merged)
        markers = [MIGRATION_MARKER + part.source.removeprefix("contextkit/") for part in parts]
        times = [*draft.times, *filter(None, (part.created for part in parts))]
        times = times or [sources.modified(draft.file)]
        tasks.append(
            {
                "id": draft.id,
                "batchId": None if target.owner or target.workflow else target.id,
                "title": draft.title,
                "status": draft.status,
                "priority": draft.priority,
                "dependsOn": distinct(draft.depends_on),
                "acceptance": distinct(draft.acceptance),
                "touchHints": distinct(draft.hints),
                "evidenceRefs": distinct([*(_moved_ref(ref, copies) for ref in draft.evidence), *markers]),
                "reportRefs": distinct(reports),
                "createdAt": format_instant(min(times)),
                "updatedAt": format_instant(max(times)),
            }
        )
    return {
        "schemaVersion": 2,
        "scopeRef": scope_ref,
        "revision": len(events),
        "tasks": tasks,
        "events": events,
    }


def distinct(entries: Iterable[str]) -> list[str]:
    """A list as 4.0 wants it: no blank entry, and none twice."""
    return list(dict.fromkeys(filter(trim, entries)))


def _moved_ref(reference: str, copies: Mapping[str, str]) -> str:
    """A reference that follows its file into the renamed package."""
    path, mark, fragment = reference.replace("\\", "/").partition("#")
    options = (copies.get(f"{base}{path}") for base in ("", "contextkit/", "contextkit/memory/"))
    return f"{now}{mark}{fragment}" if (now := next(filter(None, options), None)) else reference


def _report(draft: Draft) -> str:
    notes = "\n".join(f"- Migration note: {note}." for note in distinct(draft.notes))
    preface = "> What ContextDevKit 3.x held about this task. It is a record, not evidence."
    return "\n\n".join(filter(None, [f"# {draft.id} — {draft.title}", preface, notes, *draft.quotes])) + "\n"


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
