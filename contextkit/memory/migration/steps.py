"""The steps that swap the 3.x files for the new ones, and back. The writer commits each as it is yielded.

Each step is one rename, and where a folder lies tells whether its step is done. So a run that was cut off
anywhere can go on in either direction. While it is under way its manifest is the journal, and no other
command opens the project.
"""

import os
from collections.abc import Iterator, Mapping
from pathlib import PurePosixPath

from contextkit.memory.changes import FileChanges, temporary_files
from contextkit.memory.loading import Layout, find_layout, load_snapshot
from contextkit.memory.loading.layout import (
    BACKUP,
    JOURNAL,
    MARKER,
    MEMORY,
    StrPath,
    candidate_roots,
    is_package_source,
)
from contextkit.memory.loading.parsing import parse_model
from contextkit.memory.migration.files import checksums, walk
from contextkit.memory.migration.manifest import Manifest, NewScope
from contextkit.memory.migration.plan import Plan
from contextkit.memory.migration.survey import PIPELINE
from contextkit.memory.models.findings import InvalidAuthority, errors_in
from contextkit.memory.serialise import dump_valid
from contextkit.support.errors import RevisionConflict
from contextkit.support.refusals import Refused
from contextkit.support.text import name_some

_STAGED = f"{BACKUP}/staged"
Steps = Iterator[FileChanges]


def find_project(root: StrPath | None) -> Layout:
    """Like `find_layout`, but a 3.x project may have cards and no memory folder."""
    for folder in candidate_roots(root):
        found = any(os.path.lexists(folder / name) for name in (MEMORY, MARKER, PIPELINE, BACKUP))
        if found and not is_package_source(folder):
            return Layout(folder, folder / MEMORY)
    return find_layout(root)


def last_run(layout: Layout) -> int:
    """The number of the newest run in the backup, or 0."""
    layout.locate(layout.root / BACKUP)
    names = (path.name for path in (layout.root / BACKUP).glob("*"))
    return max((int(name) for name in names if name.isascii() and name.isdigit()), default=0)


def manifest_path(run: int) -> str:
    """Where the manifest of a finished run is."""
    return f"{BACKUP}/{run}/manifest.json"


def read_manifest(layout: Layout, path: str) -> Manifest:
    """A manifest or the journal."""
    return parse_model(layout.read_bytes(layout.root / path), Manifest, path)


def stage(layout: Layout, plan: Plan) -> Steps:
    """Build the new scopes aside, have the loader check them, and open the journal."""
    staged, manifest = layout.root / _STAGED, plan.manifest
    yield FileChanges(
        files={layout.root / BACKUP / ".gitignore": b"*\n"},
        new_folders={staged / target.folder: target.files for target in plan.targets},
        modes={
            staged / o.copy_path: layout.root / path for path, o in manifest.originals.items() if o.copy_path
        },
    )
    # Owners are not staged, so only what the loader says about the scopes themselves counts.
    loaded = load_snapshot(staged).scopes if manifest.scopes else ()
    if errors := errors_in([finding for scope in loaded for finding in scope.findings]):
        raise InvalidAuthority(errors)
    if {s.path: len(s.tasks) for s in loaded} != {s.path: s.tasks for s in manifest.scopes}:
        raise Refused("invalid_store", "the loader does not find the planned tasks. Nothing was migrated")
    yield FileChanges(
        new_files={layout.root / JOURNAL: dump_valid(manifest.to_json(), Manifest, JOURNAL)[0]},
        folders=[layout.root / _in_backup(manifest, f) for f in _containers(manifest) if _exists(layout, f)],
    )


def forward(layout: Layout, manifest: Manifest) -> Steps:
    """Move the originals to the backup and the new scopes into place, or put everything back."""
    for top, kept in _backups(manifest).items():
        if _exists(layout, top) and not _exists(layout, kept):
            yield from _move(layout, top, kept)
    # Compared only now, where no 3.x command can reach them any more.
    if not _installed(layout, manifest):
        expected = {path: original.checksum for path, original in manifest.originals.items()}
        changed = _differences(layout, _backups(manifest), expected)
        for scope in manifest.scopes:
            changed += _differences(layout, {scope.path: f"{_STAGED}/{scope.path}"}, scope.files)
            changed += _files(layout, scope.path)
        if changed:
            yield from _restore(layout, manifest)
            raise RevisionConflict(
                f"{name_some(changed)}: changed during the migration. Everything was put back; run it again"
            )
    yield from _install(layout, manifest)


