"""What shipped between two commits. The project is read at both, so no date decides what belongs."""

import posixpath
import re
from collections import Counter
from collections.abc import Iterable, Iterator
from dataclasses import replace
from functools import cached_property

import pandas as pd

from contextkit.analysis.project.single import Project, load
from contextkit.analysis.tables import columns as c
from contextkit.analysis.tables.evidence import grade
from contextkit.analysis.tables.scopes import scope_title
from contextkit.analysis.tables.tasks import NAMED, TASKS
from contextkit.analysis.tables.view import Rows, Selection
from contextkit.evidence import Judge
from contextkit.evidence.closeout import problems_of
from contextkit.evidence.difference import Difference, ScopePair, TaskPair
from contextkit.evidence.proof.source_files import is_docs
from contextkit.evidence.signoff import verify
from contextkit.memory import git
from contextkit.memory.git.releases import Range, find_range
from contextkit.memory.history.at_commit import NoProjectAtCommit, load_at, repository_of
from contextkit.memory.history.task_commits import TaskFinder
from contextkit.memory.loading import Scope, Snapshot
from contextkit.memory.loading.layout import MEMORY, StrPath
from contextkit.memory.models.findings import InvalidAuthority, errors_in
from contextkit.memory.models.records import Signoff, Waiver
from contextkit.memory.models.tasks import Task
from contextkit.support.errors import UsageError
from contextkit.support.text import plural

_FINISHED: c.Schema = {
    **NAMED,
    "grade": (grade, "The grade of its evidence."),
    "again": (c.flag, "Whether it was done at the base too, and was reopened in between."),
    "criteria": (c.count, "How many acceptance criteria it has."),
    "tested": (c.count, "How many of them have tests, all of which passed in its closing run."),
}
_CONCERNS: c.Schema = {
    **NAMED,
    "kind": (c.category(("problem", "doubt")), "A problem keeps a scope from closing, and a doubt does not."),
    "rule": (c.text, "The closeout reason, or the kind of doubt."),
    "cause": (c.text, "What was seen."),
    "waived": (c.flag, "Whether a waiver accepts it."),
}
_REOPENED: c.Schema = {
    **NAMED,
    "status": (c.text, "Its status at the end, or `removed`."),
    "done_at_base": (c.flag, "Whether the earlier release had it as done."),
    "feedback": (c.text, "Why it was last sent back."),
}
_UNFINISHED: c.Schema = {
    **c.pick(TASKS, "scope id title status"),
    "commits": (c.count, "How many of the release's commits changed code and name it."),
}
_COMMITS: c.Schema = {
    "commit": (c.text, "The start of its id."),
    "subject": (c.text, "Its message's first line."),
    "author": (c.text, "Who wrote it."),
    "files": (c.texts, "The code files that it changed."),
}
_REASONS_OF_OPEN_WORK = ("open-tasks", "no-tasks", "blockers")
_MERGED_INTO = re.compile(r"\A(Merge .*) into \S+")
TaskKey = tuple[str, str]


