"""A release is the difference between two commits, in real repositories."""

import shutil
from datetime import UTC, date, datetime

import pytest
import tagged_sample
from markdown_it import MarkdownIt
from repositories import Git
from support import HOSTILE, editing, find, store

from contextkit import ContextKitError, conclusions, writer
from contextkit.analysis.project.release import Release
from contextkit.memory.loading.layout import MARKER
from contextkit.testing import History, ScopeBuilder, TaskBuilder, junit


class Team:
    """A project with one task done at v1 and two to do."""

    def __init__(self, top, folder=""):
        self.root, self.git = top / folder, Git.init(top)
        self.root.mkdir(parents=True, exist_ok=True)
        self.history = History(self.root)
        self.scope = self.history.workflow("Shop")
        self.old, self.new, self.spare = map(self.scope.task, ["Old", "New", "Spare"])
        self.old.finish(evidence=["pytest: 3 passed"])
        self.tag("v1")

    def commit(self, message="Work", *files):
        for name in files:
            (path := self.git.folder / name).parent.mkdir(parents=True, exist_ok=True)
            path.write_text(f"x = {message!r}\n")
        return self.git.commit(message, at=self.history.tick())

    def tag(self, name):
        self.commit()
        self.git("tag", name)

    def prove(self, task):
        task.move("working")
        (self.root / "test_new.py").write_text("def test_new():\n    assert new()\n")
        self.commit(f"WF-0001 {task.id}", "new.py")
        run = junit(["test_new.py::test_new"], at=self.history.tick())
        task.move("testing").move("done", evidence=[self.scope.report("run.xml", run)])
        self.commit()


@pytest.fixture
def team(tmp_path):
    return Team(tmp_path / "repository")


def rows(table, *columns):
    return [row if len(row) > 1 else row[0] for row in table[list(columns)].itertuples(False, None)]


def untracked(root, **ends):
    return rows(Release(root, **ends).commits_without_task, "subject")


def test_each_part_of_the_sample(tmp_path):
    release = Release(tagged_sample.build(tmp_path))
    assert rows(release.finished, "title", "grade", "again", "tested", "criteria") == [
        ("Keep the basket", "verified", True, 1, 1),
        ("Validate postcodes", "verified", False, 1, 1),
        ("Send the receipt", "verified", False, 1, 2),
        ("Search by email", "asserted", False, 0, 0),
        ("Page the results", "broken", False, 0, 0),
    ]
    assert rows(release.concerns, "title", "rule", "waived") == [
        ("Page the results", "broken-evidence", True),
        ("Send the receipt", "few-tests", False),
        ("Search by email", "no-own-test", False),
    ]
    assert rows(release.reopened, "title", "status", "feedback") == [
        ("Keep the basket", "done", "The basket is lost after a login"),
        ("Build the index", "backlog", "Refunded orders are not found"),
    ]
    assert rows(release.waivers, "task_id", "state", "new") == [("T-003", "active", True)]
    assert rows(release.signoffs, "scope", "holds", "new") == [("WF-0001", True, True)]
    assert rows(release.unfinished, "title", "commits") == [("Export results", 1)]
    assert rows(release.commits_without_task, "subject", "files") == [
        ("Raise the time limit", ("src/settings.py",))
    ]


def test_only_verified_work_with_nothing_against_it_is_green(team):
    assert conclusions.release(Release(team.root, "v1")).tone == "none"
    team.prove(team.new)
    assert conclusions.release(Release(team.root)).tone == "good"
    team.spare.finish(evidence=["pytest: 3 passed"])
    team.commit("WF-0001 T-003", "spare.py")
    assert conclusions.release(Release(team.root)).tone == "warn"
    find(team.root, "run.xml").unlink()
    team.commit()
    found = conclusions.release(Release(team.root))
    assert found.tone == "bad"
    assert found.headline == "2 tasks finished in 1 scope: 1 asserted, 1 broken. 1 problem is open."


