"""What a parser would drop, a walk would miss or a link would reach."""

import json
import os
import re
import shutil

import pytest
from support import codes, editing, find, put, store

import contextkit
from contextkit import ContextKitError, writer
from contextkit.memory.loading import find_layout, load_snapshot
from contextkit.memory.loading.misplaced_files import taken_numbers
from contextkit.memory.loading.parsing import has_string_count
from contextkit.memory.models.findings import InvalidAuthority
from contextkit.memory.models.tasks import is_rejection

MEMORY = "contextkit/memory"


@pytest.mark.parametrize(
    "pattern",
    [
        "WF-0002-*/pipeline/tasks.json",
        "WF-0002-*/workflow.json",
        "WF-0002-*/workflow-state.json",
        "batch.json",
        "business.json",
        "owner-preferences.json",
    ],
)
def test_any_repeated_key_is_an_error_with_its_line(small, pattern):
    file = find(small, pattern)
    lines = file.read_text("utf-8").split("\n")
    repeatable = [n for n, line in enumerate(lines) if re.match(r' *"\w+": [^\[{].*,$', line)]
    for number in repeatable[:: len(repeatable) // 8 + 1]:
        again = lines[number].replace('":', '"\t:', 1)
        file.write_text("\n".join([*lines[: number + 1], again, *lines[number + 1 :]]), "utf-8")
        error = next(found for found in load_snapshot(small).findings if found.severity == "error")
        assert (error.code, error.line) == ("repeated-key", number + 2)
        assert f"of line {number + 1}," in error.message


def test_two_events_run_together_by_a_merge_stop_every_write(small):
    file = store(small, "WF-0002")
    file.write_text(file.read_text("utf-8").replace("\n    },\n    {", ",", 1), "utf-8")
    damaged = file.read_bytes()
    assert len(json.loads(damaged)["events"]) == 1
    with pytest.raises(ContextKitError, match="repeats the key"):
        writer.add_task(small, "WF-0002", title="More", expected_revision=4)
    assert file.read_bytes() == damaged


def test_the_quick_count_fits_a_clean_store_whatever_its_texts_hold(history):
    scope = history.workflow("Odd")
    scope.task('C:\\ "x": \\', acceptance=['"', "\\"], batch_id="b").move(
        "working", note='\\"', evidence=["e"]
    )
    count = load_snapshot(history.root).scopes[0].store.string_count()
    assert [has_string_count(store(history.root).read_bytes(), n) for n in (count, count - 1)] == [
        True,
        False,
    ]


def test_two_events_with_one_revision_are_reported_and_both_count(small):
    with editing(store(small, "WF-0002")) as content:
        content["events"][1]["revision"] = content["events"][0]["revision"]
    project = contextkit.load(small, scope="WF-0002")
    assert "shared-revision" in codes(project, "warning") and len(project.events) == 2


def test_conflict_markers_name_the_command_that_resolves_them(small):
    store(small).write_text("<<<<<<< HEAD\n{}\n=======\n{}\n>>>>>>> other\n")
    assert "`contextkit resolve`" in contextkit.load(small).errors[0].message


@pytest.mark.parametrize(
    ("pattern", "place", "prefix", "number"),
    [
        ("WF-0002-*", "workflows/done/2026/WF-0002-search", "WF", 2),
        ("WF-0002-*", "archive/search", "WF", 2),
        ("WF-0002-*", "batches/WF-0002-search", "WF", 2),
        ("WF-0002-*", "operations/OP-0001-upkeep/workflows/done/WF-0002-search", "WF", 2),
        ("WF-0002-*", "operations/OP-0001-upkeep/WF-0002-search", "WF", 2),
        ("WF-0002-*", "operations/OP-0001-upkeep/done/WF-0001-checkout/WF-0002-search", "WF", 2),
        ("BATCH-0001-*", "batches/old/BATCH-0001-chores", "BATCH", 1),
        ("BATCH-0001-*", "workflows/BATCH-0001-chores", "BATCH", 1),
        ("BIZ-0001-*", "business/closed/BIZ-0001-shop", "BIZ", 1),
    ],
)
def test_a_record_in_another_place_is_an_error_and_keeps_its_id(small, pattern, place, prefix, number):
    (target := small / MEMORY / place).parent.mkdir(parents=True, exist_ok=True)
    find(small, pattern).rename(target)
    snapshot = load_snapshot(small)
    assert [found.path for found in snapshot.findings if found.code == "stray-record"] == [
        f"{MEMORY}/{place}"
    ]
    assert f"{MEMORY}/{place}" in snapshot.unreadable
    assert max(taken_numbers(small / MEMORY, prefix)) == number


def test_a_package_in_a_sub_folder_fails_the_gate_and_its_id_is_not_given_again(history, command):
    history.workflow("Old")
    (target := history.root / MEMORY / "workflows/done/2026/WF-0001-old").parent.mkdir(parents=True)
    find(history.root, "WF-0001-*").rename(target)
    assert command("check", "--root", history.root).code == 1
    assert history.workflow("New").id == "WF-0002"


@pytest.mark.parametrize(
    "name",
    [
        "decisions/platform/ADR-0007-queue.md",
        "decisions/0007-queue.adoc",
        "sessions/2026/2026-01-06-02-more.md",
        "owner-preferences.json",
        "runs/old/ship/state.json",
        "workflows/WF-0007-away.zip",
        "workflows/WF-0007-half/prd.md",
        "workflows/.old/WF-0007-x/workflow.json",
        "workflows/WF-0002-search/backup/tasks.json",
    ],
)
def test_what_only_resembles_a_record_is_a_warning(small, name):
    put(small, f"{MEMORY}/{name}", "{}")
    project = contextkit.load(small)
    assert "stray-record" in codes(project, "warning") and project.errors == []


@pytest.mark.parametrize(
    "name",
    [
        "workflows/_TEMPLATE/workflow-state.json",
        "workflows/.workflow-create-a1b2c3/workflow.json",
        "workflows/WF-0002-search/reports/old/tasks.json",
        "workflows/WF-0002-search/notes.md",
        "decisions/_templates/adr-1.md",
    ],
)
def test_templates_scratch_and_report_files_are_no_strays(small, name):
    put(small, f"{MEMORY}/{name}", "{}")
    assert "stray-record" not in codes(contextkit.load(small))


def test_a_dropped_reports_folder_is_a_warning_that_its_remedy_ends(small):
    shutil.rmtree(folder := find(small, "WF-0002-*/reports"))
    assert "missing-reports-folder" in codes(contextkit.load(small), "warning")
    put(folder, ".gitkeep", "")
    assert "missing-reports-folder" not in codes(contextkit.load(small))


@pytest.mark.parametrize(
    "pattern", ["WF-0001-*/reports/qa.md", "WF-0001-*/index.md", "WF-0001-*/workflow.json", "*-start.md"]
)
def test_a_link_never_brings_in_another_file_of_the_project(small, command, pattern):
    secret = put(small, ".env", "# TOKEN=hunter2\n")
    (link := find(small, pattern)).unlink()
    link.symlink_to(secret)
    project = contextkit.load(small)
    shown = [project.table(name).to_csv() for name in ("findings", "projections", "sessions", "evidence")]
    shown += command("workflow", "load", "WF-0001", "--all-reports", "--root", small)[1:]
    assert "TOKEN" not in "".join(shown) and "leads out of the memory folder" in "".join(shown)


@pytest.mark.parametrize("linked", ["contextkit", MEMORY])
def test_a_linked_memory_folder_changes_nothing(small, linked):
    before = contextkit.load(small, now="2026-02-01")
    figures, findings = before.summary(), before.validate()
    (small / linked).symlink_to((small / linked).rename(small / "kept"))
    after = contextkit.load(small, now="2026-02-01")
    assert (after.summary(), after.validate()) == (figures, findings)


def test_a_memory_folder_linked_to_the_whole_project_is_refused(tmp_path):
    (tmp_path / "contextkit").mkdir()
    (tmp_path / MEMORY).symlink_to(tmp_path)
    with pytest.raises(InvalidAuthority, match="is a link"):
        find_layout(tmp_path)


@pytest.mark.parametrize(
    ("before", "after", "actor", "expected"),
    [
        ("testing", "backlog", "lead", True),
        ("done", "backlog", "lead", True),
        ("testing", "working", "qa", True),
        ("testing", "working", "agent-1", False),
        ("blocked", "working", "qa", False),
        ("working", "backlog", "qa", False),
    ],
)
def test_what_a_rejection_is(before, after, actor, expected):
    assert is_rejection(before, after, actor) is expected


def test_the_rejection_of_4_0_0_counts_with_its_feedback(corpus):
    cycles = contextkit.load(corpus / "older-versions/qa-reject-by-4.0.0").cycles
    assert cycles["outcome"].tolist().count("rejected") == cycles["feedback"].count() == 1


def test_a_stray_that_is_asked_for_by_id_says_where_it_lies(small, command):
    package = store(small, "WF-0002").parents[1]
    (archive := small / MEMORY / "workflows/done/2026").mkdir(parents=True)
    shutil.move(package, archive)
    for words in (("task", "list", "--scope"), ("workflow", "status"), ("digest", "--scope")):
        done = command(*words, "WF-0002", "--root", small)
        assert done.code == 1 and "done/2026" in done.err
        assert command(*words, "WF-000", "--root", small).code == 2


def test_an_unreadable_state_is_counted_as_of_unknown_status(small, command):
    find(small, "WF-0002-*/workflow-state.json").write_text("{")
    assert re.search(r"^Workflows .*, 1 of unknown status$", repr(contextkit.load(small)), re.MULTILINE)
    assert "state     could not be read" in command("workflow", "status", "WF-0002", "--root", small).out


def test_a_file_that_grows_after_it_was_measured_is_read_whole(small, monkeypatch):
    layout, file, lstat = find_layout(small), store(small, "WF-0002"), os.lstat
    longer = file.read_bytes() + b" " * 3_000_000

    def then_replaced(path):
        info = lstat(path)
        file.write_bytes(longer)
        return info

    with monkeypatch.context() as patch:
        patch.setattr(os, "lstat", then_replaced)
        assert layout.read_bytes(file, located=True) == longer


def test_the_order_of_stored_events_changes_no_table(small):
    before = contextkit.load(small)
    with editing(store(small, "WF-0002")) as content:
        content["events"].reverse()
    after = contextkit.load(small)
    assert after.events.equals(before.events) and after.tasks.equals(before.tasks)
    assert after.snapshot.findings == before.snapshot.findings
