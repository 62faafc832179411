import pytest
from repositories import Git
from support import put

from contextkit import writer
from contextkit.evidence.gate.checks import check_project
from contextkit.writer import Refused

CHANGES = {
    "amendment": lambda b: b.amend("T-001", add=["4 passed"]),
    "attachment": lambda b: b.test(b.add().task_id, attach=[put(b.root, "notes.json", "[1]")]),
    "report": lambda b: writer.add_report(b.root, "demo", "qa.json", "[1]"),
    "sign-off": lambda b: writer.sign_off(b.root, "demo", actor="lead"),
    "waiver": lambda b: writer.waive(
        b.root, "demo", "open-tasks", task_id=b.add().task_id, reason="Next year", actor="lead"
    ),
}


@pytest.mark.parametrize("pattern", ["{}/", "**/{}/**/*.json"])
@pytest.mark.parametrize("change", CHANGES.values(), ids=CHANGES)
def test_a_file_that_git_would_ignore_is_refused_and_the_advice_works(bench, change, pattern):
    folder = "evidence" if change is CHANGES["attachment"] else "reports"
    pattern = pattern.format(folder)
    git = Git.init(bench.root)
    put(bench.root, ".gitignore", f"*.pyc\n{pattern}\n")
    bench.finish(bench.add().task_id)
    with pytest.raises(Refused, match="git would ignore") as refusal:
        change(bench)
    assert f"`{pattern}` in line 2 of .gitignore" in str(refusal.value)
    assert not list((bench.folder / folder).rglob("*.json"))
    put(bench.memory, ".gitignore", "\n".join(str(refusal.value).split("`")[3::2]))
    (created,) = change(bench).created
    git.commit()
    assert created in git("ls-files")


def test_a_project_that_is_kept_out_of_git_altogether_takes_records(bench):
    Git.init(bench.root)
    put(bench.root, ".gitignore", "contextkit/\n")
    bench.finish(bench.add().task_id)
    assert writer.sign_off(bench.root, "demo", actor="lead").created


def test_a_record_that_is_already_there_and_ignored_is_reported(bench):
    bench.finish(bench.add().task_id)
    writer.sign_off(bench.root, "demo", actor="lead")
    Git.init(bench.root)
    put(bench.root, ".gitignore", "reports/\n")
    (warning,) = check_project(bench.root).warnings
    assert (warning.rule, "`reports/` in line 1" in warning.detail) == ("ignored-record", True)
