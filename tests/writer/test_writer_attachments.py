"""A copy keeps evidence as it was offered: no word is lost, nothing leaks, and nothing old becomes new."""

import hashlib
import random
import re
from datetime import timedelta

import pytest
from repositories import Git
from support import put

from contextkit import writer
from contextkit.evidence import Judge
from contextkit.memory.loading import load_snapshot
from contextkit.testing import junit
from contextkit.writer import Refused

TAP = "TAP version 13\n1..1\nok 1 - sums\n"


@pytest.fixture
def scope(history):
    return history.workflow("Demo")


def folder(scope):
    return scope.history.root / "contextkit/memory/workflows/WF-0001-demo"


def done(scope, *refs, attach=(), force=False):
    given = {"evidence_refs": refs, "attach": attach, "force": force, "now": scope.history.tick()}
    result = writer.move_task(
        scope.history.root, scope.id, "T-001", "done", expected_revision=scope.revision, **given
    )
    scope.revision = result.revision
    return result


def seen(scope):
    """The grade and the references of the task, with the marks of copies taken out."""
    snapshot = load_snapshot(scope.history.root)
    found = Judge(snapshot.layout).tasks(snapshot.scopes[0])["T-001"]
    return found.grade, [re.sub("-[0-9a-f-]{8,}", "-X", each.ref) for each in found.references]


@pytest.mark.parametrize("first", ["run.tap", "reports/first.tap", "attached"])
@pytest.mark.parametrize(
    "second", [{"attach": ["run.tap"]}, {"attach": ["other.tap"]}, {"refs": ["other.tap 1 passed"]}]
)
def test_an_unchanged_result_stays_old_and_a_retest_has_a_way_through(scope, first, second):
    for name in ("run.tap", "other.tap"):
        put(scope.history.root, name, TAP)
    scope.report("first.tap", TAP)
    task = scope.task("Sum").move("working", "testing")
    done(scope, attach=["run.tap"]) if first == "attached" else task.move("done", evidence=first)
    task.reject("Wrong").move("working", "testing")
    refs, attach = second.get("refs", []), second.get("attach", [])
    with pytest.raises(Refused, match=r"given before the rejection.*closing line with --evidence"):
        done(scope, *refs, attach=attach)
    done(scope, *refs, "1 passed", attach=attach)
    assert seen(scope)[0] == "asserted"
    amendment = {"attach": [put(scope.history.root, "new.tap", f"{TAP}# 4 ms\n")], "reason": "Ran again"}
    writer.amend_task_evidence(
        scope.history.root, scope.id, "T-001", actor="qa", expected_revision=scope.revision, **amendment
    )
    assert seen(scope)[0] == "verified"


def test_the_gate_knows_the_original_of_a_copy_when_another_program_cites_it(scope):
    put(scope.history.root, "run.tap", TAP)
    task = scope.task("Sum").move("working", "testing")
    done(scope, "run.tap")
    task.reject("Wrong").finish(evidence="run.tap")
    assert seen(scope)[0] == "reused"
    assert "the same as run-" in scope.history.load().evidence["cause"].item()
    with pytest.raises(Refused, match="needs fresh evidence"):
        writer.amend_task_evidence(
            scope.history.root,
            scope.id,
            "T-001",
            attach=["run.tap"],
            reason="Again",
            actor="qa",
            expected_revision=scope.revision,
        )
    put(scope.history.root, "run.tap", f"{TAP}# 4 ms\n")
    assert seen(scope)[0] == "verified"


@pytest.mark.parametrize(
    ("given", "stored", "grade"),
    [
        ("out/junit.xml, all green", "evidence/run-X.json, all green", "verified"),
        ("[the run](out/junit%2exml#top)", "[the run](evidence/run-X.json#top)", "verified"),
        ("`.\\out\\junit.xml`", "`evidence/run-X.json`", "verified"),
        ("out/a b#2.xml", "evidence/run-X.json", "verified"),
        ("{root}/out/junit.xml:3", "evidence/run-X.json:3", "verified"),
        ("6 passed, see out/junit.xml.", "6 passed, see evidence/run-X.json.", "asserted"),
        ("pytest --junitxml=out/junit.xml ok", "pytest --junitxml=evidence/run-X.json ok", "asserted"),
    ],
)
def test_only_the_path_changes_and_the_next_run_breaks_nothing(scope, given, stored, grade):
    files = [put(scope.history.root, name, junit(6)) for name in ("out/junit.xml", "out/a b#2.xml")]
    scope.task("Sum").move("working", "testing")
    done(scope, given.format(root=scope.history.root))
    for file in files:
        file.write_text(junit(5, ["test_half_up"]))
    assert seen(scope) == (grade, [stored])


