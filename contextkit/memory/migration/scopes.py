"""Builds the task store of a new scope, with one report for each task."""

import re
from collections.abc import Iterable, Mapping
from typing import Any

from contextkit.memory.migration.drafts import Draft
from contextkit.memory.migration.files import Sources
from contextkit.memory.migration.history import store_events
from contextkit.memory.migration.placement import Target
from contextkit.memory.models.base import trim
from contextkit.memory.models.tasks import MIGRATED_REPORTS, MIGRATION_MARKER
from contextkit.memory.models.times import format_instant


def build_store(sources: Sources, target: Target, copies: Mapping[str, str]) -> dict[str, Any]:
    """The content of ``tasks.json``. ``copies`` says where each copied 3.x file is from now on."""
    is_owners_batch = target.owner and not target.workflow
    scope_ref = target.folder.removeprefix("contextkit/") if is_owners_batch else target.id
    events = store_events(scope_ref, target.drafts)
    authored = {name for name in target.files if name.startswith("reports/") and ":" not in name}
    tasks = []
    for draft in sorted(target.drafts, key=lambda draft: draft.id):
        cited = [_moved(ref, copies).removeprefix(f"{target.folder}/") for ref in draft.reports]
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
                "evidenceRefs": distinct([*(_moved(ref, copies) for ref in draft.evidence), *markers]),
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


def _moved(reference: str, copies: Mapping[str, str]) -> str:
    """A reference that follows its file into the renamed package."""
    path, mark, fragment = reference.replace("\\", "/").partition("#")
    options = (copies.get(f"{base}{path}") for base in ("", "contextkit/", "contextkit/memory/"))
    return f"{now}{mark}{fragment}" if (now := next(filter(None, options), None)) else reference


def _report(draft: Draft) -> str:
    notes = "\n".join(f"- Migration note: {note}." for note in distinct(draft.notes))
    preface = "> What ContextDevKit 3.x held about this task. It is a record, not evidence."
    return "\n\n".join(filter(None, [f"# {draft.id} — {draft.title}", preface, notes, *draft.quotes])) + "\n"
