import json
import subprocess
import sys
from xml.etree import ElementTree

import pytest
from markdown_it import MarkdownIt
from support import HOSTILE, editing, find, put, store

from contextkit import writer


@pytest.fixture
def sound(small):
    """`small`, with the batch's evidence in place."""
    put(find(small, "BATCH-0001-*"), "reports/gone.md", "Swept")
    return small


def test_open_work_passes_unless_it_is_named(sound, command):
    assert command("check", "--root", sound)[:2] == (0, "Passed all 4 checks.\n")
    call = command("check", "--root", sound, "--scope", "search")
    assert call.code == 1 and "FAILED: WF-0002 is not ready to close" in call.out
    assert "open-tasks: WF-0002 T-001: is blocked" in call.out


def test_a_done_task_on_bad_evidence_fails_in_running_work(small, command):
    call = command("check", "--root", small)
    assert call.code == 1 and "FAILED: BATCH-0001 has 1 done task without sound evidence" in call.out
    assert "reports/gone.md: no such file" in call.out and "contextkit prove T-001" in call.out
    assert command("check", "--root", small, "--scope", "WF-0001").code == 0


def test_a_done_workflow_with_a_reason_fails(sound, command):
    find(sound, "qa.md").unlink()
    call = command("check", "--root", sound)
    assert call.code == 1 and "FAILED: WF-0001 is marked done, but is not ready to close" in call.out
    assert "broken-evidence: WF-0001 T-001: reports/qa.md: no such file" in call.out


def test_a_cancelled_workflow_has_no_verdict_but_its_done_tasks_are_judged(sound, command):
    for scope in ("WF-0001", "WF-0002"):
        with editing(find(sound, f"{scope}-*/workflow-state.json")) as state:
            state |= {"status": "cancelled", "revision": state["revision"] + 1}
    writer.sync(sound)
    call = command("check", "--root", sound, "--scope", "WF-0002")
    assert call.code == 0 and "cancelled, so it has no verdict" in call.out
    find(sound, "qa.md").unlink()
    assert "WF-0001 has 1 done task without sound evidence" in command("check", "--root", sound).out


def test_an_edited_projection_fails_at_its_line_and_a_missing_one_does_not(sound, command):
    find(sound, "WF-0002-*/index.md").unlink()
    assert command("check", "--root", sound).code == 0
    board = store(sound).with_suffix(".md")
    lines = board.read_text().replace("Refund", "Mine").splitlines()
    board.write_text("\n".join(lines) + "\n")
    (problem,) = json.loads(command("check", "--root", sound, "--json").out)["problems"]
    assert problem["path"].endswith("pipeline/tasks.md") and "Mine" in lines[problem["line"] - 1]


def test_an_invalid_authority_fails_whichever_scope_is_named(sound, command):
    store(sound, "BATCH").write_text("{")
    call = command("check", "--root", sound, "--scope", "WF-0001", "--json")
    assert call.code == 1 and "BATCH-0001" in json.loads(call.out)["checks"][0]["failures"][0]


def test_a_record_that_cannot_be_read_fails(sound, command):
    put(find(sound, "WF-0002-*"), "reports/records/waiver-1.json", "{")
    assert "FAILED: 1 file is invalid" in command("check", "--root", sound).out


@pytest.mark.parametrize(("least", "code"), [("0.33", 0), ("0.3334", 1), ("90", 2), ("nan", 2)])
def test_the_least_verified_share(sound, command, least, code):
    find(sound, "gone.md").write_text('<testsuite tests="1"><testcase name="test_sweep"/></testsuite>')
    assert command("check", "--root", sound, "--min-verified", least, "--min-coverage", "1").code == code


def test_the_least_coverage(small, command):
    assert "coverage is below" not in command("check", "--root", small, "--min-coverage", "0.66").out
    assert "coverage is below 0.6667" in command("check", "--root", small, "--min-coverage", "0.6667").out
    call = command("check", "--root", small, "--scope", "WF-0002", "--min-coverage", "1")
    assert "skipped: min-coverage" in call.out


def test_junit_and_markdown_say_why_and_keep_text_as_text(sound, command, tmp_path):
    with editing(find(sound, "WF-0002-*/workflow-state.json")) as state:
        state["blockers"] = [HOSTILE + "\x1b[2J\n# Heading", f"` {HOSTILE} `` @lead <b>", "\\`<b>`"]
    xml, markdown = tmp_path / "out/check.xml", tmp_path / "out/check.md"
    call = command("check", "--root", sound, "--scope", "WF-0002", "--junit", xml, "--markdown", markdown)
    tree = ElementTree.parse(xml)
    assert call.code == 1 and "\x1b" not in call.out
    assert any(HOSTILE in failure.text for failure in tree.iter("failure"))
    assert all(float(each.get("time")) >= 0 for each in tree.iter() if each.tag.startswith("test"))
    page = MarkdownIt("commonmark").render(markdown.read_text("utf-8"))
    assert "<code>contextkit workflow unblock WF-0002" in page
    assert not any(live in page for live in ("<img", "<a ", "<strong>b", "<h1", "<b>"))


def test_markdown_is_added_to_what_the_file_held_also_through_a_link(sound, command, tmp_path):
    (link := tmp_path / "link.md").symlink_to(put(tmp_path, "summary.md", "An earlier step"))
    command("check", "--root", sound, "--markdown", link)
    assert link.is_symlink() and link.read_text().startswith("An earlier step\n\n## contextkit check")


def test_markdown_fits_a_comment_however_much_fails(sound, command, tmp_path):
    with editing(find(sound, "WF-0002-*/workflow-state.json")) as state:
        state["blockers"] = [f"Blocker {number} {'*' * 200}" for number in range(300)]
    command("check", "--root", sound, "--scope", "WF-0002", "--markdown", tmp_path / "check.md")
    text = (tmp_path / "check.md").read_text("utf-8")
    assert len(text) < 65_536 and "more lines" in text


def test_a_redirected_log_keeps_what_it_held_and_pandas_is_not_loaded(sound, tmp_path):
    log = put(tmp_path, "job.log", "An earlier step\n")
    call = [sys.executable, "-X", "importtime", "-m", "contextkit", "check", "--markdown", "/dev/stdout"]
    with log.open("ab") as output:
        done = subprocess.run(call, cwd=sound, stdout=output, stderr=subprocess.PIPE, text=True)
    assert log.read_text().startswith("An earlier step\n## contextkit check")
    assert log.read_text().endswith("Passed all 4 checks.\n")
    assert "contextkit.evidence.gate" in done.stderr and "pandas" not in done.stderr


def test_annotations_keep_out_of_json(small, command, monkeypatch):
    monkeypatch.setenv("GITHUB_ACTIONS", "true")
    call = command("check", "--root", small, "--json")
    assert not json.loads(call.out)["passed"] and call.err.startswith(
        "::error file=contextkit/memory/batches/"
    )


def test_the_verdicts_on_work_done_with_the_node_program(corpus, command):
    root = corpus / "node-driven"
    assert [command("check", "--root", root, "--scope", f"WF-000{n}").code for n in (1, 2)] == [0, 1]
    out = command("check", "--root", root).out
    assert "junit.xml: 1 of 6 failed: test_half_up" in out and "WF-0001" not in out and "WF-0003" not in out


@pytest.mark.parametrize("name", ["summary", "check", "report"])
def test_no_project_and_an_unknown_scope_are_wrong_calls(small, command, tmp_path, monkeypatch, name):
    monkeypatch.chdir(tmp_path)
    assert command(name).code == command(name, "--root", small, "--scope", "WF-0404").code == 2
    assert not (tmp_path / "reports").exists()
