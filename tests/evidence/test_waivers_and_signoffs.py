"""Waivers in verdicts, and sign-offs with `verify`."""

import hashlib
import json
import os
import shutil
from datetime import date, timedelta
from pathlib import Path

import pytest
from evidence_bench import FAILING, NOW, PASSING, junit
from repositories import Git
from support import editing

import contextkit
from contextkit import ContextKitError, writer
from contextkit.evidence.closeout import problems_of
from contextkit.evidence.signoff import make_signoff, verify
from contextkit.evidence.waivers import make_waiver
from contextkit.memory.loading.layout import MAX_FILE_BYTES


def waive(bench, rule, task="T-001", until=None, now=NOW):
    judge, scope = bench.load()
    signed = {"actor": "lead", "reason": "Known", "until": until, "now": now}
    task = next((each for each in scope.tasks if each.id == task), None)
    return bench.record(make_waiver(problems_of(judge, scope, now), rule, task, **signed))


def states(bench, now=NOW):
    return contextkit.load(bench.root, now=now).waivers["state"].tolist()


def test_a_waived_problem_stays_visible_and_is_no_coverage(bench):
    waive(bench.add().finish("2 failed").add().finish("1 failed"), "broken-evidence")
    verdict, project = bench.verdict(), contextkit.load(bench.root)
    assert ([o.task_id for o in verdict.obstacles], [o.task_id for o in verdict.waived]) == (
        ["T-002"],
        ["T-001"],
    )
    waive(bench, "broken-evidence", "T-002")
    assert (bench.verdict().ready, project.evidence_figures()["coverage"]) == (True, 0)
    assert contextkit.load(bench.root).obstacles()["waiver"].tolist() == ["waived by lead: Known"] * 2


def test_a_waiver_works_through_its_last_day_and_can_be_renewed(bench):
    waive(bench.add().finish("TODO"), "unproven-evidence", until=date(2026, 4, 2))
    over = NOW + timedelta(days=2)
    assert bench.verdict(over - timedelta(seconds=1)).ready
    assert (bench.verdict(over).ready, states(bench, over), bench.codes(over)) == (
        False,
        ["expired"],
        ["expired-waiver"],
    )
    waive(bench, "unproven-evidence", now=over)
    assert (bench.verdict(over).ready, bench.codes(over)) == (True, [])


def test_a_waiver_for_an_earlier_cycle_does_not_apply(bench):
    waive(bench.add().finish("TODO"), "unproven-evidence")
    bench.reject().finish("TODO")
    assert (bench.verdict().reasons, bench.codes()) == (["unproven-evidence"], ["earlier-cycle-waiver"])


def test_a_waiver_of_the_workflows_qa_ends_when_a_task_is_rejected(bench):
    waive(bench.add().finish("checked").qa("failed"), "qa-failed", None)
    assert bench.verdict().ready
    assert bench.reject().finish("checked").verdict().reasons == ["qa-failed"]


def test_a_waiver_does_not_cover_what_goes_wrong_later(bench):
    waive(bench.add().finish("reports/gone.md").state(blockers=["Legal"]), "broken-evidence")
    waive(bench, "blockers", None)
    verdict = bench.amend(add=["2 failed"]).state(blockers=["Legal", "Security"]).verdict()
    assert [obstacle.subject for obstacle in verdict.obstacles] == ["Security", "2 failed"]


def test_a_waiver_with_nothing_left_to_waive_is_reported(bench):
    waive(bench.add().finish("TODO"), "unproven-evidence")
    bench.amend(add=["checked"])
    assert (states(bench), bench.codes()) == (["unused"], ["unused-waiver"])


def test_a_view_of_the_past_knows_no_later_waiver(bench):
    waive(bench.add().finish("TODO"), "unproven-evidence")
    project = contextkit.load(bench.root)
    assert [project.as_of(at).verdict().ready for at in (NOW - timedelta(days=1), NOW)] == [False, True]


@pytest.mark.parametrize(
    ("rule", "task", "until", "said"),
    [
        ("unreadable", None, None, "cannot be waived"),
        ("broken", "T-001", None, "neither a closeout reason"),
        ("broken-evidence", None, None, "--task: T-001"),
        ("broken-evidence", "T-002", None, "These tasks have: T-001"),
        ("blockers", None, None, "has no blockers to waive"),
        ("broken-evidence", "T-001", date(2026, 3, 31), "has passed"),
    ],
)
def test_only_a_known_problem_can_be_waived(bench, rule, task, until, said):
    with pytest.raises(ContextKitError, match=said):
        waive(bench.add().finish("2 failed").add(), rule, task, until)


def sign(bench, now=NOW):
    return bench.record(make_signoff(*bench.load(), "lead", now))


def changes(bench, now=NOW):
    return list(verify(*bench.load(), now).changes)


@pytest.fixture
def signed(bench):
    bench.put("reports/run.xml", PASSING)
    bench.put("reports/shots/1.png", b"\x89PNG\r\n\0")
    bench.put("/docs/checks.md", "Checked.\nTwice.\n")
    sign(bench.add().finish("reports/run.xml", "reports/shots", "docs/checks.md"))
    return bench