def test_dates_decide_nothing(team):
    team.new.finish(at="2031-01-01")
    team.git.commit(at=datetime(2001, 1, 1, tzinfo=UTC))
    team.git("tag", "v2")
    team.spare.finish()
    team.git.commit(at=datetime(2000, 1, 1, tzinfo=UTC))
    assert rows(Release(team.root, ref="v2").finished, "title") == ["New"]
    assert rows(Release(team.root).finished, "title") == ["Spare"]


def test_the_base_is_the_nearest_tag_before_the_commit(team):
    assert Release(team.root).range.base is None
    team.tag("v2")
    team.git("tag", "-a", "-m", "Again", "v2-final")
    team.git("switch", "-qc", "elsewhere")
    team.tag("v9")
    team.git("switch", "-q", "main")
    assert [end.name for end in Release(team.root).range[:2]] == ["v1", "v2"]
    assert [end.name for end in Release(team.root, ref="v2-final").range[:2]] == ["v1", "v2-final"]
    head = team.commit("Later")
    assert [end.name for end in Release(team.root).range[:2]] == ["v2-final", head[:10]]


def test_with_no_earlier_tag_the_release_is_the_whole_history_and_says_so(team):
    found = conclusions.release(release := Release(team.root))
    assert rows(release.finished, "title") == ["Old"]
    assert "no tag before v1" in found.points[-1] and "no tag before v1" in found.markdown


def test_a_base_from_before_the_project(tmp_path):
    (git := Git.init(tmp_path)).commit("Start")
    git("tag", "v0")
    release = Release(Team(tmp_path).root)
    assert rows(release.finished, "title") == ["Old"] and "v0 has no project" in release.caveats[0]


def test_a_base_on_another_branch(team):
    team.commit("On main", "main.py")
    team.git("switch", "-qc", "hotfix", "v1")
    team.new.finish()
    fix = team.commit("Fix", "fix.py")
    team.spare.finish()
    team.tag("v1.1")
    team.git("switch", "-q", "main")
    team.git("cherry-pick", fix)
    release = Release(team.root, "v1.1")
    assert release.finished.empty and rows(release.reopened, "title", "status") == [("Spare", "backlog")]
    assert rows(release.commits_without_task, "subject") == ["On main"]
    assert "v1.1 is no ancestor" in release.caveats[0]


@pytest.mark.parametrize(
    ("base", "ref", "words"),
    [("v2", "v1", "v2 comes after v1"), ("v7", None, "no commit named 'v7'"), ("", None, "no commit named")],
)
def test_ends_that_give_no_release(team, base, ref, words):
    team.tag("v2")
    with pytest.raises(ContextKitError, match=words):
        Release(team.root, base, ref)


def test_a_shallow_clone_is_refused_until_it_holds_the_whole_release(team, tmp_path):
    for _ in range(3):
        team.commit()
    team.tag("v2")
    team.commit("One", "one.py")
    team.commit("Two", "two.py")
    clone = team.git.clone(tmp_path / "clone", "--depth=1")
    with pytest.raises(ContextKitError, match="shallow"):
        Release(clone.folder)
    clone("fetch", "-q", "--depth=1", "origin", "tag", "v2")
    with pytest.raises(ContextKitError, match=r"shallow, and ends before it reaches v2") as refusal:
        Release(clone.folder, "v2")
    clone("fetch", "-q", "--deepen=2")
    assert untracked(clone.folder) == ["Two", "One"] and "shallow" in Release(clone.folder).caveats[0]
    clone(*str(refusal.value).split("`")[1].replace('"', "").split()[1:])
    assert Release(clone.folder, ref="v2").caveats == []


