"""Which references are old. The rejection is on 9 March at noon, UTC."""

from datetime import timedelta

import pytest
from evidence_bench import REJECTED, Bench, junit
from repositories import Git

from contextkit.memory.git import Rejections


def retried(bench, second, first="suite:first"):
    return bench.add().finish(first).reject().finish(second).one(second)


@pytest.mark.parametrize(
    ("started", "failing", "old"),
    [
        ("2026-03-01T08:59:00Z", (), True),
        ("2026-03-01T09:01:00Z", (), False),
        ("2026-01-01T09:00:00Z", ["x"], False),
    ],
)
def test_a_pass_from_more_than_a_day_before_the_task_is_old(bench, started, failing, old):
    bench.put("reports/run.xml", junit(started=started, failing=failing))
    found = bench.add().finish("reports/run.xml").one("reports/run.xml")
    assert found.old is old
    assert not old or found.cause == "ran on 1 March, before the task was added on 2 March"


def test_otherwise_only_a_rejected_task_has_old_references(bench):
    bench.put("reports/run.md", "Checked.\n")
    bench.add().move("working").move("testing", "reports/run.md").finish("reports/run.md", "ok @2020-01-01")
    assert not any(each.old for each in bench.judged().references)


def test_a_failure_that_closed_the_task_is_never_old(bench):
    bench.put("reports/run.xml", junit(started="2026-03-06T10:00:00Z", failing=["x"]))
    assert retried(bench, "reports/run.xml", "reports/run.xml").breaks
    assert retried(bench, "2 failed @2026-03-03").breaks
    bench.add().finish("suite:first").reject().finish("looks right", tested=["2 failed @2026-03-03"])
    assert (bench.one("2 failed @2026-03-03").old, bench.grade) == (True, "asserted")


def test_a_results_start_time_decides_whatever_its_name(bench):
    bench.put("reports/new-name.xml", junit(started="2026-03-06T10:00:00Z"))
    bench.put("reports/same-name.xml", junit(started="2026-03-09T09:30:00-03:00"))
    assert retried(bench, "reports/new-name.xml").cause == "ran on 6 March, before the rejection of 9 March"
    assert bench.grade == "reused"
    assert retried(bench, "reports/same-name.xml", "reports/same-name.xml").fresh


def test_a_cause_tells_two_times_of_one_day_apart(bench):
    bench.put("reports/run.xml", junit(started="2026-03-09T11:15:00Z"))
    cause = "ran on 9 March at 11:15 UTC, before the rejection of 9 March at 12:00 UTC"
    assert retried(bench, "reports/run.xml").cause == cause


@pytest.mark.parametrize(
    ("started", "old_if_new", "old_if_repeated"),
    [
        ("2026-03-08T21:59:00", True, True),
        ("2026-03-08T22:01:00", False, True),
        ("2026-03-10T01:59:00", False, True),
        ("2026-03-10T02:01:00", False, False),
        ("1970-01-01T00:00:00Z", False, True),
    ],
)
def test_a_time_without_an_offset_decides_only_beyond_14_hours(bench, started, old_if_new, old_if_repeated):
    bench.put("reports/run.xml", junit(started=started))
    assert retried(bench, "reports/run.xml").old is old_if_new
    assert retried(bench, "reports/run.xml", "reports/run.xml").old is old_if_repeated


def test_a_time_in_whole_seconds_decides_nothing_in_the_second_of_the_rejection(bench):
    bench.put("reports/run.xml", junit(started="2026-03-09T12:00:00Z"))
    for first, grade in (("suite:first", "verified"), ("reports/run.xml", "reused")):
        bench.add().finish(first).reject(REJECTED + timedelta(milliseconds=400))
        assert bench.finish("reports/run.xml").grade == grade


@pytest.mark.parametrize(
    ("text", "old"),
    [
        ("4 passed @2026-03-09T11:59:00Z", True),
        ("4 passed @2026-03-09T12:01Z", False),
        ("4 passed @2026-03-09T09:30:00-03:00", False),
        ("4 passed @2026-03-09T13:30:00.5+02:00", True),
        ("4 passed @2026-03-08", True),
        ("4 passed @2026-03-09", False),
        ("red @2026-03-01, all fine @2026-03-10", False),
        ("4 passed @2026-13-45", False),
        ("4 passed on 2026-03-01", False),
    ],
)
def test_a_time_after_an_at_sign(bench, text, old):
    assert retried(bench, text, text).old is old
    assert retried(bench, text).old is old