@pytest.mark.parametrize("given", ["junit.xml, 2 failed", "'junit.xml' exit 1", "[2 failed](junit.xml)"])
def test_a_failure_in_the_words_beside_a_result_is_not_lost(scope, given):
    put(scope.history.root, "junit.xml", junit(6))
    scope.task("Sum").move("working", "testing")
    with pytest.raises(Refused, match="on a failure"):
        done(scope, given)


@pytest.mark.parametrize("how", ["cited", "attached"])
def test_a_refusal_names_the_file_as_it_was_given(scope, how):
    put(scope.history.root, "out/junit.xml", junit(5, ["test_half_up"]))
    scope.task("Sum").move("working", "testing")
    with pytest.raises(Refused, match=r"failure\. 'out/junit\.xml': 1 of 6 failed: test_half_up"):
        done(scope, "out/junit.xml") if how == "cited" else done(scope, attach=["out/junit.xml"])


def test_a_report_file_is_copied_too_but_a_copy_is_not_copied_again(scope):
    file = put(folder(scope), "reports/junit.xml", junit(6))
    task = scope.task("Sum").move("working", "testing")
    (copy,) = done(scope, attach=[file]).created
    file.write_text(junit(5, ["test_half_up"]))
    assert seen(scope) == ("verified", ["evidence/run-X.json"])
    task = scope.task("Round").move("working", "testing")
    given = {"attach": [folder(scope) / copy], "expected_revision": scope.revision}
    assert writer.move_task(scope.history.root, scope.id, task.id, "done", **given).created == ()


def test_a_log_is_copied_under_a_name_that_git_keeps(scope):
    Git.init(scope.history.root)
    put(scope.history.root, ".gitignore", "*.log\n")
    scope.task("Sum").move("working", "testing")
    with pytest.raises(Refused, match="2 failed"):
        done(scope, attach=[put(scope.history.root, "run.log", "2 failed\n")], force=True)
    assert done(scope, attach=[put(scope.history.root, "run.log", "2 passed\n")], force=True).warnings == ()
    assert seen(scope) == ("asserted", ["evidence/run-X.txt"])


def test_a_seeded_document_proves_nothing_as_a_copy_either(scope):
    scope.task("Sum").move("working", "testing")
    with pytest.raises(Refused, match="nothing was written"):
        done(scope, attach=[folder(scope) / "prd.md"])


def test_a_link_does_not_bring_a_secret_into_the_reports(scope, tmp_path_factory):
    root, outside = scope.history.root, tmp_path_factory.mktemp("outside")
    (outside / "way-in").symlink_to(root)
    (folder(scope) / "reports/qa.md").symlink_to(put(root, ".env", "TOKEN=1"))
    (root / "run.log").symlink_to(put(outside, "key", "TOKEN=2"))
    scope.task("Sum").move("working", "testing")
    for link in (folder(scope) / "reports/qa.md", "run.log", outside / "way-in/run.log"):
        with pytest.raises(Refused, match="is a link that leads out of"):
            done(scope, attach=[link])
    assert done(scope, attach=[outside / "key"]).created


def test_a_path_that_climbs_out_of_the_package_survives_its_completion(scope):
    put(scope.history.root, "docs/qa.md", "Fine.")
    scope.task("Sum").finish(evidence="../../../../docs/qa.md")
    scope.complete()
    assert seen(scope)[0] == "asserted"


