"""Applying, interrupting, resuming and undoing."""

import errno
import json
import os
import shutil
import signal
from contextlib import contextmanager
from itertools import count
from pathlib import Path

import pytest
from support import modified_times

from contextkit import writer
from contextkit.memory.loading import load_snapshot
from contextkit.memory.migration import steps
from contextkit.migration import migrate, undo
from contextkit.support.errors import ContextKitError, RevisionConflict
from contextkit.writer.core import disk


@contextmanager
def at_rename(number, action):
    """Run ``action`` just before the rename with that number. Yields the list of renames so far."""
    renames = []

    def counting(real):
        def rename(*paths, **options):
            renames.append(paths)
            if len(renames) == number:
                action()
            return real(*paths, **options)

        return rename

    with pytest.MonkeyPatch.context() as patch:
        for name in ("rename", "replace"):
            patch.setattr(os, name, counting(getattr(os, name)))
        patch.setattr(disk, "rename_exclusively", counting(disk.rename_exclusively))
        yield renames


@contextmanager
def before_moving(name, action):
    """Run ``action`` just before the first move from or to a path with that last part."""
    real, pending = disk.move, [action]

    def move(layout, source, target):
        if pending and name in (source.name, target.name):
            pending.pop()()
        real(layout, source, target)

    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(disk, "move", move)
        yield


def ctrl_c():
    raise KeyboardInterrupt


def copies(old, old_project, last):
    for number in range(1, last + 1):
        yield number, old_project(shutil.copytree(old.root, old.root.with_name(str(number))))


def interrupt_halfway(old):
    with before_moving("pipeline", ctrl_c), pytest.raises(KeyboardInterrupt):
        migrate(old.root, apply=True)


def test_the_plan_changes_nothing_and_is_what_apply_does(old):
    before = old.typical().files()
    plan = old.run("migrate")
    assert plan.returncode == 0 and "T-N1" in plan.stdout and "Would migrate 3 tasks" in plan.stdout
    planned = json.loads(old.run("migrate", "--json").stdout)
    assert old.files() == before
    applied = json.loads(old.run("migrate", "--apply", "--json").stdout)
    assert (planned["action"], applied["action"]) == ("planned", "applied")
    stored = json.loads((old.platform / "migration-3x/1/manifest.json").read_bytes())
    assert planned["manifest"] == applied["manifest"] == stored


def test_the_backup_and_manifest_account_for_every_source(old):
    before = old.typical().files()
    old.migrated()
    after, manifest = old.files(), old.outcome.manifest
    gone = {path for path in before if after.get(path) != before[path]}
    assert gone and gone <= manifest.originals.keys()
    for path in manifest.originals:
        assert (
            after[f"contextkit/migration-3x/1/originals/{path.removeprefix('contextkit/')}"] == before[path]
        )
    assert sorted(record.legacy_id for record in manifest.records) == ["001", "N1", "W1-T1"]


def test_a_second_apply_changes_nothing(old):
    old.typical().migrated()
    before = modified_times(old.root)
    assert migrate(old.root, apply=True).action == "none"
    assert modified_times(old.root) == before


def test_the_migrated_project_can_be_moved_and_undone_there(old, old_project):
    before = old.typical().files()
    old.migrated()
    assert not any(old.root.name.encode() in data for data in old.files().values())
    moved = old_project(old.root.rename(old.root.with_name("elsewhere")))
    assert sum(len(scope.tasks) for scope in load_snapshot(moved.root).scopes) == 3
    assert moved.run("migrate", "--undo").returncode == 0
    assert moved.files() == before


def test_cards_without_a_memory_folder_are_found_from_a_subfolder(old, monkeypatch):
    shutil.rmtree(old.platform / "memory")
    monkeypatch.chdir(old.card("001").parent.parent.parent)
    assert migrate(apply=True).action == "applied"
    assert len(load_snapshot(old.root).scopes[0].tasks) == 1


@pytest.mark.parametrize("way", ["resume", "undo"])
def test_ctrl_c_at_any_step_of_apply_leaves_no_lock_and_a_way_on(old, old_project, way):
    before = old.typical().files()
    _, whole = next(copies(old, old_project, 1))
    with at_rename(0, None) as renames:
        migrate(whole.root, apply=True)
    expected = whole.files() if way == "resume" else before
    shutil.rmtree(whole.root)
    assert len(renames) > 6
    for number, project in copies(old, old_project, len(renames)):
        with at_rename(number, ctrl_c), pytest.raises(KeyboardInterrupt):
            migrate(project.root, apply=True)
        assert list(project.root.rglob("*.lock")) == []
        migrate(project.root, apply=True) if way == "resume" else undo(project.root)
        assert project.files() == expected