def test_new_ids_are_no_new_work(team):
    team.new.finish(evidence=["reports/gone.xml"])
    writer.waive(team.root, "WF-0001", "broken-evidence", task_id="T-002", actor="lead", reason="Lost")
    team.tag("v2")
    team.commit("WF-0001 T-003: under its first id", "spare.py")
    team.spare.finish()
    path = store(team.root)
    path.write_text(path.read_text().replace("T-001", "T-009"))
    writer.renumber_workflow(team.root, "WF-0001", to="WF-0005")
    team.commit()
    release = Release(team.root)
    assert rows(release.finished, "scope", "title") == [("WF-0005", "Spare")]
    assert rows(release.waivers, "scope", "new") == [("WF-0005", False)]
    assert release.reopened.empty and release.commits_without_task.empty


def test_a_merge_or_a_squash_names_the_task_for_its_commits(team):
    def branch(name, start="main"):
        team.git("switch", "-qc", name, start)
        team.commit(f"On {name}", f"{name}.py")
        team.git("switch", "-q", "main")

    for name in ("named", "plain", "squashed", "WF-0001-T-003"):
        branch(name)
    team.commit("Direct", "direct.py")
    team.git("switch", "-q", "named")
    team.git("merge", "-q", "main", "-m", "Catch up")
    team.git("switch", "-q", "WF-0001-T-003")
    team.git("merge", "-q", "main")
    assert untracked(team.root).count("Direct") == 1
    team.git("switch", "-q", "main")
    team.git("merge", "-q", "--no-ff", "named", "-m", "Merge pull request 4\n\nWF-0001 T-002")
    team.git("merge", "-q", "--no-ff", "plain")
    team.git("merge", "-q", "--squash", "squashed")
    team.commit("Search (#5)\n\n* WF-0001 T-002: the index")
    assert sorted(untracked(team.root)) == ["Direct", "On plain"]


def test_what_counts_as_code_and_as_a_task(team):
    team.commit("Docs", "README.md", "docs/guide.html", ".gitignore")
    team.commit("Pins", "requirements.txt")
    team.commit("WF-0001 T-077 is no task", "a.py")
    assert untracked(team.root) == ["WF-0001 T-077 is no task", "Pins"]


def test_a_project_in_a_sub_folder(tmp_path):
    team = Team(tmp_path, "services/shop")
    team.new.finish()
    team.commit("Ours", "services/shop/a.py")
    team.commit("Theirs", "services/mail/a.py")
    team.spare.move("working")
    release = Release(team.root)
    assert rows(release.finished, "title") == ["New"]
    assert rows(release.commits_without_task, "subject", "files") == [("Ours", ("a.py",))]
    assert "uncommitted" in release.left_out[0]
    assert release.left_out[1] == "Left out: 1 commit with no task, outside services/shop/"


def test_uncommitted_work_is_left_out_and_said_to_be(team):
    team.commit()
    team.new.finish()
    found = conclusions.release(Release(team.root))
    assert found.headline == "No task was finished." and "uncommitted" in found.points[0]
    assert Release(team.root, ref="v1").left_out == []


@pytest.mark.parametrize("side", ["base", "ref"])
@pytest.mark.parametrize("file", ["pipeline/tasks.json", "workflow.json", "workflow-state.json"])
def test_an_unreadable_file_never_gives_an_empty_or_green_release(team, side, file):
    path = find(team.root, f"WF-0001-*/{file}")
    whole = path.read_bytes()
    path.write_text("{")
    team.tag("torn")
    path.write_bytes(whole)
    team.prove(team.new)
    release = Release(team.root, "torn") if side == "base" else Release(team.root, "v1", "torn")
    found = conclusions.release(release)
    assert found.tone == "bad" and found.headline.startswith("What shipped is not fully known.")
    (lost,) = found.figures["unreadable"]
    assert lost.endswith(file) and lost.startswith("torn:") == (side == "base") and lost in found.markdown
    assert "Old" not in rows(release.finished, "title") and release.reopened.empty


