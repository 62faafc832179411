"""Working beside people and the Node program: nothing of theirs is lost, and nothing is misreported."""

import json
import os
import shutil

import pytest
from support import editing, put

from contextkit import RevisionConflict, writer
from contextkit.memory.models.findings import InvalidAuthority
from contextkit.writer.core import disk

PROMPT = "CONTINUATION-PROMPT.md"
NOTE = b"\nRing the supplier on Monday.\n"


def append(path, note=NOTE):
    path.write_bytes(path.read_bytes() + note)
    return path.read_bytes()


@pytest.mark.parametrize("name", ["index.md", "pipeline/tasks.md", PROMPT])
@pytest.mark.parametrize("line", ["task move T-001 working --expect-revision 1", "sync"])
def test_an_edited_projection_is_copied_before_it_is_replaced(bench, command, name, line):
    bench.add()
    edited = append(bench.folder / name)
    call = command(*line.split(), "--scope", "demo", "--root", bench.root)
    assert call.code == 0
    assert (bench.root / call.err.split()[-1]).read_bytes() == edited
    assert NOTE not in (bench.folder / name).read_bytes()
    bench.assert_sound()


@pytest.mark.parametrize("name", ["index.md", PROMPT])
def test_a_stale_projection_is_copied_only_if_it_was_also_edited(bench, name):
    bench.add()
    stale = (bench.folder / name).read_bytes()
    bench.move("T-001", "working")
    (bench.folder / name).write_bytes(stale.replace(b"\n", b"\r\n"))
    assert bench.move("T-001", "testing").created == ()
    (bench.folder / name).write_bytes(stale + NOTE)
    assert len(bench.move("T-001", "working").created) == 1


def test_each_edit_gets_its_own_copy_which_is_named_where_the_package_ends_up(bench):
    bench.conclude()
    append(bench.folder / "index.md", b"One")
    writer.sync(bench.root)
    edited = append(bench.folder / "index.md", b"Two")
    (kept,) = (warning for warning in bench.complete().warnings if "is kept in" in warning)
    assert "/done/" in kept and (bench.root / kept.split()[-1]).read_bytes() == edited
    assert len(list(bench.folder.glob("index.edited-*.md"))) == 2


def test_an_edit_made_after_a_write_was_cut_off_is_kept_by_the_repeat(bench):
    bench.add()
    board = bench.folder / "pipeline" / "tasks.md"
    old = board.read_bytes()
    bench.update("T-001", title="New")
    board.write_bytes(old + NOTE)
    os.utime(board, (bench.store.stat().st_mtime + 5,) * 2)
    (copy,) = bench.update("T-001", title="New", expected_revision=1).created
    assert (bench.folder / copy).read_bytes() == old + NOTE


def test_a_hand_written_index_is_copied_by_sync(bench):
    put(bench.memory, "SESSIONS.md", "# Our sessions\n\nMonday: planning.\n")
    result = writer.sync(bench.root)
    assert (bench.root / result.warnings[0].split()[-1]).read_text().endswith("Monday: planning.\n")
    assert writer.sync(bench.root).written == ()


def test_no_write_touches_a_file_with_a_repeated_key(bench):
    bench.add()
    operation = bench.root / writer.create_operation(bench.root, "Pumps").path / "operation.json"
    writer.create_business(bench.root, "Seeds", kind="FEATURE")
    writer.set_preference(bench.root, "qa.depth", "deep", expected_revision=0)
    for path, call in (
        (bench.store, lambda: writer.add_task(bench.root, "demo", "x", expected_revision=1)),
        (bench.folder / "workflow-state.json", lambda: writer.advance_workflow(bench.root, "demo")),
        (operation, lambda: writer.confirm_business_link(bench.root, "pumps", "seeds")),
        (
            bench.memory / "preferences" / "owner-preferences.json",
            lambda: writer.reset_preferences(bench.root, expected_revision=1),
        ),
    ):
        whole = path.read_bytes()
        path.write_bytes(whole.replace(b'"schemaVersion"', b'"schemaVersion": 9,\n"schemaVersion"', 1))
        bench.refuses(InvalidAuthority, rf"{path.name}:\d+: .*schemaVersion", call)
        path.write_bytes(whole)


def race(monkeypatch, path, change, *, after=True):
    """Let another program change a JSON file, without a lock, just after or before we replace it."""
    before, real, pending = json.loads(path.read_bytes()), os.replace, [change]

    def theirs():
        if pending:
            with editing(path) as found:
                found.update(pending.pop()(before, dict(found)))

    def replace(source, target):
        real(source, target)
        if target == path:
            theirs()

    if after:
        monkeypatch.setattr(os, "replace", replace)
    else:
        monkeypatch.setattr(disk, "make_folders", lambda *_: theirs())


def test_a_write_that_the_node_program_built_on_is_no_conflict(bench, monkeypatch):
    race(monkeypatch, bench.folder / "workflow-state.json", lambda *_: {"revision": 2, "phase": "spec"})
    result = writer.advance_workflow(bench.root, "demo", expected_revision=0)
    assert (result.revision, bench.scope.state.phase) == (1, "spec")
    assert "just after our write" in result.warnings[0]


