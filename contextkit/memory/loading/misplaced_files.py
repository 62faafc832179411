"""Finds what looks like a record but is not read: it lies in the wrong place, or has the layout of 3.x."""

import os
import re
from collections.abc import Container, Iterator, Sequence
from contextlib import suppress
from pathlib import Path

from contextkit.memory.loading.layout import MARKER, Layout
from contextkit.memory.loading.parsing import parse_json
from contextkit.memory.loading.reader import Reader
from contextkit.memory.models.findings import InvalidAuthority

_OWNER = r"(?:business|operations)/[^/.][^/]*"
_NAME = r"(?!done/)[^/.][^/]*"
_PACKAGE = rf"(?:workflows(?:/done)?|{_OWNER}/(?:workflows|done))/{_NAME}"
_READ = (
    rf"{_PACKAGE}/(?:workflow(?:-state|-plan)?|pipeline/tasks)\.json"
    rf"|(?:batches/{_NAME}|{_OWNER}/batch)/(?:tasks|batch)\.json"
    rf"|business/{_NAME}/business\.json|operations/{_NAME}/operation\.json|{_OWNER}/tasks\.json"
    rf"|preferences/owner-preferences\.json|runs/{_NAME}/state\.json"
    r"|(?:decisions(?:/business|/operations|/legacy)?|sessions|deliberations)/[^/]*\.md"
)
_WORKFLOW = "a workflow", "directly into workflows/ or workflows/done/, or its owner's workflows/ or done/"
_BATCH = "a batch", "directly into batches/, or to its owner's batch/"
# What a folder is when it has a file of that name, and where it belongs.
_AUTHORITIES = {
    "workflow.json": _WORKFLOW,
    "workflow-state.json": _WORKFLOW,
    "workflow-plan.json": _WORKFLOW,
    "pipeline/tasks.json": _WORKFLOW,
    "business.json": ("a business", "directly into business/"),
    "operation.json": ("an operation", "directly into operations/"),
    "batch.json": _BATCH,
    "tasks.json": _BATCH,
}
_PROSE = r"\.(?:md|markdown|mdx|adoc|rst|txt)"
_DECISION = rf"(?:.*/)?ADR-[0-9][^/]*\.md|decisions/(?:.*/)?(?:ADR.?)?[0-9][^/]*{_PROSE}"
# What a note of each folder is called, and how one is known.
_NOTES = {
    "decisions/": ("a decision", _DECISION),
    "sessions/": ("a session note", rf"sessions/(?:.*/)?[0-9]{{4}}-[^/]*{_PROSE}"),
    "deliberations/": ("a deliberation", rf"deliberations/(?:.*/)?[0-9]{{4}}-[^/]*{_PROSE}"),
}
_OTHERS = r"(?i)(?:.*/)?owner-preferences\.json|runs/(?:.*/)?state\.json"
_ID = r"(?i)(WF|BIZ|OP|BATCH)-([0-9]{1,90})(?![0-9])"
_UNPREFIXED = r"([0-9]{4})-(?![0-9])"
_NO_RECORDS = r"(?i)_templates?|reports|\.git|\..*(?:tmp|create|repair|stag|lock).*"
_FILES = {"WF": "workflow.json", "BIZ": "business.json", "OP": "operation.json", "BATCH": "batch.json"}
LANES = ("backlog", "working", "testing", "conclusion")
MIGRATE_FIRST = "is a ContextDevKit 3.x layout and is not read. Run `contextkit migrate` to convert it"


