"""``workflow renumber``, after a merge that git made without a conflict."""

import json
import shutil
from datetime import timedelta

import pytest
from support import adr, codes, editing, files, put

import contextkit
from contextkit import writer
from contextkit.testing import junit
from contextkit.writer.core import disk

NOTE = "contextkit/memory/sessions/2026-01-05-01-go.md"


def create(team, title, number):
    """A workflow that gets WF-0002, with all kinds of reference to it."""
    made = team.history.workflow(title)
    folder = team.scope(made.id).path
    result = f"{folder}/{made.report('run.xml', junit(number))}"
    made.task("Build").finish(evidence=[result])
    made.task("Ship").finish(evidence=[f"{folder}/reports/lost.md"])
    writer.waive(team.root, made.id, "broken-evidence", task_id="T-002", reason="Lost", actor="lead")
    follower = team.history.workflow(f"After {title}", id=f"WF-001{number}", dependencies=[made.id])
    follower.task("Reuse").finish(evidence=["https://example.org/1"]).amend("Better", add=[result])
    adr(team.root, f"000{number}", "proposed", context="platform", governs=made.id)


def governed(team):
    return [path.read_text().split("workflows:")[1].split()[1] for path in sorted(team.root.rglob("ADR-0*"))]


@pytest.mark.parametrize("how", ["merge", "merge --no-commit", "rebase"])
def test_references_follow_the_workflow_of_their_own_branch(team, command, how):
    team.fork(lambda: create(team, "Search", 1), lambda: create(team, "Tax", 2), on="work")
    before = [team.verdicts(name) for name in ("tax", "after-tax")]
    team.git(*how.split(), "main")
    assert "duplicate-id" in codes(contextkit.load(team.root))
    call = command("workflow", "renumber", "tax", "--root", team.root)
    assert (call.code, call.err) == (0, "") and "WF-0013-tax" in call.out
    assert [team.verdicts(name) for name in ("WF-0013", "after-tax")] == before
    assert before == [
        {"Build": ("verified",), "Ship": ("broken", "broken-evidence")},
        {"Reuse": ("verified",)},
    ]
    needs = [team.scope(name).definition.dependencies for name in ("after-search", "after-tax")]
    assert needs == [("WF-0002",), ("WF-0013",)] and governed(team) == ["WF-0002", "WF-0013"]
    found = codes(contextkit.load(team.root))
    assert not codes(contextkit.load(team.root), "error") and not [c for c in found if "projection" in c]
    assert team.rewrites("main") == team.rewrites("work") == []
    assert not writer.renumber_workflow(team.root, "tax").changed


def test_the_later_commits_of_a_rebased_branch_count_as_its_own(team):
    team.git.commit()
    team.git("switch", "-qc", "work")
    team.history.workflow("Tax")
    team.git.commit(at=team.history.now)
    put(team.root, NOTE, "# Go\n\nOn WF-0002.\n")
    team.git.commit(at=team.history.now + timedelta(hours=1))
    team.git("switch", "-q", "main")
    team.history.workflow("Search")
    team.git.commit()
    team.git("rebase", "main", "work")
    assert writer.renumber_workflow(team.root, "tax").warnings == ()
    assert "On WF-0003." in (team.root / NOTE).read_text()


@pytest.fixture
def twins(history):
    """Outside git, `search` and the younger `search-ui` are both WF-0001."""
    history.workflow("Search").task("Rank")
    history.workflow("Search UI").task("Draw")
    writer.move_task(history.root, "search-ui", "T-001", "working", expected_revision=1, actor="agent-1")
    folder = next(history.root.rglob("WF-0002-*"))
    for path, data in files(folder).items():
        (folder / path).write_bytes(data.replace(b"WF-0002", b"WF-0001"))
    folder.rename(folder.with_name("WF-0001-search-ui"))
    return history.root


def test_without_git_only_what_is_certain_changes_and_the_rest_is_named(twins):
    put(twins, NOTE, "# Go\r\nWF-0001-search and WF-0001-search-ui\r\nWF-0001, not WF-00012\r\n")
    done = writer.renumber_workflow(twins, "WF-0001")
    assert done.path.endswith("WF-0002-search-ui") and done.warnings[0].endswith(f"{NOTE}:3")
    assert (
        twins / NOTE
    ).read_bytes() == b"# Go\r\nWF-0001-search and WF-0002-search-ui\r\nWF-0001, not WF-00012\r\n"
    store = json.loads((twins / done.path / "pipeline/tasks.json").read_bytes())
    assert (store["scopeRef"], store["events"][0]["id"]) == ("WF-0002", "WF-0002:T-001:r2")
    assert not codes(contextkit.load(twins), "error") and not list(twins.rglob("*.lock"))


