"""Links commits to the tasks that their messages name."""

import os
import posixpath
import re
from collections import defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from datetime import datetime
from functools import cache, cached_property

from contextkit.memory import git
from contextkit.memory.loading import Scope, Snapshot
from contextkit.memory.loading.layout import MEMORY, Layout
from contextkit.memory.models.tasks import Task

_SCOPE_ID = "(WF|BATCH|OP|BIZ)-[0-9]{4,}"
SCOPE_MENTION = re.compile(rf"(?<![a-z0-9]){_SCOPE_ID}(?![a-z0-9])", re.IGNORECASE)
# An id such as `12` or `login` is also an ordinary word, so it needs one of these before it.
_INTRODUCED = r"(?:^[ :/]?|\btask:? #?)"
_LIKE_A_TASK = re.compile(r"\b(?:t-|task:? #?)\w", re.IGNORECASE)
_PACKAGE = re.compile(r"(WF-[0-9]+)-(.*)")
_ScopeAndFolder = tuple[Scope, str]


@dataclass(frozen=True, slots=True)
class TaskCommit:
    """A commit whose message names a task. ``files`` are its code files; None where a shallow clone ends."""

    scope: str
    task_id: str
    commit: str
    at: datetime
    author: str
    subject: str
    files: tuple[str, ...] | None


def commits(snapshot: Snapshot, scope: str | None = None, task_id: str | None = None) -> list[TaskCommit]:
    """The commits that name any task, or those of one scope or task, oldest first. Empty outside git."""
    repository = snapshot.layout.repository
    if repository is None:
        return []
    tasks = TaskFinder(snapshot.layout, snapshot.scopes, repository)
    links = [
        (commit, key)
        for commit in git.log(repository, naming=_SCOPE_ID)
        if snapshot.as_of is None or commit.at <= snapshot.as_of
        for key in tasks.named_by(commit)
        if scope in (None, key[0]) and task_id in (None, key[1])
    ]
    changed = git.with_files(repository, dict.fromkeys(commit.id for commit, _ in links))
    files = {commit.id: _files(repository, commit) for commit in changed}
    return [
        TaskCommit(*key, c.id, c.at, c.author, c.message.partition("\n")[0].strip(), files.get(c.id, ()))
        for c, key in links
    ]


def _files(repository: git.Repository, commit: git.Commit) -> tuple[str, ...] | None:
    header = repository.objects.header(commit.id) if repository.is_shallow else None
    if header and header.parents and repository.objects.header(header.parents[0]) is None:
        return None
    # A file name that is not UTF-8 arrives with surrogates, which no table or page can hold.
    paths = (posixpath.relpath(f"/{path}", f"/{repository.prefix}") for path in commit.files)
    return tuple(
        path.encode(errors="replace").decode() for path in paths if not path.startswith(f"{MEMORY}/")
    )