def backward(layout: Layout, manifest: Manifest) -> Steps:
    """Take the new scopes away and put the originals back, unless that would cost later work."""
    was_finished = not _exists(layout, JOURNAL)
    scopes = manifest.scopes if was_finished else _installed(layout, manifest)
    _refuse_later_work([path for s in scopes for path in _differences(layout, {s.path: s.path}, s.files)])
    _refuse_occupied(layout, manifest, leaving={scope.path for scope in scopes})
    if was_finished:
        kept = {path for top, backup in _backups(manifest).items() for path in _files(layout, top, backup)}
        if lost := sorted(manifest.originals.keys() - kept):
            raise Refused("not_found", f"nothing was undone: the backup lacks {name_some(lost)}")
        yield from _move(layout, manifest_path(manifest.run), JOURNAL)
    for scope in scopes:
        yield from _move(layout, scope.path, f"{_STAGED}/{scope.path}")
    # Someone may have written between the comparison and the move.
    if late := [p for s in scopes for p in _differences(layout, {s.path: f"{_STAGED}/{s.path}"}, s.files)]:
        yield from _install(layout, manifest)
        _refuse_later_work(late)
    yield from _restore(layout, manifest)


def clean_up(layout: Layout) -> Steps:
    """Take away what a killed or failed run left, unless the journal still needs it."""
    backup = layout.root / BACKUP
    yield FileChanges(stale=temporary_files(backup.parent, backup.name) + temporary_files(layout.memory))
    if backup.is_dir() and not _exists(layout, JOURNAL):
        yield FileChanges(stale=temporary_files(backup), removals=[layout.root / _STAGED])
        if set(os.listdir(backup)) <= {".gitignore"}:
            yield FileChanges(removals=[backup])


def _install(layout: Layout, manifest: Manifest) -> Steps:
    for scope in manifest.scopes:
        if _exists(layout, staged := f"{_STAGED}/{scope.path}") or not _exists(layout, scope.path):
            yield from _move(layout, staged, scope.path)
    yield from _move(layout, JOURNAL, manifest_path(manifest.run))


def _restore(layout: Layout, manifest: Manifest) -> Steps:
    _refuse_occupied(layout, manifest, leaving=set())
    for top, kept in _backups(manifest).items():
        if _exists(layout, kept):
            yield from _move(layout, kept, top)
    made = [folder for folder in _containers(manifest) if not _exists(layout, _in_backup(manifest, folder))]
    yield FileChanges(pruned=[layout.root / folder for folder in made])
    yield from _remove_if_empty(layout, f"{BACKUP}/{manifest.run}")
    yield FileChanges(removals=[layout.root / JOURNAL])


def _installed(layout: Layout, manifest: Manifest) -> tuple[NewScope, ...]:
    """The scopes that are in place. A package may have the very path of its original."""
    unmoved = {top for top, kept in _backups(manifest).items() if not _exists(layout, kept)}
    return tuple(
        scope
        for scope in manifest.scopes
        if _exists(layout, scope.path)
        and not (scope.path in unmoved or _exists(layout, f"{_STAGED}/{scope.path}"))
    )


def _refuse_later_work(paths: list[str]) -> None:
    if paths:
        message = (
            f"nothing was undone, as later work would be lost. Added, changed or gone: {name_some(paths)}"
        )
        raise Refused("later_work", message)


def _refuse_occupied(layout: Layout, manifest: Manifest, leaving: set[str]) -> None:
    tops = [top for top, kept in _backups(manifest).items() if top not in leaving and _exists(layout, kept)]
    if newer := [path for top in tops for path in _files(layout, top)]:
        message = f"newer files lie where the 3.x originals belong: {name_some(newer)}. Move them aside first"
        raise Refused("later_work", message)


def _backups(manifest: Manifest) -> dict[str, str]:
    """Where each retired file or folder is kept."""
    return {top: _in_backup(manifest, top) for top in manifest.retired}


def _in_backup(manifest: Manifest, path: str) -> str:
    return f"{BACKUP}/{manifest.run}/originals/{path.removeprefix('contextkit/')}"


def _containers(manifest: Manifest) -> list[str]:
    """The folders that a run may have to make around its scopes, innermost first.

    The backup has a folder for each that was there before, which is how an undo tells them apart.
    """
    parents = {parent for scope in manifest.scopes for parent in PurePosixPath(scope.path).parents}
    return sorted((str(p) for p in parents if p.name in ("batches", "workflows", "done")), reverse=True)


def _files(layout: Layout, top: str, lying_at: str | None = None) -> dict[str, str]:
    """The checksum of each file under ``top``, which for now may lie elsewhere."""
    place = lying_at or top
    return {top + path[len(place) :]: mark for path, mark in checksums(dict(walk(layout, place))).items()}


def _differences(layout: Layout, places: Mapping[str, str], expected: Mapping[str, str]) -> list[str]:
    found = {path: mark for top, at in places.items() for path, mark in _files(layout, top, at).items()}
    return sorted({path for path, _ in found.items() ^ expected.items()})


def _move(layout: Layout, source: str, target: str) -> Steps:
    yield from _remove_if_empty(layout, target)
    yield FileChanges(moves={layout.root / source: layout.root / target})


def _remove_if_empty(layout: Layout, path: str) -> Steps:
    """Git and editors leave folders that hold no file."""
    if _exists(layout, path) and not any(walk(layout, path)):
        yield FileChanges(removals=[layout.root / path])


def _exists(layout: Layout, path: str) -> bool:
    return os.path.lexists(layout.root / path)
