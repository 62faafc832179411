"""Only a later result that passes its tests outweighs a failing result that a task has cited."""

from datetime import UTC, datetime, timedelta

import pytest
from repositories import Git
from support import put

import contextkit
from contextkit import writer
from contextkit.testing import junit
from contextkit.writer import Refused

NOW = datetime.now(UTC)
RED = junit(["cart::sums"], ["cart::rounds"], at=NOW - timedelta(minutes=5))
LATER = NOW - timedelta(minutes=1)


class Task:
    def __init__(self, root):
        self.root = root
        writer.add_task(root, "cart", "Round prices", expected_revision=0)
        self.move("working").move("testing", result=RED)
        self.red = self.scope.tasks[0].evidence_refs[0]

    @property
    def scope(self):
        return contextkit.load(self.root).whole_scopes[0]

    def move(self, to, *refs, result=None):
        files = [put(self.root.parent, "run.xml", result)] if result else []
        options = {"evidence_refs": refs, "attach": files, "expected_revision": self.scope.store.revision}
        writer.move_task(self.root, "cart", "T-001", to, **options)
        return self

    def grade(self):
        return contextkit.load(self.root).grades["grade"].item()


@pytest.fixture
def task(bench):
    return Task(bench.root)


@pytest.mark.parametrize(
    ("result", "is_accepted"),
    [
        (junit(["cart::rounds"], at=LATER), True),
        (junit(["cart::rounds"]), True),
        (junit(["cart::sums", "cart::rounds half up"], at=LATER), True),
        (junit(["money::rounds"], at=LATER), True),
        (junit(["cart::rounds"], at=NOW - timedelta(hours=1)), False),
        (junit(["cart::sums"], at=LATER), False),
        (junit(["tax::adds"], at=LATER), False),
        (junit(["cart::another"], skipped=["cart::rounds"], at=LATER), False),
        ('<testsuite tests="9" failures="0"/>', False),
    ],
)
def test_which_results_outweigh_it(task, result, is_accepted):
    if is_accepted:
        assert task.move("done", result=result).grade() == "verified"
    else:
        with pytest.raises(Refused, match="no later result passes 'rounds'"):
            task.move("done", result=result)


def step_back(task):
    task.move("working").move("testing")


def reject(task):
    writer.reject_task(task.root, "cart", "T-001", "Red", expected_revision=task.scope.store.revision)
    task.move("working").move("testing")


def amend(task):
    options = {"reason": "Noise", "actor": "agent", "expected_revision": task.scope.store.revision}
    writer.amend_task_evidence(task.root, "cart", "T-001", remove=[task.red], **options)


def delete(task):
    Git.init(task.root).commit()
    (task.root / task.scope.path / task.red).unlink()


@pytest.mark.parametrize("evade", [step_back, reject, amend, delete])
def test_nothing_else_does(task, evade):
    evade(task)
    for given in ({}, {"result": junit(["tax::adds"], at=datetime.now(UTC))}):
        with pytest.raises(Refused, match="cannot be done on a failure"):
            task.move("done", "3 passed", **given)
    assert task.move("done", result=junit(["cart::rounds"], at=datetime.now(UTC))).grade() == "verified"


def test_a_lead_withdraws_a_file_that_was_cited_by_mistake(task):
    writer.waive(task.root, "cart", "broken-evidence", task_id="T-001", reason="Another task's", actor="lead")
    assert task.move("done", result=junit(["tax::adds"], at=LATER)).grade() == "verified"
    project = contextkit.load(task.root)
    verdict = project.verdict("WF-0001")
    assert (verdict.reasons, [each.subject for each in verdict.waived]) == ([], [task.red])
    assert project.waivers["state"].tolist() == ["active"]


def test_the_gate_fails_what_the_node_program_closed_so(bench):
    bench.put("reports/red.xml", junit(["cart::sums"], ["cart::rounds"]))
    bench.add().move("working").move("testing", "reports/red.xml").reject().finish("3 passed")
    (problem,) = (each for each in bench.verdict().obstacles if each.rule == "broken-evidence")
    assert problem.subject == "reports/red.xml" and "--remove" not in problem.command


def test_a_file_that_failed_to_load_is_mended_by_any_pass_in_it(bench):
    bench.put(
        "reports/red.xml", '<testsuite name="pytest"><testcase name="tests.a"><error/></testcase></testsuite>'
    )
    for suite, grade in (("tests.a.TestSum", "verified"), ("tests.b", "broken")):
        bench.put(green := f"reports/{suite}.xml", junit([f"{suite}::test_sum"]))
        assert bench.add().finish(green, tested=["reports/red.xml"]).grade == grade


@pytest.mark.parametrize(
    ("ref", "kind"),
    [
        ("reports/run.xml::test_sum", "result"),
        ("reports/run.xml::tests/test_cart.py::test_sum", "result"),
        ("reports/run.xml::test_sum is green", "result"),
        ("reports/run.xml::adds the tax", "result"),
        ("reports/run.xml::test_other", "missing"),
        ("reports/run.xml::test_later", "missing"),
        ("reports/run.xml::adds the fee", "missing"),
        ("reports/totals.xml::test_other", "result"),
    ],
)
def test_a_reference_that_names_a_test_needs_it(bench, ref, kind):
    bench.put(
        "reports/run.xml", junit(["tests.test_cart::test_sum[1]", "adds the tax"], skipped=["test_later"])
    )
    bench.put("reports/totals.xml", '<testsuite tests="9" failures="0"/>')
    assert bench.read(ref).kind == kind
