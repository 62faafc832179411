"""Recognises a 3.x layout by its file names. Only the migrator reads one."""

import os
import re

from contextkit.memory.loading.layout import MARKER
from contextkit.memory.loading.reader import Reader

LANES = ("backlog", "working", "testing", "conclusion")
MIGRATE_FIRST = "is a ContextDevKit 3.x layout and is not read. Run `contextkit migrate` to convert it"


def is_legacy_package(name: str, entries: set[str]) -> bool:
    """Whether a workflow folder without ``workflow.json`` is a 3.x one, planned or phase-only."""
    if "workflow-plan.json" in entries:
        return True
    is_numbered = re.match(r"(WF-)?[0-9]+-", name) is not None
    return is_numbered and "index.md" in entries and not entries & {"pipeline", "context-manifest.json"}


def check_legacy(reader: Reader) -> None:
    """Report card lanes and owner task lists, unless the marker says that they were migrated."""
    layout = reader.layout
    if os.path.lexists(layout.root / MARKER):
        return
    for lane in LANES:
        folder = layout.root / "contextkit" / "pipeline" / lane
        if any(e.name.endswith(".md") and e.name != "README.md" for e in reader.entries(folder)):
            reader.give_up("legacy-layout", layout.show(folder), MIGRATE_FIRST)
    for owner in reader.owner_folders:
        if os.path.lexists(task_list := os.path.join(owner, "tasks.json")):
            reader.give_up("legacy-layout", layout.show(task_list), MIGRATE_FIRST)
