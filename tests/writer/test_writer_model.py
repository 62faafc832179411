"""Random operations against a simple model of one workflow, and of JSON."""

import json
import os
import tempfile
from pathlib import Path

import pytest
from hypothesis import given, seed, settings
from hypothesis import strategies as st
from hypothesis.stateful import RuleBasedStateMachine, initialize, invariant, rule, run_state_machine_as_test

from contextkit import RevisionConflict, writer
from contextkit.memory.serialise import dump

EDGES = {
    "backlog": ["working", "cancelled"],
    "working": ["testing", "backlog", "blocked", "cancelled"],
    "blocked": ["working", "backlog", "cancelled"],
    "testing": ["done", "backlog", "working", "blocked", "cancelled"],
    "done": ["backlog"],
    "cancelled": [],
}
RUN_1, RUN_2 = "https://example.org/runs/1", "https://example.org/runs/2"
IDS = st.sampled_from(["T-001", "T-002", "T-003"])
EVIDENCE = st.lists(st.sampled_from([RUN_1, RUN_2, "migration:v3:a"]), unique=True, max_size=2)
TITLES = st.text(max_size=8).map(lambda text: f"<{text}>")


class Workflow(RuleBasedStateMachine):
    def __init__(self, bench_type):
        super().__init__()
        self.folder = tempfile.TemporaryDirectory()
        self.bench = bench_type.create(Path(self.folder.name))
        writer.add_report(self.bench.root, "demo", "final.md", "Text")
        self.tasks, self.events, self.revision = {}, [], 0
        self.phase, self.done, self.state_revision = 0, False, 0

    def teardown(self):
        self.folder.cleanup()

    def expect(self, is_allowed, function, *arguments, **options):
        if is_allowed:
            assert function(*arguments, **options).changed
        else:
            self.bench.refuses(writer.Refused, None, function, *arguments, **options)
        return is_allowed

    def waits_for(self, name):
        return {name}.union(*(self.waits_for(other) for other in self.tasks[name]["needs"]))

    def record(self, name, to, evidence):
        task = self.tasks[name]
        self.revision += 1
        self.events.append((name, task["status"], to, self.revision))
        task["carried"] |= set(evidence)
        if to == "backlog" and task["status"] in ("testing", "done"):
            task.update(evidence=[], old=set(task["carried"]))
        if to == "testing":
            task["tested"] = evidence
        task.update(status=to, evidence=list(dict.fromkeys(task["evidence"] + evidence)))

    def reopened(self):
        self.phase, self.done, self.state_revision = 6, False, self.state_revision + 1

    @initialize(advances=st.sampled_from([8, 6, 0]), moves=st.sampled_from([3, 2, 0]))
    def start_somewhere(self, advances, moves):
        self.add("First", [])
        for to in ("working", "testing", "done")[:moves]:
            self.move("T-001", to, [RUN_1])
        for _ in range(advances):
            self.advance()
        self.complete()

    @rule(title=TITLES, needs=st.lists(IDS, unique=True, max_size=1))
    def add(self, title, needs):
        is_allowed = not self.done and set(needs) <= self.tasks.keys()
        if self.expect(is_allowed, self.bench.add, title, depends_on=needs):
            self.revision += 1
            task = {"title": title, "status": "backlog", "needs": needs, "evidence": [], "tested": []}
            self.tasks[f"T-{len(self.tasks) + 1:03}"] = task | {"carried": set(), "old": set()}

    @rule(name=IDS, needs=st.lists(IDS, unique=True, max_size=2))
    def update(self, name, needs):
        is_allowed = {name, *needs} <= self.tasks.keys() and all(name not in self.waits_for(n) for n in needs)
        if self.expect(is_allowed, self.bench.update, name, depends_on=needs):
            self.revision += 1
            self.tasks[name]["needs"] = needs

    @rule(name=IDS, to=st.sampled_from(list(EDGES)), evidence=EVIDENCE)
    def move(self, name, to, evidence):
        task = self.tasks.get(name)
        is_allowed = task and to in EDGES[task["status"]] and not self.done
        if is_allowed and to == "done":
            is_allowed = {*evidence, *task["tested"]} - task["old"] - {"migration:v3:a"}
        request = {"evidence_refs": evidence, "event_id": f"e{self.revision}"}
        if self.expect(is_allowed, self.bench.move, name, to, **request):
            assert not self.bench.move(name, to, expected_revision=self.revision, **request).changed
            self.record(name, to, evidence)

    @rule(evidence=EVIDENCE)
    def push_on(self, evidence):
        for name, task in self.tasks.items():
            while task["status"] in ("backlog", "working", "blocked"):
                self.move(name, EDGES[task["status"]][0], evidence)
            self.move(name, "done", evidence)

    @rule(name=IDS)
    def reject(self, name):
        is_allowed = name in self.tasks and self.tasks[name]["status"] in ("testing", "done")
        if self.expect(is_allowed, self.bench.reject, name):
            self.record(name, "backlog", [])
            if self.done:
                self.reopened()

    @rule()
    def advance(self):
        if self.expect(self.phase < 8, writer.advance_workflow, self.bench.root, "demo"):
            self.phase, self.state_revision = self.phase + 1, self.state_revision + 1

    @rule()
    def complete(self):
        is_closed = self.tasks and all(
            task["status"] in ("done", "cancelled") for task in self.tasks.values()
        )
        is_allowed, receipt = self.phase == 8 and is_closed and not self.done, [f"ci:{self.state_revision}"]
        if self.expect(is_allowed, self.bench.complete, qa_evidence_refs=receipt):
            self.done, self.state_revision = True, self.state_revision + 1

    @rule()
    def reopen(self):
        if self.phase != 6 and self.expect(self.done, writer.reopen_workflow, self.bench.root, "demo"):
            self.reopened()

    @rule(offset=st.sampled_from([-1, 1]))
    def use_a_wrong_revision(self, offset):
        self.bench.refuses(
            RevisionConflict, None, self.bench.add, "First", expected_revision=self.revision + offset
        )

    @invariant()
    def the_files_agree_with_the_model(self):
        scope = self.bench.scope
        assert {
            t.id: (t.title, t.status, list(t.depends_on), list(t.evidence_refs)) for t in scope.tasks
        } == {name: (t["title"], t["status"], t["needs"], t["evidence"]) for name, t in self.tasks.items()}
        assert [(e.task_id, e.from_status, e.to_status, e.revision) for e in scope.events] == self.events
        assert (scope.store.revision, scope.state.revision) == (self.revision, self.state_revision)
        assert (scope.status == "done", scope.state.phase == "conclusion") == (self.done, self.phase == 8)
        self.bench.assert_sound()