@pytest.mark.parametrize("after", [False, True])
@pytest.mark.parametrize("revision", [10, 11])
def test_after_a_conflict_nothing_of_ours_is_kept(bench, monkeypatch, after, revision):
    bench.conclude()
    bench.complete()
    state, before = bench.folder / "workflow-state.json", bench.tree()
    race(monkeypatch, state, lambda old, _: old | {"revision": revision, "by": "them"}, after=after)
    with pytest.raises(RevisionConflict, match="another program"):
        bench.reject("T-001")
    after = bench.tree()
    assert after.keys() == before.keys()
    assert [path.rpartition("/")[2] for path in after if after[path] != before[path]] == [state.name]
    assert bench.scope.status == "done"


def test_a_link_that_is_written_over_is_a_conflict_and_one_that_is_built_on_is_not(bench, monkeypatch):
    file = bench.root / writer.create_operation(bench.root, "Pumps").path / "operation.json"
    writer.create_business(bench.root, "Seeds", kind="FEATURE")
    with monkeypatch.context() as patch, pytest.raises(RevisionConflict):
        race(patch, file, lambda old, _: old | {"urgency": "high"})
        writer.confirm_business_link(bench.root, "pumps", "seeds")
    race(monkeypatch, file, lambda *_: {"urgency": "low"})
    assert writer.confirm_business_link(bench.root, "pumps", "seeds").owner == "BIZ-0001"


def test_an_id_in_a_sub_folder_is_not_issued_again(bench):
    operation = bench.root / writer.create_operation(bench.root, "Pumps").path
    for folder, archive in ((bench.folder, "workflows/done/2026-q1"), (operation, "operations/old")):
        (bench.memory / archive).mkdir()
        folder.rename(bench.memory / archive / folder.name)
    assert writer.create_workflow(bench.root, "next").id == "WF-0002"
    assert writer.create_operation(bench.root, "Valves").id == "OP-0002"
    bench.refuses(writer.Refused, "WF-0001 is taken", writer.create_workflow, bench.root, "x", id="WF-0001")


def test_our_own_wording_of_the_prompt_is_announced_once_with_the_command_that_settles_it(bench, command):
    assert (
        "`node cdx.mjs workflow render WF-0002`"
        in command("workflow", "create", "x", "--root", bench.root).err
    )
    assert bench.add().warnings == ()
    (bench.folder / PROMPT).unlink()
    assert "workflow render WF-0001" in bench.add().warnings[0]


@pytest.mark.parametrize("stub", [None, b"# Continue WF-0001\n\nRead the manifest first.\n"])
def test_the_optional_prompt_of_an_older_package_is_left_as_it_is(bench, stub):
    with editing(bench.folder / "context-manifest.json") as manifest:
        manifest.update(schemaVersion=1, required=manifest["required"][:-1], optional=[PROMPT, "reports/"])
    (bench.folder / PROMPT).write_bytes(stub) if stub else (bench.folder / PROMPT).unlink()
    assert bench.add().written == ("pipeline/tasks.json", "index.md", "pipeline/tasks.md")
    writer.advance_workflow(bench.root, "demo", expected_revision=0)
    bench.refuses(
        RevisionConflict, "revision 1", writer.advance_workflow, bench.root, "demo", expected_revision=0
    )
    assert writer.sync(bench.root).written == ()
    assert bench.tree().get(f"{bench.scope.path}/{PROMPT}") == stub


@pytest.mark.parametrize("name", ["prompt-made-by-4.0.2", "qa-reject-by-4.0.0", "adr-made-by-4.0.2"])
def test_projects_of_older_versions_take_writes_and_need_no_copies(copy_of, name):
    root = copy_of(f"older-versions/{name}")
    assert writer.sync(root).created == ()
    made = writer.create_workflow(root, "later")
    assert writer.advance_workflow(root, "WF-0001").changed and made.changed


def test_init_after_the_node_installer_changes_nothing_in_the_memory(copy_of, command):
    root = copy_of("fresh-install")
    put(root, "CLAUDE.md", "The installer's instructions\n")
    assert (writer.init_project(root).written, command("init", "--root", root).err) == (("CLAUDE.md",), "")


def test_init_without_the_node_installer_says_what_that_would_cost(tmp_path, command):
    assert "before you run its installer" in command("init", "--root", tmp_path).err


@pytest.mark.skipif(os.name == "nt", reason="needs links")
def test_a_memory_folder_that_is_a_link_inside_the_project_is_written_to(bench):
    bench.memory.symlink_to(shutil.move(bench.memory, bench.root / "records"))
    bench.conclude()
    bench.complete()
    writer.init_project(bench.root)
    assert writer.create_workflow(bench.root, "next").path == "contextkit/memory/workflows/WF-0002-next"
    assert (bench.root / "records/workflows/done/WF-0001-demo/reports/final.md").is_file()
