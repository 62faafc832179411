"""Input that stops a run, or that is left alone: nothing changes, and the message says where and why."""

import json
import os

import pytest

from contextkit.memory.loading import load_snapshot
from contextkit.memory.loading.layout import MAX_FILE_BYTES
from contextkit.migration import Unplaceable, migrate, undo
from contextkit.support.errors import ContextKitError

CARD = "pipeline/backlog/002-bad.md"
PLAN = "memory/workflows/0002-bad/workflow-plan.json"
LIST = "memory/operations/OP-0001-greenhouse/tasks.json"


@pytest.mark.parametrize(
    ("path", "content", "cause"),
    [
        (CARD, "---\nid: 002\nstatus: wontfix\n---\n", "status: 'wontfix' is not a known status"),
        (CARD, "---\nid: 002\ntitle: Cut sho", "no closing ---"),
        (CARD, "", "is empty"),
        (CARD, "---\ntitle: Feijão\n---\n".encode("cp1252"), "is not UTF-8"),
        (CARD, "---\n<<<<<<< HEAD\nid: 2\n=======\nid: 3\n>>>>>>> x\n---\n", "merge conflict"),
        ("pipeline/someday/002-bad.md", "---\nid: 2\ntitle: X\n---\n", "someday/ is not a lane"),
        ("pipeline/state/001/state.json", '{"events": [', "is not valid JSON"),
        (
            PLAN,
            {"schemaVersion": 1, "waves": [{"id": "W1", "tasks": [{}]}]},
            "waves[0].tasks[0].id: is missing",
        ),
        (PLAN, {"schemaVersion": 1}, "waves: is missing"),
        (PLAN, "[" * 100_000, "is nested more than"),
        (LIST, {"schemaVersion": 1, "tasks": [{"id": 1, "status": "meh"}]}, "tasks[0].status: 'meh'"),
        (LIST, {"schemaVersion": 2, "tasks": []}, "schemaVersion: should be 1"),
    ],
    ids=lambda value: str(value)[:30],
)
def test_a_record_that_cannot_be_placed_stops_the_run(old, path, content, cause):
    old.typical().put(path, content)
    before = old.files()
    with pytest.raises(Unplaceable) as refusal:
        migrate(old.root, apply=True)
    assert f"contextkit/{path}" in str(refusal.value) and cause in str(refusal.value)
    assert old.files() == before


def test_the_command_names_every_bad_record_without_a_traceback(old):
    old.card("001", status="meh")
    old.put(PLAN, "")
    result = old.run("migrate", "--apply", "--json")
    assert (result.returncode, result.stdout) == (1, "")
    assert "001-card.md" in result.stderr and PLAN in result.stderr and "Traceback" not in result.stderr


def test_a_file_over_the_size_limit_is_refused(old):
    os.truncate(old.card("001"), MAX_FILE_BYTES + 1)
    with pytest.raises(Unplaceable, match="larger than the limit"):
        migrate(old.root)


@pytest.mark.parametrize(
    ("link", "target"),
    [(CARD, "backlog/9.md"), ("pipeline/backlog", "backlog"), ("pipeline", "."), (PLAN, "backlog/9.md")],
)
def test_a_linked_record_is_not_followed(old, tmp_path, link, target):
    old.put("../../outside/backlog/9.md", "---\ntitle: Hidden words\n---\n")
    (old.platform / link).parent.mkdir(parents=True, exist_ok=True)
    (old.platform / link).symlink_to(tmp_path / "outside" / target)
    with pytest.raises(Unplaceable, match=f"contextkit/{link}: is a link"):
        migrate(old.root, apply=True)


def test_a_linked_attachment_is_not_read_and_comes_back_on_undo(old):
    secret = old.put("../../secret.md", "Hidden words")
    link = old.platform / old.workflow() / "spec.md"
    link.symlink_to(secret)
    old.migrated()
    assert "Hidden" not in old.read("WF-0001", "spec.md") and "spec.md: is a link" in old.warnings
    undo(old.root)
    assert link.readlink() == secret


def test_a_backup_folder_that_leads_out_of_the_project_is_not_written(old, tmp_path):
    (outside := tmp_path / "outside").mkdir()
    (old.typical().platform / "migration-3x").symlink_to(outside)
    with pytest.raises(ContextKitError, match="leads out of the project"):
        migrate(old.root, apply=True)
    assert list(outside.iterdir()) == []


def test_a_manifest_cannot_move_files_outside_the_platform_folder(old):
    old.typical().migrated()
    file = old.platform / "migration-3x/1/manifest.json"
    file.write_text(json.dumps(json.loads(file.read_bytes()) | {"retired": ["contextkit/../src"]}))
    with pytest.raises(ContextKitError, match=r"retired\[0\]: should be a path inside"):
        undo(old.root)


def test_a_project_without_3_x_records_is_left_alone(old):
    old.put("pipeline/backlog/.gitkeep", "")
    old.put("pipeline/devpipeline.md", "Empty board")
    before = set(old.root.rglob("*"))
    assert "nothing of 3.x" in migrate(old.root, apply=True).message
    assert "no migration to undo" in undo(old.root).message
    assert set(old.root.rglob("*")) == before


def test_a_project_that_the_node_program_migrated_is_left_alone(old):
    old.typical().put(".contextdevkit-authority.json", {"authority": "v4", "generationRoot": "/elsewhere"})
    before = old.files()
    assert "The Node program has migrated this project" in migrate(old.root, apply=True).message
    assert old.files() == before


def test_only_the_migrator_reads_3_x(old):
    with pytest.raises(ContextKitError, match="Run `contextkit migrate`"):
        load_snapshot(old.typical().root)
