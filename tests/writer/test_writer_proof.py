"""The writer refuses what the gate would fail, and keeps a copy of what is offered."""

import json
import re
import shlex
import shutil
from datetime import timedelta

import pytest
from repositories import Git
from support import editing, printing, put

from contextkit import writer
from contextkit.testing import junit
from contextkit.writer import Refused

FAILING = junit(5, ["test_half_up"])
TAP = "TAP version 13\n1..1\nok 1 - sums\n"


@pytest.fixture
def tested(bench):
    """T-001 is in testing, with no evidence."""
    bench.test(bench.add().task_id)
    return bench


def done(bench, *refs, **options):
    return bench.move("T-001", "done", evidence_refs=refs, **options)


def again(bench):
    bench.reject("T-001")
    bench.test("T-001")


@pytest.mark.parametrize(
    ("refs", "reason", "cause"),
    [
        (["pytest exit 1"], "failed_evidence", "exit 1"),
        (["12 passed", "out/junit.xml"], "failed_evidence", "1 of 6 failed: test_half_up"),
        (["reports/later.md", "2 errors"], "failed_evidence", "2 errors"),
        (["reports/qa.md"], "failed_evidence", "NEEDS-WORK"),
        (["TODO"], "evidence_required", "nothing was tested"),
        (["prd.md"], "evidence_required", "nothing was written"),
    ],
)
def test_done_is_refused_with_what_was_read(tested, refs, reason, cause):
    put(tested.root, "out/junit.xml", FAILING)
    put(tested.folder, "reports/qa.md", "Verdict: **NEEDS-WORK**\n")
    assert tested.refuses(Refused, cause, done, tested, *refs).reason == reason


def test_a_path_that_does_not_exist_yet_only_warns(tested):
    (warning,) = done(tested, "reports/later.xml").warnings
    assert "no such file" in warning and tested.grade() == "broken"
    put(tested.folder, "reports/later.xml", junit())
    assert tested.grade() == "verified"


def test_a_failure_in_testing_stands_until_a_result_takes_its_place(bench):
    put(bench.root, "junit.xml", FAILING)
    bench.add()
    assert "1 of 6 failed" in bench.test("T-001", evidence_refs=["junit.xml"]).warnings[0]
    put(bench.root, "junit.xml", junit(["test_half_up"]))
    bench.refuses(Refused, "on a failure", done, bench, "6 passed")
    assert done(bench, "junit.xml").warnings == ()
    assert bench.grade() == "verified"


def test_an_honest_retest_that_prints_the_same_line_is_accepted(tested):
    done(tested, "pytest: 12 passed")
    again(tested)
    done(tested, "pytest: 12 passed")
    assert tested.grade() == "asserted"


def test_a_result_from_outside_the_scope_is_attached_and_outlives_the_next_run(tested):
    put(tested.root, "out/junit.xml", junit(6))
    (copy,) = done(tested, "out/junit.xml::test_1", "https://example.org/1").created
    assert re.fullmatch(r"evidence/run-[0-9a-f]{10}\.json", copy)
    cited = (f"{copy}::test_1", "https://example.org/1")
    assert tested.scope.tasks[0].evidence_refs == tested.scope.events[-1].evidence_refs == cited
    put(tested.root, "out/junit.xml", FAILING)
    assert tested.grade() == "verified"


def test_other_files_and_the_scopes_own_results_are_cited_where_they_lie(tested):
    put(tested.root, "docs/review.md", "Fine.")
    put(tested.root, ".env", "TOKEN=1")
    put(tested.folder, "reports/a.xml", junit())
    assert (
        done(
            tested,
            "docs/review.md",
            ".env",
            "reports/a.xml",
        ).created
        == ()
    )
    assert tested.scope.tasks[0].evidence_refs == ("docs/review.md", ".env", "reports/a.xml")


@pytest.mark.parametrize("name", ["run.png", "Saída final #2 (ok).XML", "nul", ".hidden", "é" * 100 + ".log"])
def test_any_file_can_be_attached_from_anywhere_byte_for_byte(tested, tmp_path, command, name):
    file = put(tmp_path, name, b"\x89\x00\xff\r\nfine")
    scope = ("--scope", "demo", "--expect-revision", 3, "--root", tested.root)
    call = command("task", "move", "T-001", "done", "--attach", file, *scope)
    (ref,) = tested.scope.tasks[0].evidence_refs
    assert (call.code, call.err, tested.grade()) == (0, "", "asserted") and ref in call.out
    assert (tested.folder / ref).read_bytes() == file.read_bytes()


def test_a_file_that_cannot_be_attached_is_named(tested, monkeypatch):
    tested.refuses(Refused, "attach: gone.xml is not a file", done, tested, attach=["gone.xml"])
    tested.refuses(Refused, "attach: should be a list", done, tested, attach="junit.xml")
    monkeypatch.setattr("contextkit.writer.attachments.MAX_FILE_BYTES", 4)
    tested.refuses(
        Refused, "larger than the limit", done, tested, attach=[put(tested.root, "a.log", "12345")]
    )


def test_a_result_outside_the_project_is_not_opened_unless_it_is_attached(tested, tmp_path):
    result = done(tested, str(put(tmp_path, "junit.xml", junit())))
    assert (
        result.created == ()
        and "outside the project" in result.warnings[0]
        and "--attach" in result.warnings[0]
    )