def test_qa_cannot_pass_on_a_run_from_before_the_rework(scope):
    history, task = scope.history, scope.task("Sum").finish()
    put(history.root, "junit.xml", junit(at=history.now))
    task.reject("Wrong").finish()
    receipt = {
        "qa_status": "passed",
        "attach": ["junit.xml"],
        "report_ref": scope.report("final.md", "Done."),
    }
    scope.advance("conclusion")
    with pytest.raises(Refused, match=r"qa-unproven.*before the rejection"):
        writer.complete_workflow(history.root, scope.id, **receipt)
    put(history.root, "junit.xml", junit(at=history.now - timedelta(minutes=5)))
    assert writer.complete_workflow(history.root, scope.id, **receipt).status == "done"


@pytest.mark.parametrize("given", ["reports/junit.xml", "all green, see reports/junit.xml"])
def test_a_path_that_fits_two_different_files_is_refused(scope, given):
    scope.report("junit.xml", junit(6))
    other = put(scope.history.root, "reports/junit.xml", junit(7))
    scope.task("Sum").move("working", "testing")
    with pytest.raises(Refused, match=r"two different files: .*demo/reports/junit.xml and reports/junit.xml"):
        done(scope, given)
    (copy,) = done(scope, attach=[other]).created
    assert '"7 passed"' in (folder(scope) / copy).read_text()


def test_a_new_task_cannot_cite_a_path_that_fits_two_different_files(scope, command):
    scope.report("junit.xml", junit(6))
    other = put(scope.history.root, "reports/junit.xml", junit(7))
    place = ("--scope", scope.id, "--root", scope.history.root, "--expect-revision")
    call = command("task", "add", "Sum", "--evidence", "reports/junit.xml", *place, 0)
    assert call.code == 1 and "fits two different files" in call.err and "task evidence --attach" in call.err
    assert command("task", "add", "Sum", "--evidence", "https://example.org/7", *place, 0).code == 0
    why = ("--reason", "Background", "--actor", "lead")
    assert command("task", "evidence", "T-001", "--attach", other, *why, *place, 1).code == 0


def test_the_same_content_in_two_places_and_a_namesake_in_passing_are_accepted(scope):
    scope.report("junit.xml", junit(6))
    put(scope.history.root, "reports/junit.xml", junit(6).replace("\n", "\r\n"))
    put(scope.history.root, "index.md", "The shop's front page.")
    scope.task("Sum").move("working", "testing")
    done(scope, "reports/junit.xml", "also proofread index.md")
    assert seen(scope)[0] == "verified"


def test_an_lfs_pointer_cannot_be_attached(scope):
    pointer = f"version https://git-lfs.github.com/spec/v1\noid sha256:{'0' * 64}\nsize 9\n"
    scope.task("Sum").move("working", "testing")
    with pytest.raises(Refused, match="git lfs pull"):
        done(scope, attach=[put(scope.history.root, "run.xml", pointer)])


def rejected_on_a_branch(scope, file, cited):
    git = Git.init(scope.history.root)
    task = scope.task("Sum")
    git.commit(at=scope.history.tick())
    git("switch", "-qc", "work")
    put(git.folder, file, "first run\n")
    task.move("working").move("testing", evidence=cited)
    git.commit(at=scope.history.tick())
    task.reject("Wrong")
    git.commit(at=scope.history.tick())
    put(git.folder, file, "second run\n")
    return git, task


@pytest.mark.parametrize(("file", "copy"), [("docs/qa.md", "qa-X.md"), ("test_sum.py", "test_sum-py-X.txt")])
def test_a_file_that_is_cited_again_keeps_its_grade_through_a_squash(scope, file, copy):
    git, task = rejected_on_a_branch(scope, file, file)
    task.move("working", "testing")
    done(scope, file)
    git.commit(at=scope.history.tick())
    git("switch", "-q", "main")
    git("merge", "--squash", "work")
    git.commit(at=scope.history.tick())
    assert seen(scope) == ("asserted", [f"evidence/{copy}"])


