"""What git shows of the code: what each recent commit did to it, and which tests are in it now."""

import re
from bisect import bisect_left
from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from dataclasses import replace
from datetime import UTC, datetime
from functools import cached_property
from posixpath import basename, dirname
from typing import NamedTuple

from contextkit.evidence.proof import source_files
from contextkit.evidence.proof.runs import LATEST
from contextkit.evidence.proof.source_files import Declaration
from contextkit.evidence.results import matching
from contextkit.memory.git import Commit, Repository, StoredTask, StoredTasks, commits_since
from contextkit.memory.git.rejections import stable_name
from contextkit.memory.history.task_commits import SCOPE_MENTION
from contextkit.memory.loading.layout import Layout
from contextkit.memory.models.findings import InvalidAuthority
from contextkit.memory.models.runs import EVIDENCE, is_run_record
from contextkit.memory.models.tasks import Task
from contextkit.support.grouping import grouped
from contextkit.support.text import as_text

TaskKey = tuple[str, str]
"""The ids of a scope and of one of its tasks."""
NamedBy = Callable[[Commit], list[TaskKey]]

_MOST_SEARCHES = 256
_ON_DISK = "file:"
"""Starts what stands for the blob id of a file that is not yet committed."""
# The Node program's own files, and those of the agents' hosts.
_NOT_THE_PRODUCT = re.compile(r"(?:^|/)(?:contextkit/(?:memory|pipeline|migration-3x)|\.claude|\.codex)/")


def is_product(path: str) -> bool:
    """Whether a file belongs to the team's own work, and not to the project's memory or its tools."""
    return not _NOT_THE_PRODUCT.search(path)


class Tree:
    """The files of a repository, by their paths from its top, with all that is not yet committed."""

    def __init__(self, layout: Layout, repository: Repository, head: str) -> None:
        self._layout, self._repository, self.head = layout, repository, head
        self._stored = StoredTasks(repository)
        self._declared: dict[tuple[str, str], dict[str, Declaration]] = {}
        self._searched: dict[str, list[Declaration]] = {}

    @cached_property
    def uncommitted(self) -> Commit:
        """What is not yet committed, as if it were the last commit."""
        top = self._layout.root.joinpath(*[".."] * self._repository.prefix.count("/"))
        paths = [path for path in self._repository.changed_files() if not path.endswith("/")]
        files = {path: _ON_DISK + path if (top / path).is_file() else None for path in paths}
        return Commit("", LATEST, "", "", files, {path: self._committed.get(path) for path in paths})

    @cached_property
    def files(self) -> dict[str, str]:
        """The blob id of each file."""
        return {path: blob for path, blob in (self._committed | self.uncommitted.files).items() if blob}

    @cached_property
    def folders(self) -> set[str]:
        """Each folder that holds a file."""
        return {path[: slash.start()] for path in self.files for slash in re.finditer("/", path)}

    def declared_as(self, key: str) -> list[Declaration]:
        """The tests that are declared under a key. For the first few, only files that have it are parsed."""
        if key not in self._searched:
            if len(self._searched) == _MOST_SEARCHES:
                return self._tests.get(key, [])
            wanted = key.replace(" ", "")
            found = (
                self.declared(p, self.files[p]).get(key)
                for p, text in self._letters.items()
                if wanted in text
            )
            self._searched[key] = list(filter(None, found))
        return self._searched[key]

    @cached_property
    def _letters(self) -> dict[str, str]:
        paths = filter(source_files.may_declare_tests, self.files)
        return {path: matching.letters(self.text(self.files[path])) for path in paths}

    @cached_property
    def _tests(self) -> dict[str, list[Declaration]]:
        declared = (self.declared(path, blob) for path, blob in self.files.items())
        return grouped((key, each) for found in declared for key, each in found.items())

    def is_foreign(self, path: str) -> bool:
        """Whether a path leads where this repository cannot see: out of it, or into a submodule."""
        modules = re.findall(r"(?m)^\s*path\s*=\s*(.+)$", self.text(self.files.get(".gitmodules")))
        return "../" in path or any(f"{path}/".startswith(f"{module}/") for module in modules)

    def blob_id(self, blob: str | None) -> str | None:
        """Git's id of a version, even of one that is not yet committed."""
        if blob and blob.startswith(_ON_DISK):
            return self._ids_on_disk.get(blob[len(_ON_DISK) :].removeprefix(self._repository.prefix))
        return blob

    @cached_property
    def _ids_on_disk(self) -> dict[str, str | None]:
        def is_source(path: str) -> bool:
            return source_files.is_code(path) or source_files.is_test_file(path)

        return self._repository.uncommitted_blobs(is_source, len(self.uncommitted.files)) or {}

    def declared(self, path: str, blob: str | None) -> dict[str, Declaration]:
        """The tests that one version of a file declares."""
        if blob is None or not source_files.may_declare_tests(path):
            return {}
        if (path, blob) not in self._declared:
            self._declared[path, blob] = source_files.declarations(path, self.text(blob))
        return self._declared[path, blob]

    def stored_task(self, task: Task, blob: str | None, path: str) -> StoredTask | None:
        """A task as a committed version of its store has it."""
        if blob is None or blob.startswith(_ON_DISK):
            return None
        return self._stored.find(task, blob, path.removeprefix(self._repository.prefix))

    def text(self, blob: str | None) -> str:
        """One version of a file. Empty if there is none."""
        if blob and blob.startswith(_ON_DISK):
            climb = "../" * self._repository.prefix.count("/")
            with suppress(InvalidAuthority):
                return self._layout.read_text(self._layout.root / climb / blob[len(_ON_DISK) :], strict=False)
        elif blob:
            return as_text(self._repository.objects.read(blob))
        return ""

    @cached_property
    def _committed(self) -> dict[str, str]:
        return self._repository.blobs(self.head)