def test_a_signoff_is_an_in_toto_statement(bench):
    bench.put("reports/run.xml", saved := PASSING.replace("\n", "\r\n").encode())
    waive(bench.add().finish("reports/run.xml").add().finish("TODO"), "unproven-evidence", "T-002")
    commit = Git.init(bench.root).commit()
    statement = json.loads(sign(bench).read_bytes())
    digests = {subject["name"]: subject["digest"] for subject in statement["subject"]}
    assert list(statement) == ["_type", "subject", "predicateType", "predicate"]
    assert statement["_type"] == "https://in-toto.io/Statement/v1"
    assert list(digests) == ["./workflow.json", "./pipeline/tasks.json", "./reports/run.xml"]
    for name, digest in digests.items():
        assert digest["sha256"] == hashlib.sha256((bench.folder / name).read_bytes()).hexdigest()
    normalised = digests["./reports/run.xml"]["contextkitContentSha256"]
    assert hashlib.sha256(saved).hexdigest() != normalised == hashlib.sha256(PASSING.encode()).hexdigest()
    assert (statement["predicateType"], statement["predicate"]["doubts"]) == ("urn:contextkit:signoff:v2", [])
    said = statement["predicate"]
    assert (said["actor"], said["commit"], said["contextkitVersion"]) == (
        "lead",
        commit,
        contextkit.__version__,
    )
    assert (said["verdict"], [waiver["taskId"] for waiver in said["waivers"]]) == ("ready", ["T-002"])


def test_only_a_ready_scope_can_be_signed_off(bench):
    with pytest.raises(ContextKitError, match=r"(?s)broken-evidence: T-001.*contextkit prove"):
        sign(bench.add().finish("2 failed"))
    with pytest.raises(ContextKitError, match="cancelled"):
        sign(bench.state(status="cancelled"))


def test_line_ends_layout_completion_and_the_move_to_done_change_nothing(signed):
    with editing(signed.folder / "pipeline/tasks.json") as content:
        content["tasks"][0] = dict(sorted(content["tasks"][0].items()))
    for file in signed.root.rglob("*"):
        if file.suffix in (".json", ".md", ".xml"):
            file.write_bytes(b"\xef\xbb\xbf" + file.read_bytes().replace(b"\n", b"\r\n"))
    signed.put("reports/final.md", "Done.\n")
    signed.state(status="done", lastReportRef="reports/final.md").qa("passed", "reports/final.md").archive()
    assert changes(signed) == []


@pytest.mark.parametrize(
    ("change", "said"),
    [
        (
            lambda b: b.put("reports/run.xml", FAILING),
            ["reports/run.xml has changed", "it is no longer ready: broken-evidence"],
        ),
        (lambda b: b.put("/docs/checks.md", "Checked.\n"), ["docs/checks.md has changed"]),
        (lambda b: b.put("reports/shots/1.png", b"\x89PNG\n\0"), ["reports/shots has changed"]),
        (lambda b: b.put("reports/shots/2.png", b"\0"), ["reports/shots has changed"]),
        (
            lambda b: b.put("docs/checks.md", "Nearer.\n"),
            ["docs/checks.md is now evidence, and was not signed"],
        ),
        (
            lambda b: (b.root / "docs/checks.md").unlink(),
            ["docs/checks.md is gone", "it is no longer ready: broken-evidence"],
        ),
        (
            lambda b: b.reject(NOW + timedelta(hours=1)),
            ["pipeline/tasks.json has changed: T-001", "it is no longer ready: open-tasks"],
        ),
        (lambda b: b.state(blockers=["Legal"]), ["it is no longer ready: blockers"]),
        (lambda b: b.state(status="cancelled"), ["the workflow is cancelled"]),
    ],
)
def test_verify_names_what_has_changed(signed, change, said):
    change(signed)
    assert changes(signed) == said


def test_a_changed_definition_or_signed_qa_receipt_is_named(bench):
    sign(bench.add().finish("checked").state(status="done").qa("passed", "ci:1"))
    assert changes(bench.qa("passed", "ci:2")) == ["the workflow's QA cites other evidence"]
    with editing(bench.folder / "workflow.json") as definition:
        definition["acceptance"] = ["Less"]
    reopened = "the workflow's QA was passed, and is now pending"
    assert changes(bench.state(status="working").qa("pending")) == ["workflow.json has changed", reopened]


def test_a_signoff_that_rests_on_a_waiver_ends_with_it(bench):
    waive(bench.add().finish("TODO"), "unproven-evidence", until=NOW.date())
    sign(bench)
    assert (changes(bench), changes(bench, NOW + timedelta(days=1))) == (
        [],
        ["it is no longer ready: unproven-evidence"],
    )


def test_citing_the_whole_reports_folder_is_not_undone_by_the_signoff_itself(bench):
    bench.put("reports/run.xml", PASSING)
    sign(bench.add().finish("reports/"))
    assert changes(bench) == []


def test_a_file_over_the_reading_limit_is_digested_whole(bench):
    os.truncate(video := bench.put("reports/demo.mp4", b"\0"), MAX_FILE_BYTES + 1)
    sign(bench.add().finish("reports/demo.mp4"))
    os.truncate(video, MAX_FILE_BYTES + 2)
    assert changes(bench) == ["reports/demo.mp4 has changed"]