def test_a_copy_never_makes_old_evidence_new(tested):
    put(tested.root, "run.tap", TAP)
    done(tested, "run.tap")
    again(tested)
    put(tested.root, "run.tap", TAP.replace("\n", "\r\n"))
    tested.refuses(Refused, "already given before the rejection", done, tested, "run.tap")
    put(tested.root, "junit.xml", junit(at=tested.now - timedelta(hours=1)))
    tested.refuses(Refused, "before the rejection", done, tested, attach=["junit.xml"])
    put(tested.root, "run.tap", TAP + "# duration_ms 4\n")
    done(tested, "run.tap")
    assert tested.grade() == "verified"


def test_nor_does_it_when_another_program_cited_the_file_before(history):
    put(history.root, "run.tap", TAP)
    scope = history.workflow("Demo")
    scope.task("Sum").finish(evidence="run.tap").reject("Wrong").move("working", "testing")
    with pytest.raises(Refused, match="already given before the rejection"):
        writer.move_task(
            history.root, "demo", "T-001", "done", evidence_refs=["run.tap"], expected_revision=7
        )


@pytest.mark.parametrize("options", [{"attach": ["junit.xml"]}, {"evidence_refs": ["junit.xml"]}])
def test_a_named_move_that_made_a_copy_can_be_repeated(tested, options):
    put(tested.root, "junit.xml", junit())
    changed = [
        tested.move("T-001", "done", event_id="e1", expected_revision=3, **options).changed for _ in range(2)
    ]
    assert changed == [True, False]


@pytest.mark.skipif(not shutil.which("git"), reason="needs git")
def test_a_copy_that_git_ignores_is_refused(tested):
    Git.init(tested.root)
    put(tested.root, ".gitignore", "evidence/\n")
    put(tested.root, "junit.xml", junit())
    tested.refuses(Refused, r"git would ignore .*evidence/run-\w+\.json", done, tested, "junit.xml")


@pytest.mark.skipif(not shutil.which("git"), reason="needs git")
def test_a_report_file_that_is_new_only_by_gits_word_is_copied_so_that_a_squash_cannot_age_it(tested):
    git, paths = Git.init(tested.root), [(tested.folder, "reports/qa.md"), (tested.root, "docs/qa.md")]
    refs = [put(folder, name, "First look.") and name for folder, name in paths]
    done(tested, *refs)
    again(tested)
    git.commit()
    for folder, name in paths:
        put(folder, name, "Second look.")
    result = done(tested, *refs)
    assert tested.scope.tasks[0].evidence_refs == result.created and result.warnings == ()
    (tested.root / ".git").rename(tested.root / "no-history")
    assert tested.grade() == "asserted"


def test_files_that_differ_only_in_bytes_that_are_not_text_get_a_copy_each(tested):
    files = [put(tested.root, f"{byte}/shot.png", bytes([byte])) for byte in (254, 255)]
    assert len(done(tested, attach=files).created) == 2


def test_completion_names_each_reason_with_a_remedy_that_works(history, command, monkeypatch):
    scope = history.workflow("Demo")
    scope.task("Missing").finish(evidence="reports/gone.xml")
    scope.task("Unproven").finish(evidence="n/a")
    old = scope.report("old.md", "Fine.")
    scope.task("Reused").finish(evidence=old).reject("No").finish(evidence=old)
    scope.task("Open").move("working", "testing")
    scope.advance("conclusion").report("final.md", "Done.")
    writer.block_workflow(history.root, "demo", "Legal")
    monkeypatch.chdir(history.root)
    put(history.root, "junit.xml", junit(4))

    def complete():
        revision = json.loads(command("workflow", "status", "demo", "--json").out)["revision"]
        receipt = "--qa passed --evidence junit.xml --report reports/final.md"
        return command(*f"workflow complete demo {receipt} --expect-revision {revision}".split())

    named = re.findall(r"^  ([a-z-]+): ", complete().err, re.MULTILINE)
    assert named == ["open-tasks", "blockers", "broken-evidence", "reused-evidence", "unproven-evidence"]
    for _ in named:
        remedy = re.search(r": contextkit (.*)", complete().err)[1].replace("COMMAND", printing(junit(4)))
        assert command(*shlex.split(remedy.replace("WHY", "Settled").replace("NAME", "lead"))).code == 0, (
            remedy
        )
    assert complete().code == 0
    assert command("check", "--min-verified", "1").code == 0


@pytest.mark.parametrize(
    ("receipt", "reason"),
    [
        ({"qa_evidence_refs": ["3 failed"]}, "broken_evidence"),
        ({"qa_evidence_refs": ["reports/gone.md"]}, "broken_evidence"),
        ({"qa_evidence_refs": ["TODO"]}, "qa_unproven"),
        ({"report_ref": "reports/qa.md"}, "qa_failed"),
    ],
)
def test_completion_is_refused_on_its_own_receipt(bench, receipt, reason):
    bench.conclude()
    put(bench.folder, "reports/qa.md", "Verdict: NEEDS-WORK\n")
    assert (
        bench.refuses(Refused, "with other --evidence or --report", bench.complete, **receipt).reason
        == reason
    )


def test_a_failing_report_that_completion_replaces_is_no_obstacle(bench):
    bench.conclude()
    put(bench.folder, "reports/qa.md", "Verdict: NEEDS-WORK\n")
    with editing(bench.folder / "workflow-state.json") as state:
        state["lastReportRef"] = "reports/qa.md"
    assert bench.complete().status == "done"


def test_an_empty_workflow_cannot_pass_qa_and_with_qa_skipped_is_warned_of(bench):
    writer.add_report(bench.root, "demo", "final.md", "Nothing to do.")
    for _ in range(8):
        writer.advance_workflow(bench.root, "demo")
    assert bench.refuses(Refused, "no-tasks", bench.complete).reason == "no_tasks"
    assert "fails the gate" in bench.complete(qa_status="skipped", qa_evidence_refs=[]).warnings[0]