class TestEdits(NamedTuple):
    """What a commit did to tests. One that only went to another file is in none of these."""

    added: list[Declaration]
    changed: list[Declaration]
    removed: list[Declaration]


class Change:
    """One commit, or all that is not yet committed."""

    def __init__(self, commit: Commit, order: int, tree: Tree, named_by: NamedBy) -> None:
        self.commit, self.at, self._tree, self._named_by = commit, commit.at, tree, named_by
        self.order = order
        """Its place in the log, counted from the end, so that it stays when the log goes further back."""

    def __str__(self) -> str:
        return f"commit {self.commit.id[:7]}" if self.commit.id else "an uncommitted change"

    @cached_property
    def tasks(self) -> list[TaskKey]:
        """The tasks that its message names."""
        return self._named_by(self.commit) if SCOPE_MENTION.search(self.commit.message) else []

    @cached_property
    def paths(self) -> list[str]:
        """The files that it changed, apart from the project's memory."""
        return list(filter(is_product, self.commit.files))

    @cached_property
    def beyond_tests(self) -> list[str]:
        """Those of them in which it changed something that is neither a test nor documentation."""
        others = filter(source_files.is_beyond_tests, self.paths)
        return [path for path in others if not self._only_inline_tests_differ(path)]

    @cached_property
    def code(self) -> list[str]:
        """The source files among those."""
        return list(filter(source_files.is_code, self.beyond_tests))

    @cached_property
    def tests(self) -> TestEdits:
        """The tests that it added, changed and removed."""
        before, after = (
            {
                (key, path): each
                for path in self.paths
                for key, each in self._tree.declared(path, blobs[path]).items()
            }
            for blobs in (self.commit.before, self.commit.files)
        )
        came, went = (
            [a[place] for place in a if place not in b] for a, b in ((after, before), (before, after))
        )
        moved = {each.key for each in came} & {each.key for each in went}
        return TestEdits(
            [each for each in came if each.key not in moved],
            [each for place, each in after.items() if before.get(place, each).body != each.body],
            [each for each in went if each.key not in moved],
        )

    def texts(self, path: str) -> tuple[str, str]:
        """A file before and after."""
        return self._tree.text(self.commit.before[path]), self._tree.text(self.commit.files[path])

    def _only_inline_tests_differ(self, path: str) -> bool:
        return (
            source_files.has_inline_tests(path)
            and len(set(map(source_files.without_tests, self.texts(path)))) == 1
        )