@pytest.mark.parametrize("way", ["resume", "undo"])
def test_ctrl_c_at_any_step_of_undo_leaves_a_way_on(old, old_project, way):
    before = old.typical().files()
    old.migrated()
    with at_rename(0, None) as renames:
        undo(shutil.copytree(old.root, old.root.with_name("rehearsal")))
    for number, project in copies(old, old_project, len(renames)):
        with at_rename(number, ctrl_c), pytest.raises(KeyboardInterrupt):
            undo(project.root)
        migrate(project.root, apply=True) if way == "resume" else undo(project.root)
        assert project.files() == (old.files() if way == "resume" else before)


@pytest.mark.skipif(not hasattr(os, "fork"), reason="needs fork")
@pytest.mark.filterwarnings("ignore:.*fork.*:DeprecationWarning")
@pytest.mark.parametrize("way", ["resume", "undo"])
def test_a_kill_at_any_step_needs_no_help(old, old_project, way):
    before = old.typical().files()
    whole = old_project(shutil.copytree(old.root, old.root.with_name("whole")))
    migrate(whole.root, apply=True)
    for number in count(1):
        project = old_project(shutil.copytree(old.root, old.root.with_name(str(number))))
        if not (child := os.fork()):
            try:
                with at_rename(number, lambda: os.kill(os.getpid(), signal.SIGKILL)):
                    migrate(project.root, apply=True)
            finally:
                os._exit(0)
        if os.waitpid(child, 0)[1] == 0:
            break
        migrate(project.root, apply=True) if way == "resume" else undo(project.root)
        kept = {path: data for path, data in project.files().items() if ".project.lock" not in path}
        assert kept == (whole.files() if way == "resume" else before)
        assert writer.create_batch(project.root, "Next").id.startswith("BATCH-")
    assert number > 10


@pytest.mark.parametrize("is_finished_first", [False, True])
def test_a_run_that_release_0_2_1_left_interrupted_is_finished_or_undone(old, is_finished_first):
    stored = json.loads(Path(__file__).with_name("interrupted_by_0.2.1.json").read_bytes())
    for path, text in stored.items():
        old.put(path, text)
    if is_finished_first:
        assert migrate(old.root, apply=True).action == "resumed"
        assert [task.status for task in load_snapshot(old.root).scopes[0].tasks] == ["working"]
    undo(old.root)
    card = "pipeline/working/001-card.md"
    assert old.files() == {
        "contextkit/memory/GLOSSARY.md": b"Words\n",
        f"contextkit/{card}": stored[f"migration-3x/1/originals/{card}"].encode(),
    }


def test_a_full_disk_while_staging_changes_nothing(old, monkeypatch):
    before, real = old.typical().files(), disk.create_folder

    def fill_up(layout, folder, files):
        if "batch.json" in files:
            raise OSError(errno.ENOSPC, "No space left on device")
        real(layout, folder, files)

    monkeypatch.setattr(disk, "create_folder", fill_up)
    with pytest.raises(OSError, match="No space"):
        migrate(old.root, apply=True)
    assert old.files() == before


@pytest.mark.parametrize("step", ["pipeline", "BATCH-0001-v3-ownerless"])
def test_a_run_whose_staging_area_was_deleted_can_be_undone(old, step):
    before = old.typical().files()
    real = steps.forward

    def forward(*arguments):
        with before_moving(step, ctrl_c):
            yield from real(*arguments)

    with pytest.MonkeyPatch.context() as patch, pytest.raises(KeyboardInterrupt):
        patch.setattr(steps, "forward", forward)
        migrate(old.root, apply=True)
    shutil.rmtree(old.platform / "migration-3x/staged")
    undo(old.root)
    assert old.files() == before


def test_an_interrupted_run_never_reads_as_a_smaller_project(old):
    old.typical()
    interrupt_halfway(old)
    for use in (load_snapshot, migrate, writer.sync):
        with pytest.raises(ContextKitError, match="was interrupted"):
            use(old.root)


def test_a_lock_from_another_machine_can_be_broken_during_an_interrupted_run(old):
    interrupt_halfway(old.typical())
    old.put("memory/.project.lock/owner.json", {"pid": 1})
    assert len(writer.break_lock(old.root)) == 1
    assert migrate(old.root, apply=True).action == "resumed"