class TaskFinder:
    """Finds some scopes' tasks in messages. An id means what it meant in its commit: merges renumber."""

    def __init__(self, layout: Layout, scopes: Iterable[Scope], repository: git.Repository) -> None:
        self._layout, self._repository = layout, repository
        self._scopes = {scope.id.upper(): scope for scope in scopes}
        self._pattern = cache(self._compile)
        self._stored = git.StoredTasks(repository)

    def named_by(self, commit: git.Commit) -> list[tuple[str, str]]:
        """Each scope id and task id, once. A task belongs to the scope that is named beside it."""
        found: dict[tuple[str, str], None] = {}
        named = (mention[0].upper() for mention in SCOPE_MENTION.finditer(commit.message))
        if not any(name in self._scopes or name in self._renumbered for name in named):
            return []
        for (scope, folder), text in self._passages(commit):
            pattern, ids = self._pattern(scope.id.upper())
            for match in pattern.finditer(text):
                if task := ids.get(match[match.lastindex or 0].lower()):
                    found[scope.id, self._present_id(commit.id, scope, folder, task)] = None
        return list(found)

    def _passages(self, commit: git.Commit) -> Iterator[tuple[_ScopeAndFolder, str]]:
        """Cut a message into the pieces that speak of each scope."""
        lines = [(line, self._mentions(line)) for line in commit.message.splitlines()]
        named = {mention[0].upper(): None for _, mentions in lines for mention in mentions}
        meant = {scope_id: self._scope_at(commit.id, scope_id) for scope_id in named}
        current = next(iter(meant.values()), None)
        for line, mentions in lines:
            scopes = [meant[mention[0].upper()] for mention in mentions] or [current]
            starts, ends = [0, *(m.end() for m in mentions)], [*(m.start() for m in mentions), len(line)]
            pieces = [line[start:end] for start, end in zip(starts, ends, strict=True)]
            # `T-001 of WF-0001, T-002 of WF-0002` names each scope after its task.
            task_is_first = _LIKE_A_TASK.search(pieces[0]) is not None
            owners = [*scopes, scopes[-1]] if task_is_first else [scopes[0], *scopes]
            for position, (scope, piece) in enumerate(zip(owners, pieces, strict=False)):
                if scope:
                    yield scope, piece if position and not task_is_first else f"  {piece}"
            current = scopes[-1]

    def _mentions(self, line: str) -> list[re.Match[str]]:
        """The scope ids in a line. An owner's id stands for its batch, unless another scope is named."""
        found = list(SCOPE_MENTION.finditer(line))
        plain = [match for match in found if match[1].upper() in ("WF", "BATCH")]
        return plain or found

    def _compile(self, scope_id: str) -> tuple[re.Pattern[str], dict[str, Task]]:
        ids = {task.id.lower(): task for task in self._scopes[scope_id].tasks}
        longest_first = sorted(ids, key=len, reverse=True)
        distinct = {name for name in ids if re.search("[a-z]", name) and re.search("[0-9]", name)}
        plain, bare = (
            "|".join(re.escape(name) for name in longest_first if (name in distinct) == wanted) or "(?!)"
            for wanted in (True, False)
        )
        pattern = rf"(?:(?<![a-z0-9])({plain})|{_INTRODUCED}({bare}))(?![a-z0-9]|\.[0-9])"
        return re.compile(pattern, re.IGNORECASE), ids

    def _scope_at(self, commit: str, scope_id: str) -> _ScopeAndFolder | None:
        """The scope that had an id in a commit, and its folder there."""
        holder = self._scopes.get(scope_id)
        places = [(holder, self._layout.show(folder)) for folder in holder.place.folders] if holder else []

        def first_there(some: Iterable[_ScopeAndFolder]) -> _ScopeAndFolder | None:
            return next((each for each in some if self._repository.entry(commit, each[1])), None)

        # Former ids come last, since finding them walks the whole history.
        there = first_there(places)
        if there and not self._means_another_workflow(commit, scope_id, there[1]):
            return there
        return first_there(self._renumbered.get(scope_id, ())) or (
            places[0] if places and not there else None
        )

    def _means_another_workflow(self, commit: str, scope_id: str, folder: str) -> bool:
        """Whether a commit has a second workflow with a folder's id, and leaves that folder alone.

        So it is on a rebased branch, until its own workflow is renumbered.
        """
        repository, (above, name) = self._repository, posixpath.split(folder)
        beside, header = repository.entry(commit, above), repository.objects.header(commit)
        if not (beside and header and header.parents and _PACKAGE.fullmatch(name)):
            return False
        names = repository.objects.tree(beside.id)
        is_shared = any(each != name and each.startswith(f"{scope_id}-") for each in names)
        return is_shared and repository.entry(header.parents[0], folder) == names[name]

    @cached_property
    def _renumbered(self) -> dict[str, list[_ScopeAndFolder]]:
        """By an id that it no longer has, each workflow with the folders that bore that id."""
        layout, found = self._layout, defaultdict(list)
        by_slug = {scope.definition.slug: scope for scope in self._scopes.values() if scope.definition}
        changes = git.touching(self._repository, layout.show(layout.memory), "workflow.json")
        for folder in dict.fromkeys(posixpath.dirname(path) for commit in changes for path in commit.files):
            name = posixpath.basename(folder)
            if (parts := _PACKAGE.fullmatch(name)) and (scope := by_slug.get(parts[2])):
                roots = [os.path.dirname(place) for place in scope.place.folders]
                is_beside = posixpath.dirname(folder) in map(layout.show, roots)
                if is_beside and not any(os.path.isdir(os.path.join(root, name)) for root in roots):
                    found[parts[1]].append((scope, folder))
        return found

    def _present_id(self, commit: str, scope: Scope, folder: str, task: Task) -> str:
        """The id that a task has now, given the one that has taken its id since.

        Only the commit's own store tells: a squash can renumber a task and leave no trace in later ones.
        """
        store = self._repository.entry(commit, path := f"{folder}/{scope.store_file}")
        then = self._stored.with_id_of(task, store.id, path) if store and store.is_file else None
        if then is None or then.title == task.title:
            return task.id
        return next((other.id for other in scope.tasks if other.title == then.title), task.id)