class Log:
    """The changes since some moment, oldest first."""

    def __init__(self, changes: Sequence[Change], since: datetime) -> None:
        self.changes, self.since = changes, since
        self._by_task: dict[str, dict[TaskKey, list[Change]]] = {}

    def between(self, start: datetime, end: datetime) -> Sequence[Change]:
        """The changes of a period. Git drops the fraction of a second."""
        return self.changes[first_from(self.changes, start) : bisect_left(self.changes, end, key=_time)]

    def after(self, change: Change, most: int) -> Sequence[Change]:
        """The next few changes."""
        place = len(self.changes) + change.order + 1
        return self.changes[place : place + most]

    def touching(self, path: str) -> list[Change]:
        """The changes to a file, which a scope's move to ``done/`` does not interrupt."""
        return self._by_path.get(stable_name(path), [])

    def naming(self, task: TaskKey) -> list[Change]:
        """The commits that name a task, and change more than the project's memory."""
        if task[0] not in self._by_task:
            mentions = (change for change in self._by_scope.get(task[0].upper(), []) if change.paths)
            self._by_task[task[0]] = grouped((key, change) for change in mentions for key in change.tasks)
        return self._by_task[task[0]].get(task, [])

    def blobs(self, path: str) -> Iterator[tuple[Change, str]]:
        """Each version of a file, with the change that made it."""
        for change in self.touching(path):
            if blob := blob_of(change, path):
                yield change, blob

    def deleted_runs(self, folder: str) -> list[tuple[Change, str]]:
        """Each run record that a scope's folder had and has no longer, with the change that deleted it."""
        return self._deleted_runs.get(stable_name(f"{folder}/{EVIDENCE}"), [])

    @cached_property
    def _deleted_runs(self) -> dict[str, list[tuple[Change, str]]]:
        """A record's name has its hash, so one that a commit puts in any folder was only moved."""
        gone: dict[str, tuple[Change, str]] = {}
        for change in self.changes:
            records = [(path, blob) for path, blob in change.commit.files.items() if is_run_record(path)]
            gone |= {basename(path): (change, path) for path, blob in records if not blob}
            for path in (path for path, blob in records if blob):
                gone.pop(basename(path), None)
        return grouped((stable_name(dirname(path)), (change, path)) for change, path in gone.values())

    @cached_property
    def _by_path(self) -> dict[str, list[Change]]:
        return self._index(lambda commit: set(map(stable_name, commit.files)))

    @cached_property
    def _by_scope(self) -> dict[str, list[Change]]:
        return self._index(
            lambda commit: {found[0].upper() for found in SCOPE_MENTION.finditer(commit.message)}
        )

    def _index(self, keys: Callable[[Commit], set[str]]) -> dict[str, list[Change]]:
        return grouped((key, change) for change in self.changes for key in keys(change.commit))


class CodeHistory:
    """Reads a repository up to its head, or up to ``as_of``, only as far back as it is asked to."""

    def __init__(
        self, layout: Layout, repository: Repository, as_of: datetime | None, named_by: NamedBy
    ) -> None:
        self._named_by = named_by
        head = repository.head_at(as_of) if as_of else repository.head()
        self.repository = replace(repository, pinned=head) if as_of else repository
        self.tree = Tree(layout, self.repository, head) if head else None
        self._log: Log | None = None
        self._changes: dict[str, Change] = {}

    def has_commit(self, commit: str) -> bool:
        """Whether the clone has the commit of a full id."""
        return re.fullmatch("[0-9a-f]{40,64}", commit) is not None and bool(
            self.repository.objects.header(commit)
        )

    def reaches_back_to(self, moment: datetime) -> bool:
        """Whether the commits go back to a moment. A shallow clone's, or an imported project's, may not."""
        return self.tree is not None and self._begins <= moment

    @cached_property
    def _begins(self) -> datetime:
        return self.repository.first_commit_time()

    def since(self, moment: datetime) -> Log | None:
        """A log that reaches back at least to a moment. None before the first commit."""
        if self.tree and (self._log is None or moment < self._log.since):
            if self._log:
                # Going twice as far back each time keeps the walks few, in whatever order scopes are judged.
                now = datetime.now(UTC)
                moment = min(moment, max(now - 2 * (now - self._log.since), datetime.fromtimestamp(0, UTC)))
            self._log = self._read(self.tree, moment)
        return self._log

    def _read(self, tree: Tree, since: datetime) -> Log:
        commits = commits_since(self.repository, since)
        ordered = sorted([*commits, tree.uncommitted], key=lambda commit: commit.at)
        changes = [Change(commit, n - len(ordered), tree, self._named_by) for n, commit in enumerate(ordered)]
        return Log([self._changes.setdefault(each.commit.id, each) for each in changes], since)


def first_from(changes: Sequence[Change], moment: datetime) -> int:
    """The place of the first change that may have been made at a moment or later."""
    return bisect_left(changes, moment.replace(microsecond=0), key=_time)


def blob_of(change: Change, path: str) -> str | None:
    """What a change made of a file in a scope, wherever that scope's folder then was."""
    name, files = stable_name(path), change.commit.files
    return files.get(path) or next((b for p, b in files.items() if b and stable_name(p) == name), None)


def _time(change: Change) -> datetime:
    return change.at