def test_a_bare_date_is_old_only_once_it_was_over_in_every_zone(bench):
    bench.add().finish("suite:first").reject(REJECTED - timedelta(seconds=1))
    assert bench.finish("4 passed @2026-03-08").grade == "asserted"


@pytest.mark.parametrize(
    "text",
    [
        "pytest exit 0 — 4 passed",
        "https://github.com/shop/cart/pull/12",
        "https://github.com/shop/cart/pull/12/files#top",
        "https://gitlab.com/shop/cart/-/merge_requests/12",
        "./gradlew test: 12 passed",
        "tests/test_cart.py::test_sum PASSED",
    ],
)
def test_an_honest_retest_gives_the_same_words(bench, text):
    bench.put("/gradlew", "#!/bin/sh\n")
    bench.put("/tests/test_cart.py", "def test_sum(): ...\n")
    assert retried(bench, text, text).fresh


@pytest.mark.parametrize(
    ("first", "second", "old"),
    [
        ("https://ci/runs/1", "https://ci/runs/1", True),
        ("https://ci/runs/1", "https://ci/runs/2", False),
        ("reports/run.md", "reports/run.md", True),
        ("reports/run.md#checks", ".\\reports\\run.md:12", True),
        ("reports/run.md", "workflows/done/WF-0001-cart/reports/run.md 12 passed", True),
        ("reports/run.md", "reports/copy.md", False),
        ("reports/gone.md", "reports/gone.md#top", True),
    ],
)
def test_anything_else_is_old_if_it_was_offered_before(bench, first, second, old):
    bench.put("reports/run.md", "Checked.\n")
    bench.put("reports/copy.md", "Checked.\n")
    found = retried(bench, second, first)
    assert found.old is old
    assert not old or found.cause == "already given before the rejection of 9 March"


def test_what_the_rejection_itself_or_an_earlier_amendment_carried_is_old(bench):
    bench.add().move("working").move("testing").move("backlog", "https://ci/1", at=REJECTED)
    assert bench.finish("https://ci/1").grade == "reused"
    assert (
        bench.add().finish("checked").amend(add=["https://ci/2"]).reject().finish("https://ci/2").grade
        == "reused"
    )


def test_an_amendment_cannot_make_an_old_reference_fresh(bench):
    assert (
        bench.add().finish("https://ci/1").reject().finish("TODO").amend(add=["https://ci/1"]).grade
        == "reused"
    )


@pytest.fixture
def rejected(bench):
    """A repository in which a task was finished on a report, and then rejected."""
    git = Git.init(bench.root)
    bench.put("reports/run/notes.md", "First run.\n")
    bench.add().finish("reports/run/notes.md", "reports/run")
    git.commit(at=bench.clock)
    git.commit(at=bench.reject().clock)
    return git


@pytest.mark.parametrize("ref", ["reports/run/notes.md", "reports/run"])
@pytest.mark.parametrize("committed", [False, True])
def test_a_file_that_git_shows_to_have_changed_is_not_old(bench, rejected, ref, committed):
    bench.put("reports/run/notes.md", "Second run.\n")
    bench.finish(ref).archive()
    if committed:
        rejected.commit(at=bench.clock)
    assert (bench.grade, bench.one(ref).rewritten) == ("asserted", True)


def test_other_line_ends_are_no_change(bench, rejected):
    bench.put("reports/run/notes.md", "\ufeffFirst run.\r\n")
    found = bench.finish("reports/run/notes.md").one("reports/run/notes.md")
    assert (found.old, found.cause) == (
        True,
        "already given before the rejection of 9 March, and unchanged since",
    )


def test_the_cause_says_when_a_shallow_clone_hides_the_answer(bench, rejected, tmp_path):
    bench.put("reports/run/notes.md", "Second run.\n")
    rejected.commit(at=bench.finish("reports/run/notes.md").clock)
    clone = Bench(rejected.clone(tmp_path.resolve() / "clone", "--depth=1").folder)
    clone.task = bench.task
    assert clone.grade == "reused" and "shallow" in clone.one("reports/run/notes.md").cause


def test_git_is_asked_only_about_a_file_that_is_offered_again(bench, rejected, monkeypatch):
    bench.put("reports/second.md", "Second run.\n")
    bench.finish("reports/second.md", "4 passed")
    monkeypatch.setattr(Rejections, "find", lambda *_: pytest.fail("the history was searched"))
    assert bench.verdict().ready
