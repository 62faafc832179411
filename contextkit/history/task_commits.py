"""Links commits to the tasks that their messages name."""

import json
import posixpath
import re
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass
from datetime import datetime
from functools import cache

from contextkit import git
from contextkit.loading import Scope, Snapshot
from contextkit.loading.layout import MEMORY

_SCOPE_ID = "(WF|BATCH|OP|BIZ)-[0-9]{4,}"
_SCOPE = re.compile(rf"(?<![a-z0-9]){_SCOPE_ID}(?![a-z0-9])", re.IGNORECASE)
# An id such as `12` or `login` is also an ordinary word, so it needs one of these before it.
_INTRODUCED = r"(?:^[ :/]?|\btask:? #?)"


@dataclass(frozen=True, slots=True)
class TaskCommit:
    """A commit whose message names a task. ``files`` is None at the end of a shallow clone."""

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
    tasks = _Tasks(snapshot, repository)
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
    code_first = sorted(paths, key=lambda path: path.startswith(f"{MEMORY}/"))
    return tuple(path.encode(errors="replace").decode() for path in code_first)


class _Tasks:
    """Finds a snapshot's tasks in messages."""

    def __init__(self, snapshot: Snapshot, repository: git.Repository) -> None:
        self._repository = repository
        self._scopes = {scope.id.upper(): scope for scope in snapshot.scopes}
        self._by_title = {(_slug(s.path), t.title): (s.id, t.id) for s in snapshot.scopes for t in s.tasks}
        self._roots = list(dict.fromkeys(root for s in snapshot.scopes for root in _roots(s, snapshot)))
        self._pattern = cache(self._compile)
        self._titles = cache(self._read_titles)

    def named_by(self, commit: git.Commit) -> list[tuple[str, str]]:
        """Each scope id and task id, once. A task belongs to the scope that is named beside it."""
        found = []
        for scope, text in self._passages(commit.message):
            pattern, ids = self._pattern(scope.id.upper())
            named = (ids.get(match[match.lastindex or 0].lower()) for match in pattern.finditer(text))
            found += [self._follow(commit.id, scope, task_id) for task_id in dict.fromkeys(named) if task_id]
        return [key for key in dict.fromkeys(found) if key]

    def _passages(self, message: str) -> Iterator[tuple[Scope, str]]:
        """Cut a message into the pieces that speak of each scope."""
        lines = [(line, self._mentions(line)) for line in message.splitlines()]
        current = next((self._scopes.get(found[0][0].upper()) for _, found in lines if found), None)
        for line, mentions in lines:
            scopes = [self._scopes.get(mention[0].upper()) for mention in mentions] or [current]
            starts, ends = [0, *(m.end() for m in mentions)], [*(m.start() for m in mentions), len(line)]
            pieces = [line[start:end] for start, end in zip(starts, ends, strict=True)]
            # `T-001 of WF-0001, T-002 of WF-0002` names each scope after its task.
            leads = mentions and scopes[0] and self._pattern(scopes[0].id.upper())[0].search(f"  {pieces[0]}")
            owners = [*scopes, scopes[-1]] if leads else [scopes[0], *scopes]
            for position, (scope, piece) in enumerate(zip(owners, pieces, strict=False)):
                if scope:
                    yield scope, piece if position and not leads else f"  {piece}"
            current = scopes[-1]

    def _mentions(self, line: str) -> list[re.Match[str]]:
        """The scope ids in a line. An owner's id is one only if it has a batch and no workflow is named."""
        found = list(_SCOPE.finditer(line))
        plain = [match for match in found if match[1].upper() in ("WF", "BATCH")]
        return plain or [match for match in found if match[0].upper() in self._scopes]

    def _compile(self, scope_id: str) -> tuple[re.Pattern[str], dict[str, str]]:
        ids = {task.id.lower(): task.id for task in self._scopes[scope_id].tasks}
        longest_first = sorted(ids, key=len, reverse=True)
        distinct = {name for name in ids if re.search("[a-z]", name) and re.search("[0-9]", name)}
        plain, bare = (
            "|".join(re.escape(name) for name in longest_first if (name in distinct) == wanted) or "(?!)"
            for wanted in (True, False)
        )
        pattern = rf"(?:(?<![a-z0-9])({plain})|{_INTRODUCED}({bare}))(?![a-z0-9]|\.[0-9])"
        return re.compile(pattern, re.IGNORECASE), ids

    def _follow(self, commit: str, scope: Scope, task_id: str) -> tuple[str, str] | None:
        """The task that had these ids in that commit: a merge may since have given it others."""
        folder = scope.path
        if scope.kind == "workflow" and not self._repository.entry(commit, folder):
            folder = next(self._packages(commit, scope.id), folder)
        store = self._repository.entry(commit, f"{folder}/{scope.store_file}")
        title = self._titles(store.id).get(task_id) if store and store.is_file else None
        is_same = _slug(folder) == _slug(scope.path)
        if title is None or (is_same and any(t.id == task_id and t.title == title for t in scope.tasks)):
            return (scope.id, task_id) if is_same else None
        return self._by_title.get((_slug(folder), title), (scope.id, task_id) if is_same else None)

    def _packages(self, commit: str, scope_id: str) -> Iterator[str]:
        for root in self._roots:
            if (found := self._repository.entry(commit, root)) and found.is_folder:
                names = self._repository.objects.tree(found.id)
                yield from (f"{root}/{name}" for name in names if name.startswith(f"{scope_id}-"))

    def _read_titles(self, blob: str) -> dict[str, str]:
        with suppress(ValueError, KeyError, TypeError, RecursionError):
            tasks = json.loads(next(self._repository.blobs([blob])))["tasks"]
            return {task["id"]: str(task["title"]) for task in tasks}
        return {}


def _slug(folder: str) -> str:
    """What a scope's folder keeps when it moves to ``done/`` or takes another number."""
    return re.sub(r".*/WF-[0-9]+(?=[^/]*$)", "", folder)


def _roots(scope: Scope, snapshot: Snapshot) -> list[str]:
    places = (scope.place.folder, scope.place.twin) if scope.place.twin else ()
    return [posixpath.dirname(snapshot.layout.show(place)) for place in places]