@pytest.mark.sweep
def test_random_operations_agree_with_a_model(bench_type, monkeypatch):
    monkeypatch.setattr(os, "fsync", lambda _: None)
    limits = settings(max_examples=15, stateful_step_count=20, deadline=None, database=None)
    run_state_machine_as_test(seed(1)(lambda: Workflow(bench_type)), settings=limits)


def test_the_model_also_holds_on_the_long_path_that_chance_may_miss(bench_type):
    machine = Workflow(bench_type)
    machine.start_somewhere(advances=8, moves=3)
    machine.add("Too late", [])
    machine.reject("T-001")
    machine.push_on([RUN_1])
    assert machine.tasks["T-001"]["status"] == "testing"
    machine.push_on([RUN_2])
    for step in (machine.advance, machine.advance, machine.complete, machine.reopen):
        step()
        machine.the_files_agree_with_the_model()
    assert machine.state_revision == 14
    machine.teardown()


KEYS = st.text(max_size=4).filter(lambda key: not key.isdigit())
VALUES = st.recursive(
    st.none() | st.booleans() | st.integers() | st.text(),
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(KEYS, inner, max_size=3),
)


@seed(1)
@settings(deadline=None, database=None)
@given(VALUES)
def test_ordinary_json_is_written_as_python_writes_it(value):
    assert dump(value) == (json.dumps(value, indent=2, ensure_ascii=False) + "\n").encode()


def test_where_javascript_differs_from_python_we_follow_javascript():
    value = {"\uff5e": 2.0, "\U0001f680": "\ud800", "10": 1e21, "9": 1e-7, "09": -0.0}
    lines = dump(value, sort_keys=True).decode().split("\n")[1:-2]
    assert lines == ['  "9": 1e-7,', '  "10": 1e+21,', '  "09": 0,', '  "🚀": "\\ud800",', '  "～": 2']