class Release:
    """The difference between a project at two commits. Ids, grades and doubts are those of the later one.

    ``project`` is the later project. Its ``unreadable`` files include the base's, as ``BASE:PATH``.
    """

    def __init__(
        self, root: StrPath | None, base: str | None = None, ref: str | None = None, timezone: str = "UTC"
    ) -> None:
        self._repository = repository = repository_of(root)
        self.range = find_range(repository, base, ref)
        later = load(repository.root, ref=self.range.ref.tag or self.range.ref.commit)
        earlier = _at_base(repository, self.range)
        self._base_has_project = earlier is not None
        before = earlier or Snapshot(later.snapshot.layout, later.now, ())
        self._difference = Difference(before, later.snapshot, Judge.of(before), later.judge)
        ends = {"base": self.range.base and self.range.base.name, "ref": self.range.ref.tag}
        view = Selection(
            labels=tuple(f"{end} {name}" for end, name in ends.items() if name), timezone=timezone
        )
        self.project = Project(self._with_all_unreadable(), view, later.judge)

    @cached_property
    def scopes(self) -> list[Scope]:
        """The scopes in which a task was finished, and the workflows that were completed."""
        return [
            pair.new
            for pair in self._difference.pairs
            if _is_completed(pair) or any(map(_is_finished, pair.changed_tasks))
        ]

    @cached_property
    def finished(self) -> pd.DataFrame:
        """The tasks that are done, and were not at the base or have been reopened since."""
        criteria = self.criteria.groupby(["scope", "task_id", "number"])["passed"].all()
        tested = Counter(key[:2] for key in criteria.index[criteria])

        def rows() -> Rows:
            for key, (scope, task, again) in self._finished.items():
                mark = self.project.judge.tasks(scope)[task.id].grade
                yield *key, task.title, mark, again, len(task.acceptance), tested[key]

        return c.frame(_FINISHED, rows())

    @cached_property
    def criteria(self) -> pd.DataFrame:
        """The finished tasks' rows of ``project.criteria``, with whether each test ``passed`` at closing."""
        rows = self._of_finished(self._shipped.criteria).drop(columns=["task_status", "today"])
        return rows.assign(passed=rows["at_closing"].isin(["passed", "flaky"]))

    @cached_property
    def concerns(self) -> pd.DataFrame:
        """The problems of the finished tasks and of their workflows' QA, and then the doubts."""

        def rows() -> Rows:
            for scope in self.scopes:
                for each in problems_of(self.project.judge, scope, self.project.now):
                    found = self._finished.get((scope.id, each.task_id or ""))
                    if (found or not each.task_id) and each.rule not in _REASONS_OF_OPEN_WORK:
                        title, waived = found[1].title if found else self.title(scope), bool(each.waiver)
                        yield scope.id, each.task_id, title, "problem", each.rule, each.detail, waived
            for row in self._of_finished(self._shipped.doubts).itertuples():
                yield row.scope, row.task_id, row.title, "doubt", row.doubt, row.cause, row.waived

        return c.frame(_CONCERNS, rows())

    @cached_property
    def reopened(self) -> pd.DataFrame:
        """The tasks and workflows that were done, at the base or since, and were sent back or removed."""

        def rows() -> Rows:
            for pair in self._difference.pairs:
                scope = pair.new
                if pair.old and pair.old.status == "done" and scope.status not in ("done", None):
                    yield scope.id, None, self.title(scope), scope.status, True, None
                for each in pair.changed_tasks:
                    notes = [move.note for move in each.moves if move.from_status == "done"]
                    task, was_done = each.new or each.old, _was_done(each)
                    status = each.new.status if each.new else "removed"
                    if task and (notes or (was_done and status != "done")):
                        yield scope.id, task.id, task.title, status, was_done, notes[-1] if notes else None
            for scope in self._difference.deleted:
                done = (task for task in scope.tasks if task.status == "done")
                yield from ((scope.id, task.id, task.title, "removed", True, None) for task in done)

        return c.frame(_REOPENED, rows())

    @cached_property
    def waivers(self) -> pd.DataFrame:
        """The waivers that are ``new`` since the base, and the older ones in force in `scopes`."""
        rows = self._with_new(self.project.waivers, Waiver)
        in_force = (rows["state"] == "active") & rows["scope"].isin([scope.id for scope in self.scopes])
        return _filter_rows(rows, rows["new"] | in_force)

    @cached_property
    def signoffs(self) -> pd.DataFrame:
        """The sign-offs that are ``new`` since the base, the latest of `scopes`, and those that broke."""
        rows, difference = self._with_new(self.project.signoffs, Signoff), self._difference
        failing = set(rows.loc[rows["holds"].eq(False).fillna(False), "scope"])
        broke = [
            new.id
            for old, new in difference.kept
            if new.id in failing and (then := verify(difference.old_judge, old, difference.before.now))
            if then.holds
        ]
        bears = rows["latest"] & rows["scope"].isin([*broke, *(scope.id for scope in self.scopes)])
        return _filter_rows(rows, rows["new"] | bears)

    @cached_property
    def commits_without_task(self) -> pd.DataFrame:
        """The commits that changed code and name no task, newest first."""
        rows = (
            (commit.id[:10], commit.message.partition("\n")[0], commit.author, files)
            for commit, files, tasks in self._code_commits
            if files and not tasks
        )
        return c.frame(_COMMITS, rows)

    @cached_property
    def unfinished(self) -> pd.DataFrame:
        """The tasks that are not done, although a commit that changed code names them."""
        named = Counter(key for _, files, tasks in self._code_commits if files for key in tasks)
        rows = (
            (scope.id, task.id, task.title, task.status, named[scope.id, task.id])
            for scope in self.project.whole_scopes
            for task in scope.tasks
            if task.status != "done" and (scope.id, task.id) in named
        )
        return c.frame(_UNFINISHED, rows)

    @cached_property
    def caveats(self) -> list[str]:
        """What keeps the comparison from being a plain one of two releases, in sentences."""
        base, end, found = self.range.base, self.range.ref.name, []
        if base is None:
            found.append(f"This clone has no tag before {end}, so the release is the whole history")
        elif not self._base_has_project:
            found.append(f"{base.name} has no project in this folder, so every done task counts as finished")
        if base and self.range.diverged:
            found.append(f"{base.name} is no ancestor of {end}. What only it has done is listed as reopened")
        if self._repository.is_shallow:
            found.append("This clone is shallow, so doubts that rest on earlier commits may be missing")
        lost = (pair.new.id for pair in self._difference.pairs if self._difference.removed(pair, Signoff))
        return found + [f"A sign-off of {scope} was removed" for scope in lost]

    @cached_property
    def left_out(self) -> list[str]:
        """What a reader may look for and is no part of the release, in sentences."""
        repository, found = self._repository, []
        if repository.head() == self.range.ref.commit:
            memory = tuple(repository.prefix + folder for folder in self._memory)
            if changed := sum(path.startswith(memory) for path in repository.changed_files()):
                found.append(f"Left out: uncommitted changes to {plural(changed, 'file')} of the project")
        if outside := sum(not (files or tasks) for _, files, tasks in self._code_commits):
            found.append(f"Left out: {plural(outside, 'commit')} with no task, outside {repository.prefix}")
        return found

    def title(self, scope: Scope) -> str:
        """A scope's title. An owner's batch goes by its owner's."""
        return scope_title(scope, self.project.owner_titles) or scope.id

    @cached_property
    def _finished(self) -> dict[TaskKey, tuple[Scope, Task, bool]]:
        found = {}
        for pair in self._difference.pairs:
            tasks = {each.new.id: each for each in pair.changed_tasks if each.new and _is_finished(each)}
            for task in (task for task in pair.new.tasks if task.id in tasks):
                found[pair.new.id, task.id] = pair.new, task, _was_done(tasks[task.id])
        return found

    @cached_property
    def _shipped(self) -> Project:
        only = Selection(scopes=frozenset(scope.id for scope in self.scopes))
        return Project(self.project.snapshot, only, self.project.judge)

    def _of_finished(self, rows: pd.DataFrame) -> pd.DataFrame:
        keys = zip(rows["scope"], rows["task_id"], strict=True)
        return _filter_rows(rows, (key in self._finished for key in keys))

    def _with_new(self, rows: pd.DataFrame, kind: type[Waiver] | type[Signoff]) -> pd.DataFrame:
        paths = []
        for pair in self._difference.pairs:
            added = self._difference.added(pair, kind)
            paths += [
                path for path, record in self.project.judge.records(pair.new).of(kind) if record in added
            ]
        return rows.assign(new=rows["path"].isin(paths))

    def _with_all_unreadable(self) -> Snapshot:
        """The later snapshot, with every file that the comparison needs and lacks."""
        difference, base = self._difference, self.range.base
        before, after = difference.before, difference.after
        lost = [error for scope in after.scopes for error in difference.new_judge.records(scope).errors]
        then = (error for error in errors_in(before.findings) if error.path in before.unreadable)
        lost += [replace(error, path=f"{base.name}:{error.path}", scope=None) for error in then if base]
        unreadable = tuple(dict.fromkeys([*after.unreadable, *(error.path for error in lost)]))
        return replace(after, findings=(*after.findings, *lost), unreadable=unreadable)

    @cached_property
    def _memory(self) -> tuple[str, ...]:
        layout = self.project.snapshot.layout
        return f"{MEMORY}/", f"{layout.show(layout.memory)}/"

    @cached_property
    def _code_commits(self) -> list[tuple[git.Commit, tuple[str, ...], list[TaskKey]]]:
        """Each commit that changed code, with those of its files that are in the project, and its tasks."""
        snapshot, parents, prefix = self.project.snapshot, self.range.parents, self._repository.prefix
        repository = replace(self._repository, pinned=self.range.ref.commit)
        commits = git.with_files(repository, parents)
        finder = TaskFinder(snapshot.layout, snapshot.scopes, repository)
        # The branch that a merge went into says nothing of the commits that it brought.
        named = {
            e.id: finder.named_by(e._replace(message=_MERGED_INTO.sub(r"\1", e.message))) for e in commits
        }
        tasks = dict(_inherit_tasks_from_merges(self.range, named))
        memory = tuple(prefix + each for each in self._memory)
        found = []
        for commit in commits:
            code = [
                path
                for path in commit.files
                if _is_code(path.removeprefix(prefix)) and not path.startswith(memory)
            ]
            if code and len(parents[commit.id]) < 2 and commit.id not in self.range.picked:
                own = (path.removeprefix(prefix) for path in code if path.startswith(prefix))
                # A name that is not UTF-8 arrives with surrogates, which no table can hold.
                found.append(
                    (commit, tuple(path.encode(errors="replace").decode() for path in own), tasks[commit.id])
                )
        return found


