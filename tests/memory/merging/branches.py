"""A project in a real repository, with work on two branches."""

import json
from datetime import UTC, datetime, timedelta
from pathlib import Path

import pytest
from repositories import Git
from support import files

from contextkit import writer
from contextkit.evidence import Judge
from contextkit.evidence.closeout import problems_of
from contextkit.evidence.gate.checks import check_project
from contextkit.memory.loading import load_snapshot
from contextkit.memory.projections.drift import scope_drift
from contextkit.testing import History, ScopeBuilder, TaskBuilder


class Team:
    """``main`` starts with the workflow ``shop`` and its tasks Cards and Refund. ``work`` forks from it."""

    def __init__(self, top, inside="", owned=False):
        self.git, self.root = Git.init(top), Path(top, inside)
        self.root.mkdir(parents=True, exist_ok=True)
        self.history = History(self.root, start=datetime.now(UTC) - timedelta(days=90))
        shop = self.history.workflow("Shop", **({"owner": self.history.operation("Upkeep")} if owned else {}))
        shop.task("Cards")
        shop.task("Refund")

    def fork(self, main, work, *, on="main"):
        """Do one function's work on each branch. A list of functions makes one commit each."""
        self.git.commit("Base")
        self.git("switch", "-q", "-C", "work")
        for branch, steps in (("work", work), ("main", main)):
            self.git("switch", "-q", branch)
            for step in steps if isinstance(steps, list) else [steps]:
                step()
                self.git.commit(f"On {branch}")
        self.git("switch", "-q", on)

    def merge(self, main, work, *, on="main"):
        self.fork(main, work, on=on)
        self.git("merge", "--no-commit", "--no-ff", "work" if on == "main" else "main", check=False)

    def scope(self, name="shop"):
        return load_snapshot(self.root, scope=name).scopes[0]

    def on(self, name="shop"):
        scope = self.scope(name)
        return ScopeBuilder(self.history, scope.place.name if scope.state else scope.id, scope.store.revision)

    def task(self, title, name="shop"):
        (found,) = (task.id for task in self.scope(name).tasks if task.title == title)
        return TaskBuilder(self.on(name), found)

    def call(self, function, title, /, *arguments, **options):
        """A writer call on one task of ``shop``, whose events get generated ids."""
        task = self.task(title)
        options |= {"expected_revision": task.scope.revision, "now": self.history.tick()}
        return function(self.root, "shop", task.id, *arguments, **options)

    def start(self, title, actor="agent-1"):
        self.call(writer.move_task, title, "working", actor=actor)

    def close(self):
        for title in ("Cards", "Refund"):
            self.task(title).finish()

    def file(self, path, name="shop"):
        return Path(self.scope(name).place.folder, path)

    def board(self, name="shop"):
        return {task.id: (task.title, task.status) for task in self.scope(name).tasks}

    def state(self):
        return json.loads(self.file("workflow-state.json").read_bytes())

    def verdicts(self, name="shop"):
        """Each task's grade, and what is waived for it, by title."""
        snapshot = load_snapshot(self.root, scope=name)
        judge, (scope,) = Judge(snapshot.layout), snapshot.scopes
        waived, graded = [o for o in problems_of(judge, scope, snapshot.now) if o.waiver], judge.tasks(scope)
        return {
            task.title: (graded[task.id].grade, *(o.reason for o in waived if o.task_id == task.id))
            for task in scope.tasks
        }

    def everything(self):
        """The working tree and the index."""
        tree = {path: data for path, data in files(self.git.folder).items() if path.parts[0] != ".git"}
        return tree, self.git("ls-files", "--stage")

    def refused(self, **answers):
        """The questions that `resolve` asks, by name. It must change nothing."""
        before = self.everything()
        with pytest.raises(writer.ChoiceNeeded) as refusal:
            writer.resolve(self.root, **answers)
        assert self.everything() == before
        return {question.name: question for question in refusal.value.questions}

    def resolve(self, *, against=("main", "work"), **answers):
        """Resolve, and make sure that all is staged, valid and current, and no rewrite of these branches."""
        done = writer.resolve(self.root, **answers)
        assert [line for line in self.git("status", "--porcelain=v2").splitlines() if line[3] != "."] == []
        snapshot = load_snapshot(self.root)
        expected = {"missing-reports-folder", "done-with-open-tasks"}
        assert [str(finding) for finding in snapshot.findings if finding.code not in expected] == []
        assert {drift.state for drift in scope_drift(snapshot.layout, *snapshot.scopes)} == {"current"}
        assert not any(scope.misplaced for scope in snapshot.scopes)
        for branch in against:
            assert self.rewrites(branch) == []
        return done

    def rewrites(self, base):
        (history,) = (
            check for check in check_project(self.root, base=base).checks if check.name == "history"
        )
        return [problem.detail for problem in history.problems]
