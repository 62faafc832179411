import itertools
import os
from datetime import UTC, datetime

import pytest
from support import tree

from contextkit import writer
from contextkit.evidence import Judge
from contextkit.memory.loading import find_layout, load_snapshot
from contextkit.memory.loading.lookup import find_scope
from contextkit.memory.projections.drift import scope_drift


class Bench:
    """A project with the workflow ``demo``. Its methods fill in the current revision and a fixed time."""

    now = datetime(2026, 3, 2, 9, tzinfo=UTC)

    def __init__(self, root):
        self.root, self.memory = root, root / "contextkit" / "memory"
        self._receipts = itertools.count(1)

    @classmethod
    def create(cls, root):
        bench = cls(root)
        bench.memory.mkdir(parents=True)
        writer.create_workflow(root, "demo", now=cls.now)
        return bench

    @property
    def scope(self):
        return find_scope(find_layout(self.root), "demo")

    @property
    def folder(self):
        return self.root / self.scope.path

    @property
    def store(self):
        return self.folder / "pipeline" / "tasks.json"

    @property
    def lock(self):
        return self.folder / "pipeline" / "tasks.json.lock"

    def _call(self, function, *arguments, **options):
        defaults = {"expected_revision": self.scope.store.revision, "now": self.now}
        return function(self.root, "demo", *arguments, **defaults | options)

    def add(self, title="A task", **options):
        return self._call(writer.add_task, title, **options)

    def update(self, task, **options):
        return self._call(writer.update_task, task, **options)

    def move(self, task, to, **options):
        return self._call(writer.move_task, task, to, **options)

    def reject(self, task, feedback="Broken", **options):
        return self._call(writer.reject_task, task, feedback, **options)

    def amend(self, task, **options):
        return self._call(writer.amend_task_evidence, task, **{"reason": "Why", "actor": "lead"} | options)

    @property
    def judge(self):
        return Judge(find_layout(self.root))

    def grade(self, task="T-001"):
        return self.judge.tasks(self.scope)[task].grade

    def test(self, task, **options):
        self.move(task, "working")
        return self.move(task, "testing", **options)

    def finish(self, task):
        self.test(task)
        return self.move(task, "done", evidence_refs=[f"ci:{next(self._receipts)}"])

    def conclude(self):
        """Everything that completion needs, with one finished task."""
        self.finish(self.add().task_id)
        writer.add_report(self.root, "demo", "final.md", "All went well.\n")
        while writer.advance_workflow(self.root, "demo", now=self.now).phase != "conclusion":
            pass

    def complete(self, **options):
        receipt = {"qa_status": "passed", "qa_evidence_refs": ["ci:900"], "report_ref": "reports/final.md"}
        return writer.complete_workflow(self.root, "demo", now=self.now, **receipt | options)

    def tree(self):
        return tree(self.root)

    def refuses(self, error, match, function, *arguments, **options):
        """The call raises, and changes no byte."""
        before = self.tree()
        with pytest.raises(error, match=match) as caught:
            function(*arguments, **options)
        assert self.tree() == before
        return caught.value

    def assert_sound(self):
        """Valid, with every projection current, every package in its place, and nothing left lying about."""
        snapshot = load_snapshot(self.root)
        assert [str(finding) for finding in snapshot.findings if finding.severity == "error"] == []
        for scope in snapshot.scopes:
            assert {drift.state for drift in scope_drift(snapshot.layout, scope)} == {"current"}
            assert scope.place.in_done == (scope.status == "done")
        assert [path for path in self.tree() if ".lock" in path or ".tmp-" in path] == []


@pytest.fixture
def bench(tmp_path, monkeypatch):
    monkeypatch.setattr(os, "fsync", lambda _: None)  # It only adds time; the tests of flushing watch it.
    return Bench.create(tmp_path / "project")


@pytest.fixture(scope="session")
def bench_type():
    return Bench