def test_unknown_keys_and_evidence_files_stay_as_they_are(twins):
    folder = next(twins.rglob("WF-0001-search-ui"))
    with editing(folder / "workflow.json") as definition:
        definition["team"] = "web"
    for name in ("reports/qa.md", "spec.md"):
        put(folder, name, "WF-0001 works")
    folder = twins / writer.renumber_workflow(twins, "search-ui", to="WF-0040").path
    assert json.loads((folder / "workflow.json").read_bytes())["team"] == "web"
    assert [(folder / name).read_text() for name in ("reports/qa.md", "spec.md")] == [
        "WF-0001 works",
        "WF-0040 works",
    ]


@pytest.mark.parametrize(
    ("arguments", "code"),
    [(["shop"], 2), (["search", "--to", "WF-7"], 1), (["search", "--to", "WF-00001"], 1)],
)
def test_a_refusal_changes_nothing(twins, command, arguments, code):
    before = files(twins)
    assert command("workflow", "renumber", *arguments, "--root", twins).code == code
    assert files(twins) == before


def test_a_sign_off_is_kept_and_has_to_be_renewed(team, command):
    team.close()
    writer.sign_off(team.root, "shop", actor="lead")
    team.git.commit()
    (warning,) = writer.renumber_workflow(team.root, "shop", to="WF-0005").warnings
    assert "contextkit signoff WF-0005" in warning and team.rewrites("main") == []
    assert command("verify", "WF-0005", "--root", team.root).code == 1


@pytest.mark.parametrize("fails_at", [1, 2, 4, 7])
def test_a_run_that_is_cut_off_is_finished_by_the_next(twins, monkeypatch, fails_at):
    calls, retry_if_in_use = [], disk.retry_if_in_use

    def failing(function, source, target):
        if ".lock" not in f"{source}{target}":
            calls.append(target)
            if len(calls) == fails_at:
                raise OSError(28, "No space left on device")
        return retry_if_in_use(function, source, target)

    with monkeypatch.context() as patch, pytest.raises(writer.WriteFailed):
        patch.setattr(disk, "retry_if_in_use", failing)
        writer.renumber_workflow(twins, "search-ui")
    assert writer.renumber_workflow(twins, "search-ui").path.endswith("WF-0002-search-ui")
    assert not [code for code in codes(contextkit.load(twins)) if code != "missing-reports-folder"]
    assert not list(twins.rglob("*.edited-*"))


def test_the_file_of_a_workflow_with_the_same_slug_does_not_make_old_evidence_new(team):
    def create(text):
        made = team.history.workflow("Search")
        made.task("Rank").finish(evidence=made.report("seen.md", text)).reject("Too slow")

    team.merge(lambda: create("Seen on main"), lambda: create("Seen on work"))
    team.resolve()
    team.git.commit()
    for name in ("WF-0002", "WF-0003"):
        team.task("Rank", name).move("working", "testing")
        with pytest.raises(writer.Refused, match="fresh evidence"):
            revision = team.scope(name).store.revision
            writer.move_task(
                team.root,
                name,
                "T-001",
                "done",
                evidence_refs=["reports/seen.md"],
                expected_revision=revision,
            )


def test_the_shared_id_of_a_package_that_was_copied_means_the_copy(history):
    history.workflow("Shop").task("Cards")
    folder = next(history.root.rglob("WF-0001-shop"))
    shutil.copytree(folder, folder.with_name("WF-0001-shop-2"))
    assert writer.renumber_workflow(history.root, "WF-0001").path.endswith("WF-0002-shop-2")
    assert folder.is_dir() and not codes(contextkit.load(history.root), "error")


@pytest.mark.parametrize("stops_at", ["remove", "move"])
def test_a_record_that_names_the_folder_is_whole_wherever_a_run_is_cut_off(team, monkeypatch, stops_at):
    tax = team.history.workflow("Tax", id="WF-0007")
    task = tax.task("Add").finish()
    task.amend("More", add=[f"{team.scope('tax').path}/{tax.report('notes.md', 'Seen')}"])
    with monkeypatch.context() as patch, pytest.raises(ZeroDivisionError):
        patch.setattr(disk, stops_at, lambda *_: 1 / 0)
        writer.renumber_workflow(team.root, "tax", to="WF-0009")
    assert "record-altered" not in codes(contextkit.load(team.root))
    writer.renumber_workflow(team.root, "tax", to="WF-0009")
    (record,) = team.file("reports/records", "tax").iterdir()
    assert "WF-0009-tax/reports/notes.md" in record.read_text() and "WF-0009-tax" in record.parts
