import json
from xml.etree import ElementTree

import pytest
from support import HOSTILE, editing, find, store


def test_open_work_passes_unless_it_is_named(small, command):
    assert command("check", "--root", small)[:2] == (0, "Passed all 3 checks.\n")
    call = command("check", "--root", small, "--scope", "search")
    assert call.code == 1 and "open-tasks: T-001: is blocked" in call.out


def test_a_done_workflow_with_a_reason_fails(small, command):
    find(small, "qa.md").unlink()
    call = command("check", "--root", small)
    assert call.code == 1 and "broken-evidence: T-001: reports/qa.md: no such file" in call.out


def test_an_edited_projection_fails_and_a_missing_one_does_not(small, command):
    find(small, "WF-0002-*/index.md").unlink()
    assert command("check", "--root", small).code == 0
    find(small, "WF-0001-*/index.md").write_text("Mine")
    assert "WF-0001-checkout/index.md" in command("check", "--root", small).out


def test_an_invalid_authority_fails_whichever_scope_is_named(small, command):
    store(small, "BATCH").write_text("{")
    call = command("check", "--root", small, "--scope", "WF-0001", "--json")
    assert call.code == 1 and "BATCH-0001" in json.loads(call.out)["checks"][0]["failures"][0]


@pytest.mark.parametrize(("least", "code"), [("0.66", 0), ("0.6667", 1), ("90", 2), ("nan", 2)])
def test_the_least_coverage(small, command, least, code):
    assert command("check", "--root", small, "--min-coverage", least).code == code


def test_junit_and_markdown_say_why_and_keep_text_as_text(small, command, tmp_path):
    with editing(find(small, "WF-0002-*/workflow-state.json")) as state:
        state["blockers"] = [HOSTILE + "\x1b[2J\n# Heading"]
    xml, markdown = tmp_path / "out/check.xml", tmp_path / "out/check.md"
    call = command("check", "--root", small, "--scope", "WF-0002", "--junit", xml, "--markdown", markdown)
    failures = ElementTree.parse(xml).findall(".//failure")
    assert call.code == 1 and "\x1b" not in call.out
    assert any(HOSTILE in failure.text for failure in failures)
    text = markdown.read_text("utf-8")
    assert "blockers" in text and not any(live in text for live in ("<img", "[l]", "**b**", "\n# Heading"))


def test_a_link_named_as_the_output_is_written_through(small, command, tmp_path):
    (link := tmp_path / "link.md").symlink_to(tmp_path / "summary.md")
    command("check", "--root", small, "--markdown", link)
    assert link.is_symlink() and "Passed" in (tmp_path / "summary.md").read_text()


@pytest.mark.parametrize("name", ["summary", "check", "report"])
def test_no_project_and_an_unknown_scope_are_wrong_calls(small, command, tmp_path, monkeypatch, name):
    monkeypatch.chdir(tmp_path)
    assert command(name).code == command(name, "--root", small, "--scope", "WF-0404").code == 2
    assert not (tmp_path / "reports").exists()