def test_work_that_was_removed_or_undone_by_hand(team):
    gone = team.history.workflow("Gone")
    gone.task("Dropped").finish()
    team.tag("v2")
    shutil.rmtree(find(team.root, f"{gone.id}-*"))
    with editing(store(team.root)) as content:
        content["tasks"][0]["status"], content["events"] = "backlog", []
    team.new.finish().reject("Too slow")
    team.commit()
    assert rows(Release(team.root).reopened, "title", "status", "done_at_base") == [
        ("Old", "backlog", True),
        ("New", "backlog", False),
        ("Dropped", "removed", True),
    ]


def test_a_sign_off_that_broke_or_went_is_reported_once(team):
    signed = team.history.workflow("Signed")
    signed.task("One").finish(evidence=[signed.report("one.xml", junit(2, at=team.history.now))])
    writer.sign_off(team.root, signed.id, actor="lead", now=team.history.tick())
    team.tag("v2")
    find(team.root, "one.xml").unlink()
    team.tag("v3")
    assert rows(Release(team.root).signoffs, "scope", "holds", "new") == [("WF-0002", False, False)]
    team.tag("v4")
    assert Release(team.root).signoffs.empty
    find(team.root, "signoff-*.json").unlink()
    team.commit()
    assert Release(team.root).caveats == ["A sign-off of WF-0002 was removed"]


def test_users_text_stays_text_in_the_notes_and_on_the_page(team):
    text = f"{HOSTILE} @all\n# Heading"
    scope = team.history.workflow(HOSTILE)
    scope.task(HOSTILE, acceptance=[text]).finish(evidence=["reports/gone.xml"])
    terms = {"actor": HOSTILE, "reason": text, "until": date(2099, 1, 1)}
    writer.waive(team.root, scope.id, "broken-evidence", task_id="T-001", **terms)
    team.old.reject(text)
    team.commit(text, "a.py")
    team.git("tag", "v<b>2")
    found = conclusions.release(Release(team.root))
    inline = [each for block in MarkdownIt().parse(found.markdown) for each in block.children or ()]
    assert {each.type for each in inline} == {"text", "code_inline"}
    assert sum(HOSTILE in each.content for each in inline) == 6
    html = "".join(part.html for part in (*found.parts, *found.by_workflow.parts))
    assert "<img" not in html and "v<b>" not in html and html.count(HOSTILE[-15:]) == 3


def test_a_base_that_cannot_be_read_at_all_is_refused(team):
    (marker := team.root / MARKER).parent.mkdir(parents=True, exist_ok=True)
    marker.write_text("{")
    team.git("add", "-f", MARKER)
    team.tag("torn")
    marker.unlink()
    team.commit()
    with pytest.raises(ContextKitError, match="the project at torn cannot be read"):
        Release(team.root)


def test_a_scope_that_the_base_lists_without_its_files_is_not_all_new(team):
    whole = (path := store(team.root)).read_bytes()
    path.unlink()
    team.tag("torn")
    path.write_bytes(whole)
    team.commit()
    release = Release(team.root)
    assert release.finished.empty and conclusions.release(release).tone == "bad"


def test_a_task_that_both_branches_finished_is_neither_new_nor_reopened(team):
    team.git("switch", "-qc", "hotfix")
    before = team.scope.revision
    team.new.finish()
    team.tag("v1.1")
    team.git("switch", "-q", "main")
    again = TaskBuilder(ScopeBuilder(team.history, "WF-0001", before), "T-002")
    again.move("working", "testing", "working", "testing", "done")
    team.commit()
    release = Release(team.root, "v1.1")
    assert release.finished.empty and release.reopened.empty


def test_a_waived_doubt_is_shown_and_is_not_green(team):
    task = team.scope.task("Two things", acceptance=["It adds", "It subtracts"])
    team.prove(task)
    writer.waive(team.root, "WF-0001", "few-tests", task_id=task.id, actor="lead", reason="One is enough")
    team.commit()
    found = conclusions.release(release := Release(team.root))
    assert rows(release.concerns, "rule", "waived") == [("few-tests", True)]
    assert (found.tone, found.points) == ("warn", ("1 waiver is in force",))
