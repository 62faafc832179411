"""The project as a commit has it. The working tree and the index are neither read nor changed."""

import os
import re
from collections.abc import Callable
from contextlib import suppress
from dataclasses import replace
from datetime import UTC, datetime
from pathlib import Path

from contextkit.memory.git import Repository, open_repository
from contextkit.memory.history.checkout import Checkout, CommitLayout
from contextkit.memory.loading import Snapshot, find_layout, load_snapshot
from contextkit.memory.loading.layout import JOURNAL, MARKER, MEMORY, StrPath, candidate_roots
from contextkit.support.errors import ContextKitError, UsageError

_RESULTS_OF_A_PACKAGE = re.compile(r"/(WF-[0-9]+-[^/]*)/(?:reports|evidence)$")


class NoProjectAtCommit(UsageError):
    """The commit holds no project memory."""


def snapshot_of(
    root: StrPath | None, ref: str | None, scope: StrPath | None = None, now: datetime | None = None
) -> Snapshot:
    """The project, or one scope with its owner: in the working tree, or at ``ref``."""
    return (
        load_snapshot(root, scope=scope, now=now) if ref is None else load_at(root, ref, scope=scope, now=now)
    )


def load_at(
    root: StrPath | None, ref: str, *, scope: StrPath | None = None, now: datetime | None = None
) -> Snapshot:
    """`load_snapshot` for a branch, tag or commit. ``now`` defaults to when the commit was made."""
    repository = repository_of(root)
    commit = repository.commit(ref)
    if now is None and (header := repository.objects.header(commit)):
        now = datetime.fromtimestamp(header.committed, UTC)
    if scope is None:
        return load_snapshot(layout_at(repository, commit, ref), now=now)
    text = os.fspath(scope)

    def is_results_of_another_scope(folder: str) -> bool:
        """Other packages' tasks are written out, since a task's tests are judged among all the work."""
        package = _RESULTS_OF_A_PACKAGE.search(folder)
        return package is not None and text not in package[1]

    layout = layout_at(repository, commit, ref, skip=is_results_of_another_scope)
    with suppress(UsageError):
        return load_snapshot(layout, scope=text, now=now)
    # The scope goes by a path, or by an id that its folder does not bear.
    layout = layout_at(repository, commit, ref)
    text = layout.rebased(os.path.abspath(text)) if os.path.exists(text) else text
    return load_snapshot(layout, scope=text, now=now)


def layout_at(
    repository: Repository, commit: str, name: str, *, skip: Callable[[str], bool] = lambda _: False
) -> CommitLayout:
    """A copy of the project at a commit, which messages call ``name``.

    A folder whose path ``skip`` accepts is left empty until it is looked into.
    """
    top, memory, marker = (repository.entry(commit, path) for path in ("", MEMORY, MARKER))
    if top is None or not (marker or (memory and not memory.is_file)):
        raise NoProjectAtCommit(f"{name} has no {repository.prefix}{MEMORY}/. Was it committed?")
    if memory and not (memory.is_folder or memory.is_link or memory.is_file):
        raise UsageError(f"{MEMORY}/ is a repository of its own, so {name} does not contain its files")

    checkout = Checkout(repository, commit, top.id)
    plain = CommitLayout(root := Path(checkout.root), root / MEMORY, checkout)
    checkout.fill_all(str(plain.memory), skip)
    checkout.fill_all(str(plain.workspace))
    checkout.reach(str(root / JOURNAL))
    if marker:
        checkout.fill_all(_redirected_memory(plain, name), skip)
    return replace(plain, memory=find_layout(root).memory)


def _redirected_memory(plain: CommitLayout, name: str) -> str:
    """The memory folder that the marker names, with the marker pointed at the copy if it was absolute."""
    marker = plain.read_marker()
    folder = os.path.normpath(plain.root / "contextkit" / plain.rebased(marker.generation_root))
    if not plain.contains(folder):
        raise UsageError(
            f"{MARKER} puts the memory outside the project, so {name} does not contain its files"
        )
    pointed = marker.model_copy(update={"generation_root": folder})
    plain.overwrite(plain.root / MARKER, pointed.model_dump_json(by_alias=True).encode())
    return os.path.join(folder, "memory")


def repository_of(root: StrPath | None) -> Repository:
    """The repository that holds a project, whatever state its working tree is in."""
    return open_repository(_project_root(root))


def _project_root(root: StrPath | None) -> Path:
    """The working tree may lack the project, or hold a broken one, and the commit still be sound."""
    with suppress(ContextKitError):
        return find_layout(root).root
    folders = candidate_roots(root)
    if not folders[0].is_dir():
        raise UsageError(f"{root} is no folder")
    return next((folder for folder in folders if (folder / "contextkit").is_dir()), folders[0])