def check_strays(reader: Reader, scope_folders: Container[str], extras: Sequence[str]) -> None:
    """Report each stray. The scope folders are not listed again: ``extras`` are their unusual entries.

    Work that is in no figure is an error. A note, a hidden folder and a copy inside a scope are warnings.
    """
    memory = os.path.join(reader.layout.memory, "")
    reported = {finding.path for finding in reader.findings}
    folders: dict[str, tuple[str, str]] = {}
    paths = _files(reader, memory, scope_folders)
    for extra in extras:
        if not (os.path.islink(extra) or re.fullmatch(_NO_RECORDS, os.path.basename(extra))):
            paths += _files(reader, extra) if os.path.isdir(extra) else [extra]
    for path in sorted(paths):
        name = path[len(memory) :].replace(os.sep, "/")
        if re.fullmatch(_READ, name) or (shown := reader.layout.show(path)) in reported:
            continue
        if file := next((file for file in _AUTHORITIES if f"/{name.lower()}".endswith(f"/{file}")), None):
            folders[path[: -len(file) - 1]] = _AUTHORITIES[file]
        elif message := _other_stray(name, path):
            reader.warn("stray-record", shown, message)
    for folder, (what, where) in folders.items():
        shown, name = reader.layout.show(folder), os.path.basename(folder)
        message = f"looks like {what}, but is not read here and is in no figure. Move it {where}"
        is_inside = any(os.fspath(parent) in scope_folders for parent in Path(folder).parents)
        if folder in scope_folders or (is_inside and not re.match(_ID, name)):
            reader.warn("stray-record", shown, f"has a file of {what} that is not read")
        elif f"{os.sep}." in folder[len(memory) - 1 :]:
            reader.warn("stray-record", shown, f"{message}, under a name with no leading dot")
        else:
            reader.cannot_read("stray-record", shown, f"{message}, or else out of the memory folder")


def taken_numbers(memory: Path, prefix: str) -> set[int]:
    """The numbers that ids with this prefix have anywhere under a memory folder, read or not."""
    layout, numbers = Layout(memory.parent.parent, memory), set()
    reader = Reader(layout)
    for entry in _walk(reader, os.fspath(memory)):
        names = [entry.name.lstrip(".")]
        if entry.name == _FILES[prefix]:
            with suppress(InvalidAuthority):
                record = parse_json(layout.read_bytes(entry.path, located=True), "", repeats=True)
                names = [str(record.get("id"))] if isinstance(record, dict) else []
        elif prefix == "WF" and entry.name in ("index.md", "workflow-plan.json"):
            # A 3.x folder has no prefix, and keeps its number when it is migrated.
            old = re.match(_UNPREFIXED, os.path.basename(os.path.dirname(entry.path)))
            names = [f"WF-{old[1]}"] if old else []
        elif entry.name.endswith(".md"):
            continue
        numbers |= {int(m[2]) for name in names if (m := re.match(_ID, name)) and m[1].upper() == prefix}
    if reader.findings:
        raise InvalidAuthority(reader.findings)  # Any id could be taken in a folder that cannot be listed.
    return numbers


def _other_stray(name: str, path: str) -> str | None:
    for where, (what, pattern) in _NOTES.items():
        if re.fullmatch(pattern, name, re.IGNORECASE):
            return f"looks like {what}, but is not read. Save it as a .md file directly in {where}"
    if re.fullmatch(_OTHERS, name):
        return "is not read here. Preferences belong in preferences/, and a run's state in runs/ID/"
    if os.path.islink(path) and os.path.isdir(path):
        return "is a link to a folder, and is not followed"
    if re.fullmatch(_PACKAGE, name) and re.match(_ID, base := name.rpartition("/")[2]) and base[-3:] != ".md":
        return "is named like a workflow, but is not a folder"
    return None


def _files(reader: Reader, top: str, skipped: Container[str] = ()) -> list[str]:
    return [e.path for e in _walk(reader, top, skipped) if not e.is_dir(follow_symlinks=False)]


def _walk(reader: Reader, top: str, skipped: Container[str] = ()) -> Iterator[os.DirEntry[str]]:
    """All entries below a folder, but for templates, report files and scratch. No link is followed."""
    pending = [top]
    while pending:
        try:
            with os.scandir(folder := pending.pop()) as listing:
                entries = [
                    e for e in listing if e.path not in skipped and not re.fullmatch(_NO_RECORDS, e.name)
                ]
        except (FileNotFoundError, NotADirectoryError):
            continue
        except OSError as error:
            if reader.layout.show(folder) not in reader.unreadable:
                reader.cannot_list(folder, error)
            continue
        pending += [entry.path for entry in entries if entry.is_dir(follow_symlinks=False)]
        yield from entries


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
            reader.cannot_read("legacy-layout", layout.show(folder), MIGRATE_FIRST)
    for owner in reader.owner_folders:
        if os.path.lexists(task_list := os.path.join(owner, "tasks.json")):
            reader.cannot_read("legacy-layout", layout.show(task_list), MIGRATE_FIRST)
