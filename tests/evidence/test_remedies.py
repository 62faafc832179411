"""Each obstacle's command is run as a user would run it, with only the words in capitals filled in."""

import random
import shlex

import pytest
from evidence_bench import FAILING, PASSING
from support import HOSTILE, printing, tree

import contextkit

FILLED = {
    "FILE": ["out/junit.xml"],
    "REPORT": ["reports/final.md"],
    "NAME": ["lead"],
    "WHY": ["Mended"],
    "TITLE": ["Round prices"],
    "COMMAND": shlex.split(printing(PASSING)),
}


def follow(command, line, but=None):
    words = shlex.split(line)[1:]
    return command(*(each for word in words for each in (word != but and FILLED.get(word)) or [word]))


def done(bench):
    return bench.state(status="done", phase="conclusion", completedAt="2026-03-20T00:00:00.000Z").archive()


CASES = {
    "no tasks": lambda b: b,
    "no tasks, done": lambda b: done(b.qa("skipped")),
    "backlog": lambda b: b.add(),
    "blocked": lambda b: b.add().move("working").move("blocked"),
    "blockers": lambda b: b.add().finish("checked").state(blockers=["Legal", "Security"]),
    "qa status": lambda b: b.add().finish("checked").state(phase="conclusion").qa("failed", "2 failed"),
    "qa status, early": lambda b: b.add().finish("checked").state(phase="ship").qa("failed"),
    "qa status, done": lambda b: done(b.add().finish("checked").qa("failed")),
    "qa report": lambda b: done(
        b.add().finish("checked").qa("skipped").state(lastReportRef="reports/fail.xml")
    ),
    "qa pending": lambda b: done(b.add().finish("checked")),
    "qa empty": lambda b: done(b.add().finish("checked").qa("passed", "TODO")),
    "qa broken": lambda b: done(
        b.add().finish("checked").qa("passed", "reports/fail.xml", "reports/gone.md")
    ),
    "broken": lambda b: done(b.add().finish("reports/fail.xml", "reports/gone.md").qa("skipped")),
    "odd text": lambda b: b.add().finish(f"--help '$(id)' 2 failed {HOSTILE}", " exit 1 "),
    "near miss": lambda b: b.add().finish("reports/Final.md"),
    "reused": lambda b: b.add().finish("https://ci/1").reject().finish("https://ci/1"),
    "unproven": lambda b: b.add("gh#42").finish(),
    "task report": lambda b: done(b.add(reports=["reports/gone.md"]).finish("checked").qa("skipped")),
    "last report": lambda b: b.add().finish("checked").state(lastReportRef="reports/gone.md"),
}


@pytest.fixture
def with_files(bench, monkeypatch):
    bench.put("reports/fail.xml", FAILING)
    bench.put("reports/final.md", "Verdict: PASS\n")
    bench.put("/out/junit.xml", PASSING)
    monkeypatch.chdir(bench.root)


@pytest.mark.parametrize("case", CASES)
def test_following_the_commands_makes_a_scope_ready(bench, command, with_files, case):
    assert CASES[case](bench).verdict().ready is False
    for _ in range(6):
        if obstacles := bench.verdict().obstacles:
            words = shlex.split(obstacles[0].command)[1:]
            for left in filter(str.isalpha, filter(str.isupper, words)):
                call = follow(command, obstacles[0].command, but=left)
                assert call.code == 1 and f"{left} is a placeholder" in call.err
            call = follow(command, obstacles[0].command)
            assert call.code == 0, (obstacles[0].command, call.err)
    assert bench.verdict().reasons == []


@pytest.mark.parametrize(
    "words",
    [
        "signoff WF-0001 --actor NAME",
        "waive --scope WF-0001 --task T-001 --rule broken-evidence --reason WHY --actor lead",
        "workflow block WF-0001 --reason WHY",
        "task move T-001 backlog --actor NAME --scope WF-0001 --expect-revision 4",
    ],
)
def test_any_command_refuses_a_placeholder(bench, command, words):
    bench.add().finish("2 failed")
    call = command(*words.split(), "--root", bench.root)
    assert call.code == 1 and "is a placeholder" in call.err


def test_a_placeholder_that_was_stored_can_be_removed(bench, command):
    bench.add().finish("FILE", "checked")
    words = (
        "task evidence T-001 --remove FILE --reason Pasted --actor lead --scope WF-0001 --expect-revision 4"
    )
    assert command(*words.split(), "--root", bench.root).code == 0


@pytest.mark.parametrize("status", ["working", "done", "cancelled"])
def test_validate_and_the_table_give_one_working_command_for_a_misplaced_package(bench, command, status):
    bench.add().finish("checked").state(status=status, phase="conclusion")
    if status != "done":
        bench.archive()
    project = contextkit.load(bench.root)
    (fix,) = project.misplaced()["command"]
    assert any(f.code == "misplaced-package" and f"`{fix}`" in f.message for f in project.validate())
    assert command(*shlex.split(fix)[1:], "--root", bench.root).code == 0
    assert contextkit.load(bench.root).misplaced().empty


def with_many_problems(bench):
    """Of several tasks, two or three of one task, and of the workflow."""
    bench.add(reports=["reports/gone.md"]).finish("reports/fail.xml")
    bench.add(reports=["reports/lost.md"]).move("working").move("testing")
    bench.add().add("gh#42").finish()
    bench.state(phase="ship", status="blocked", blockers=["Legal"], lastReportRef="reports/gone.md")
    return list(dict.fromkeys(problem.command for problem in bench.verdict().obstacles))


@pytest.mark.parametrize("seed", range(4))
def test_the_commands_of_one_page_work_in_any_order(bench, command, with_files, seed):
    lines = with_many_problems(bench)
    assert len(lines) == 8
    random.Random(seed).shuffle(lines)
    for line in lines:
        call = follow(command, line)
        assert call.code == 0, (line, call.err)
    assert bench.verdict().reasons == ["open-tasks"]


@pytest.mark.parametrize(
    ("start", "meanwhile"),
    [
        ("prove T-001", lambda b: b.reject().finish("reports/fail.xml")),
        ("prove T-001", lambda b: b.amend(add=["checked"], remove=["reports/fail.xml"])),
        ("prove T-001", lambda b: (b.task.update(acceptance=["More"]), b.by_hand("reports/fail.xml"))),
        ("workflow unblock", lambda b: b.state(blockers=["Legal", "Security"])),
        ("workflow evidence", lambda b: b.qa("failed")),
    ],
)
def test_a_command_refuses_once_its_own_subject_has_changed(bench, command, with_files, start, meanwhile):
    bench.add().finish("reports/fail.xml").state(blockers=["Legal"], lastReportRef="reports/gone.md")
    (line,) = (each.command for each in bench.verdict().obstacles if f"contextkit {start}" in each.command)
    meanwhile(bench)
    before = tree(bench.root)
    assert (follow(command, line).code, tree(bench.root)) == (3, before)


def test_a_revision_still_refuses_after_any_write_and_one_of_the_two_is_needed(bench, command, with_files):
    bench.add().add()
    move = ["task", "move", "T-001", "working", "--scope", "WF-0001"]
    assert command(*move, "--expect-revision", 1).code == 3
    assert command(*move).code == command(*move, "--expect-revision", 2, "--if-unchanged", "0").code == 2