@pytest.mark.parametrize("cited", ["docs/qa.md", "docs/"])
def test_a_task_is_not_closed_on_what_a_squash_would_lose(scope, cited):
    _, task = rejected_on_a_branch(scope, "docs/qa.md", cited)
    task.move("working").move("testing", evidence=cited)
    with pytest.raises(Refused, match=r"squash merge would erase that.*--attach"):
        done(scope, "docs/") if cited == "docs/" else done(scope, "TODO")
    done(scope, attach=["docs/qa.md"])
    assert seen(scope)[0] == "asserted"


@pytest.mark.parametrize("name", [".env", "out/debug.log", "out/fake.png"])
def test_a_file_that_git_ignores_is_attached_only_by_force(scope, name):
    Git.init(scope.history.root)
    put(scope.history.root, ".gitignore", ".env\nout/\n")
    secret = put(scope.history.root, name, "TOKEN=hush")
    (scope.history.root / "notes.md").symlink_to(secret)
    scope.task("Sum").move("working", "testing")
    for given in (name, "notes.md"):
        with pytest.raises(Refused, match=r"git ignores .* in line . of \.gitignore.*--force"):
            done(scope, attach=[given])
    assert not (folder(scope) / "evidence").exists()
    (copy,) = done(scope, attach=[name], force=True).created
    assert (folder(scope) / copy).read_text() == "TOKEN=hush"


def test_an_ignored_result_or_image_is_attached_and_the_result_loses_its_properties(scope):
    root = scope.history.root
    Git.init(root)
    put(root, ".gitignore", "out/\n")
    extras = '<properties><property name="TOKEN" value="hush"/></properties><system-out>hush</system-out>'
    put(root, "out/run.xml", f'<testsuite hostname="hush">{extras}<testcase name="sums"/></testsuite>')
    (root / "out/page.png").write_bytes(b"\x89PNG\r\n\x1a\n")
    scope.task("Sum").move("working", "testing")
    created = done(scope, attach=["out/run.xml", "out/page.png"]).created
    assert seen(scope) == ("verified", ["evidence/run-X.json", "evidence/page-X.png"])
    assert b"hush" not in (folder(scope) / created[0]).read_bytes()


def test_a_file_that_a_sentence_mentions_is_not_copied(scope):
    _, task = rejected_on_a_branch(scope, "docs/qa.md", "docs/qa.md")
    task.move("working", "testing")
    assert done(scope, "docs/qa.md was read again", "12 passed").created == ()


def test_an_attachment_that_is_called_run_is_no_record(scope):
    scope.task("Sum").move("working", "testing")
    done(scope, attach=[put(scope.history.root, "run.json", '{"steps": 3}')])
    assert seen(scope) == ("asserted", ["evidence/run-X.json"])
    assert list(scope.history.load().findings["code"]) == []


def test_a_copy_that_an_earlier_version_put_under_reports_is_read_as_before(scope):
    copy = scope.report(f"run-{hashlib.sha256(TAP.encode()).hexdigest()[:8]}.tap", TAP)
    task = scope.task("Sum").finish(evidence=copy)
    assert seen(scope) == ("verified", ["reports/run-X.tap"])
    put(scope.history.root, "run.tap", TAP)
    task.reject("Wrong").finish(evidence="run.tap")
    assert seen(scope)[0] == "reused"


@pytest.mark.sweep
def test_twenty_runs_of_five_thousand_tests_add_under_a_megabyte_to_a_packed_repository(scope):
    git, chance = Git.init(scope.history.root), random.Random(0)
    put(git.folder, ".gitignore", "out.xml\n")
    names = [f"tests/test_{n // 40}.py::test_{chance.randbytes(16).hex()}" for n in range(5100)]
    task = scope.task("Sum")
    for run in range(20):
        tests = chance.sample(names[: 5000 + 5 * run], 5000 + 5 * run)
        given = {"attach": [put(git.folder, "out.xml", junit(tests))], "reason": "Ran", "actor": "qa"}
        writer.amend_task_evidence(
            git.folder, scope.id, task.id, expected_revision=scope.revision + run, **given
        )
        git.commit()
    git("gc", "-q")
    assert len(list(folder(scope).glob("evidence/*"))) == 20
    assert sum(file.stat().st_size for file in git.folder.glob(".git/objects/pack/*")) < 1_000_000