def _at_base(repository: git.Repository, between: Range) -> Snapshot | None:
    """None if there was no project yet. One that cannot be read at all gives no release."""
    try:
        return between.base and load_at(repository.root, between.base.commit)
    except NoProjectAtCommit:
        return None
    except InvalidAuthority as problem:
        name = between.base.name if between.base else ""
        cause = problem.findings[0]
        raise UsageError(f"the project at {name} cannot be read, so name a later base. {cause}") from None


def _filter_rows(rows: pd.DataFrame, kept: Iterable[bool]) -> pd.DataFrame:
    return rows.take([place for place, is_kept in enumerate(kept) if is_kept]).reset_index(drop=True)


def _is_completed(pair: ScopePair) -> bool:
    return pair.new.status == "done" and (pair.old is None or pair.old.status not in ("done", None))


def _was_done(task: TaskPair) -> bool:
    return task.old is not None and task.old.status == "done"


def _is_finished(task: TaskPair) -> bool:
    """Two branches may each have finished a task, in a different number of moves."""
    was_reopened = any(move.from_status == "done" for move in task.moves)
    return task.closed_as == "done" and (was_reopened or not _was_done(task))


def _is_code(path: str) -> bool:
    """Tests, settings and lists of dependencies, such as requirements.txt, are code here."""
    return not (is_docs(path.removesuffix(".txt")) or posixpath.basename(path).startswith(".git"))


def _inherit_tasks_from_merges(
    between: Range, named: dict[str, list[TaskKey]]
) -> Iterator[tuple[str, list[TaskKey]]]:
    """Each commit with the tasks that it names, or else those of the merge that brought it in."""
    left = dict(between.parents)
    branches: list[tuple[str, list[TaskKey]]] = [(between.ref.commit, [])]
    while branches:  # The oldest merge is taken first, since it is the one that brought a shared commit.
        commit, inherited = branches.pop()
        while commit in left:
            yield commit, (tasks := named[commit] or inherited)
            commit, *merged = left.pop(commit) or [""]
            branches += [(other, tasks) for other in merged]