@pytest.mark.parametrize("id", ["001", "002"])
def test_a_card_written_during_the_run_stops_it_and_is_not_lost(old, id):
    before = old.typical().files()
    late = before_moving("pipeline", lambda: old.card(id, "working", title="Late"))
    with late, pytest.raises(RevisionConflict) as stop:
        migrate(old.root, apply=True)
    assert f"{id}-card.md" in str(stop.value)
    assert old.files().keys() == {*before, f"contextkit/pipeline/working/{id}-card.md"}
    assert old.migrated()[f"BATCH-0001/T-{id}"].title == "Late"


def test_a_card_written_after_the_run_is_reported_and_migrates_next(old):
    old.typical().migrated()
    old.card("002")
    assert load_snapshot(old.root).unreadable == ("contextkit/pipeline/backlog",)
    with pytest.raises(ContextKitError, match="contextkit/pipeline"):
        undo(old.root)
    assert "BATCH-0002/T-002" in old.migrated()


def test_a_result_that_the_loader_rejects_is_not_put_in_place(old):
    before = old.typical().files()
    real = steps.load_snapshot

    def damaged(root):
        next(root.rglob("workflow-state.json")).write_text("{}")
        return real(root)

    with pytest.MonkeyPatch.context() as patch, pytest.raises(ContextKitError, match=r"workflow-state\.json"):
        patch.setattr(steps, "load_snapshot", damaged)
        migrate(old.root, apply=True)
    assert old.files() == before


@pytest.mark.parametrize("work", ["move", "report", "relocate", "lose the backup"])
def test_undo_never_discards_later_work(old, work):
    old.typical().migrated()
    package = old.root / old.scopes["WF-0001"].path
    if work == "move":
        writer.move_task(old.root, "WF-0001", "T-W1-T1", "working", expected_revision=0, actor="human")
    elif work == "report":
        (package / "reports/new.md").write_text("Sprouted")
    elif work == "relocate":
        package.parent.rename(package.parent.with_name("done"))
    else:
        shutil.rmtree(old.platform / "migration-3x/1/originals")
    before = old.files()
    with pytest.raises(ContextKitError, match="WF-0001-seeds"):
        undo(old.root)
    assert old.files() == before


def test_work_done_while_undoing_is_kept(old):
    old.typical().migrated()
    note = old.root / old.scopes["WF-0001"].path / "note.md"
    late = before_moving("unfinished.json", lambda: note.write_text("Just now"))
    with late, pytest.raises(ContextKitError, match=r"note\.md"):
        undo(old.root)
    assert note.read_text() == "Just now" and load_snapshot(old.root).unreadable == ()


@pytest.mark.parametrize("empty", [None, "batches", "workflows", "workflows/done"])
def test_undo_takes_away_the_folders_that_the_run_made_and_no_others(old, empty):
    old.card("001")
    owner = old.operation()
    old.workflow(f"{owner}/workflows/0001-seeds", state={"overallStatus": "done"})
    old.workflow("memory/business/notes/workflows/0002-roots", state={"overallStatus": "done"})
    if empty:
        (old.platform / "memory" / empty).mkdir(parents=True)
    before = set(old.root.rglob("*"))
    migrate(old.root, apply=True)
    assert (old.platform / owner / "done").is_dir() and (old.platform / "memory/workflows/done").is_dir()
    undo(old.root)
    assert set(old.root.rglob("*")) == before


def test_undo_keeps_a_folder_that_the_run_made_if_later_work_is_in_it(old):
    old.card("001")
    old.migrated()
    later = writer.create_batch(old.root, "Later").id
    undo(old.root)
    assert [scope.id for scope in load_snapshot(old.root).scopes] == [later]


def test_undo_leaves_other_later_work_in_place(old):
    before = old.typical().files()
    old.migrated()
    old.put("memory/sessions/2026-05-02-01-later.md", "# Later")
    undo(old.root)
    assert old.files() == before | {"contextkit/memory/sessions/2026-05-02-01-later.md": b"# Later"}


@pytest.mark.skipif(os.name == "nt", reason="Windows has no permission bits")
def test_a_private_file_stays_private(old):
    (old.platform / old.workflow() / "prd.md").chmod(0o600)
    old.migrated()
    assert (old.root / old.scopes["WF-0001"].path / "prd.md").stat().st_mode & 0o777 == 0o600