def test_the_latest_signoff_is_the_one_that_is_checked(signed):
    signed.put("/docs/checks.md", "Again.\n")
    sign(signed, NOW + timedelta(hours=1))
    table = contextkit.load(signed.root).signoffs
    assert (table["latest"].tolist(), table["holds"].dropna().tolist()) == ([False, True], [True])


def test_the_command_exits_with_1_unless_every_signoff_holds(signed, command):
    git = Git.init(signed.root)
    git.commit()
    assert command("verify", "--root", signed.root)[:2] == (
        0,
        "WF-0001: the sign-off by lead on 2026-04-01 holds.\n",
    )
    signed.put("/docs/checks.md", "Edited.\n")
    call = command("verify", "cart", "--json", "--root", signed.root)
    assert (call.code, json.loads(call.out)[0]["changes"]) == (1, ["docs/checks.md has changed"])
    assert command("verify", "WF-0001", "--ref", "HEAD", "--root", signed.root).code == 0


def test_a_scope_without_a_readable_signoff_never_verifies(bench, command):
    bench.add().finish("checked")
    assert command("verify", "--root", bench.root)[:2] == (0, "Nothing is signed off.\n")
    call = command("verify", "WF-0001", "--root", bench.root)
    assert (call.code, "is not signed off" in call.err) == (1, True)
    with editing(sign(bench)) as statement:
        statement["predicateType"] = "urn:contextkit:signoff:v3"
    call = command("verify", "--root", bench.root)
    assert (call.code, "later version" in call.err, bench.verdict().ready) == (1, True, True)


@pytest.mark.parametrize(
    "left_out", ["nothing", "tasks.json", "checks.md", "waiver-*", "workflow-state.json"]
)
def test_a_signoff_names_a_commit_only_if_that_has_what_was_signed(bench, command, left_out):
    git = Git.init(bench.root)
    bench.put("/.gitignore", left_out)
    bench.put("/docs/checks.md", "Checked.\n")
    waive(bench.add().finish("docs/checks.md").add().finish("TODO"), "unproven-evidence", "T-002")
    commit = git.commit()
    bench.put("reports/notes.md", "No evidence, and not committed.\n")
    warnings = writer.sign_off(bench.root, "WF-0001", actor="lead", now=NOW).warnings
    assert any("Commit it and sign again" in each for each in warnings) == (left_out != "nothing")
    said = f"at commit {commit[:10]}" if left_out == "nothing" else "(uncommitted)"
    assert command("verify", "--root", bench.root).out.endswith(f"2026-04-01 {said} holds.\n")


def test_signing_again_writes_a_record_whenever_it_says_something_new(bench):
    def is_written():
        return writer.sign_off(bench.root, "WF-0001", actor="lead", now=NOW).changed

    git = Git.init(bench.root)
    bench.add().finish("checked")
    assert [is_written(), is_written()] == [True, False]
    commit = git.commit()
    assert [is_written(), verify(*bench.load(), NOW).signoff.predicate.commit] == [True, commit]
    git.commit()
    assert not is_written()
    bench.state(status="done", phase="conclusion").qa("passed", "ci:1")
    assert [is_written(), is_written()] == [True, False]


def test_another_last_report_or_another_waiver_ends_a_signoff(bench):
    for name in ("final", "other"):
        bench.put(f"reports/{name}.md", "Done.\n")
    sign(
        bench.add()
        .finish("reports/other.md")
        .state(status="done", lastReportRef="reports/final.md")
        .qa("skipped")
    )
    assert changes(bench.state(lastReportRef="reports/other.md")) == ["the workflow has another last report"]
    waive(bench.state(lastReportRef="reports/final.md", blockers=["Legal"]), "blockers", None)
    assert changes(bench) == ["it now rests on a waiver that was not signed: blockers: Legal"]


@pytest.fixture
def version_1(bench):
    """A completed workflow with an amendment, a waiver of a lost file and a sign-off, as 0.2.1 wrote them."""
    shutil.copytree(Path(__file__).with_name("version_1_records"), bench.folder, dirs_exist_ok=True)
    bench.put("/docs/seen.md", "Seen on staging.\n")
    return bench


def test_version_1_records_still_count_and_verify(version_1, command):
    assert (version_1.verdict().ready, version_1.codes(), changes(version_1)) == (
        True,
        ["missing-evidence"],
        [],
    )
    assert command("verify", "--root", version_1.root).out.endswith(" checked out holds.\n")
    version_1.put("/docs/seen.md", "Not seen.\n")
    assert changes(version_1) == ["docs/seen.md has changed"]


@pytest.mark.parametrize(
    ("started", "ready"), [(None, True), ("2026-01-01T00:00:00", True), ("2026-03-01T00:00:00", False)]
)
def test_a_version_1_waiver_covers_its_reference_but_no_later_run(version_1, started, ready):
    version_1.put("reports/lost.xml", junit(failing=["test_sum"], started=started))
    assert version_1.verdict().ready is ready
