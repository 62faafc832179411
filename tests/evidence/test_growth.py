"""The work of a check grows no faster than the project. It is counted, and never timed."""

import json
import tracemalloc
from collections import Counter
from itertools import product

import pytest
from repositories import Git
from support import put

from contextkit.analysis.parameters import Parameters
from contextkit.analysis.project import open_project
from contextkit.evidence import judge as judging
from contextkit.evidence.judge import Judge
from contextkit.evidence.proof.queries import runs_of
from contextkit.evidence.proof.task_work import Work
from contextkit.evidence.results import identify, matching, xml_files
from contextkit.memory.git import Rejections, open_repository, stored_tasks
from contextkit.memory.loading import load_snapshot
from contextkit.testing import junit


@pytest.fixture
def count(monkeypatch):
    """``count(owner, name, size)`` adds the size of each call's arguments to ``count.totals[name]``."""

    def watch(owner, name, size=lambda *_: 1):
        original = getattr(owner, name)

        def counted(*arguments, **options):
            watch.totals[name] += size(*arguments)
            return original(*arguments, **options)

        monkeypatch.setattr(owner, name, counted)

    watch.totals = Counter()
    return watch


def grades(history):
    snapshot = load_snapshot(history.root)
    return {each.grade for each in Judge(snapshot.layout).tasks(snapshot.scopes[0]).values()}


def reworked(history, tasks, *, cite=None, commit=True, title="Somme à {}"):
    """Tasks in one scope, each rejected once and then done with the same file, rewritten."""
    git, scope = Git.init(history.root), history.workflow("Cart")
    folder = load_snapshot(history.root).scopes[0].path
    for number in range(tasks):
        name = f"reports/{number}.md"
        put(history.root, f"{folder}/{name}", "First run.\n")
        task = scope.task(title.format(number)).move("working", "testing", evidence=cite or name).reject("No")
        if commit:
            git.commit(at=history.tick())
        put(history.root, f"{folder}/{name}", "Second run.\n")
        task.finish(evidence=cite or name)
    git.commit(at=history.tick())


def test_a_rejection_reads_only_its_own_task_in_a_few_versions_of_the_store(history, count):
    reworked(history, 12)
    count(stored_tasks, "_index", lambda tasks, events: len(tasks))
    assert grades(history) == {"asserted"}
    assert 12 <= count.totals["_index"] <= 2 * 12


def test_a_store_that_many_tasks_ask_about_is_parsed_once(history, count):
    reworked(history, 20, commit=False)
    count(stored_tasks, "_search")
    count(stored_tasks, "_index", lambda tasks, events: len(tasks) == 20)
    assert grades(history) == {"reused"}
    assert (count.totals["_index"], count.totals["_search"]) == (1, 16)


def test_a_folder_is_compared_once_for_tasks_that_were_committed_together(history, count):
    reworked(history, 10, cite="reports/", commit=False)
    count(Rejections, "content")
    assert grades(history) == {"reused"}
    assert 10 <= count.totals["content"] <= 12


@pytest.mark.parametrize("layout", [{"indent": 2}, {"indent": 4}, {"indent": "\t"}, {}])
@pytest.mark.parametrize("line_end", ["\n", "\r\n"])
def test_a_task_is_found_by_its_title_however_its_store_was_saved(history, layout, line_end):
    reworked(history, 2, commit=False, title='Somme "à" {{{}')
    (scope,) = load_snapshot(history.root).scopes
    path, git = f"{scope.path}/{scope.store_file}", Git(history.root)
    store = json.loads((history.root / path).read_text("utf-8").replace("T-002", "T-009"))
    (history.root / path).write_bytes(json.dumps(store, **layout).replace("\n", line_end).encode())
    blob = git("hash-object", "-w", "--no-filters", path)
    moves = stored_tasks.StoredTasks(open_repository(history.root)).find(scope.tasks[1], blob, path).moves
    assert moves == ["working", "testing", "backlog", "working", "testing", "done"]


def test_a_commit_from_a_slow_clock_is_still_found(history):
    git, scope = Git.init(history.root), history.workflow("Cart")
    folder, slow = load_snapshot(history.root).scopes[0].path, history.now
    put(history.root, f"{folder}/reports/run.md", "First run.\n")
    task = scope.task("Sum").move("working", "testing", evidence="reports/run.md").reject("No")
    git.commit(at=slow)
    put(history.root, f"{folder}/reports/run.md", "Second run.\n")
    task.finish(evidence="reports/run.md")
    git.commit(at=slow)
    git.commit(at=history.tick())
    assert grades(history) == {"asserted"}


def test_a_criterion_is_compared_only_with_tests_that_have_all_its_words(count):
    index, words = matching.NameIndex(), ("carts", "taxes", "orders", "prices")
    index.add(identify("shop", f"test_{a}_{b}_{c}_{d}") for a, b, c, d in product(words, repeat=4))
    count(matching, "in_order")
    assert [test.name for test in index.saying("Carts, taxes, orders, prices")] == [
        "test_carts_taxes_orders_prices"
    ]
    assert count.totals["in_order"] == 24


def test_commits_and_goalposts_read_only_their_own_task_in_a_store(history, count):
    git, scope = Git.init(history.root), history.workflow("Cart")
    git.commit(at=history.tick())
    for number in range(10):
        task = (
            scope.task(f"Sum {number}", acceptance=["It adds"])
            .move("working", "testing")
            .reject("No")
            .finish()
        )
        put(history.root, f"cart{number}.py", "")
        git.commit(f"{scope.id} {task.id}", at=history.tick())
    count(stored_tasks, "_index", lambda tasks, events: len(tasks))
    project = history.load()
    assert len(project.commits) == 10 and "moved-goalpost" not in set(project.doubts["doubt"])
    assert 10 <= count.totals["_index"] <= 30


def test_many_lost_tests_are_looked_up_among_many_new_ones(history, count):
    scope = history.workflow("Cart")
    task = scope.task("Rename all").move("working")
    failed = scope.report("red.xml", junit("a::b", [f"old::test_{n}" for n in range(60)], history.tick()))
    task.move("testing", evidence=failed).reject("No")
    task.finish(
        evidence=scope.report("green.xml", junit([f"new::case_{n}" for n in range(60)], (), history.tick()))
    )
    count(matching, "keys")
    assert not history.load().verdict(scope.id).ready
    assert 60 <= count.totals["keys"] <= 20 * 60


def test_a_failure_is_weighed_once_against_the_tasks_that_were_in_work(history, count):
    scope = history.workflow("Cart")
    tasks = [scope.task(f"Sum {number}").move("working") for number in range(20)]
    scope.report("red.xml", junit("cart::sums", "cart::rounds", history.tick()))
    passed = scope.report("green.xml", junit("cart::sums", (), history.tick()))
    for task in tasks:
        task.move("testing", "done", evidence=passed)
    count(Work, "pointer")
    assert "tests-gone" in set(history.load().doubts["doubt"])
    assert 20 <= count.totals["pointer"] <= 20 * 20


def test_the_pages_of_one_report_read_each_result_once(history, count):
    scopes = [history.workflow(title) for title in ("Cart", "Tax", "Search")]
    for scope in scopes:
        scope.task("Sum").finish(evidence=scope.report("run.xml", junit(f"{scope.id}::sums")))
    count(xml_files, "read_xml")
    count(judging, "read_scopes")
    judges = {}

    def page(scope):
        return open_project(Parameters(root=history.root, scope=scope), frugal=True, judges=judges)

    for scope in (*(scope.id for scope in scopes), None):
        assert all(verdict.ready for verdict in page(scope).verdicts()) and page(scope).doubts.empty
    assert (count.totals["read_xml"], count.totals["read_scopes"]) == (3, 0)

    scopes[0].task("Round").finish(evidence=scopes[0].report("late.xml", junit(failed="rounds")))
    assert "1 of 2 failed" in page(scopes[0].id).evidence["cause"].iloc[-1]


@pytest.mark.parametrize("is_named", [True, False])
def test_a_store_is_not_read_to_order_a_move_and_a_commit_where_the_order_changes_nothing(
    history, count, is_named
):
    git, scope = Git.init(history.root), history.workflow("Cart")
    git.commit(at=history.tick())
    for number in range(10):
        task = scope.task(f"Sum {number}").finish(evidence=scope.report(f"{number}.md", "It adds.\n"))
        if is_named:
            put(history.root, f"cart{number}.py", "")
        git.commit(f"{scope.id} {task.id}" if is_named else "Close a task", at=history.now)
    count(Work, "_may_record")
    count(Work, "_records")
    assert history.load().doubts.empty
    assert count.totals["_may_record"] >= 10 and count.totals["_records"] == 0


def test_only_tasks_that_may_share_a_commit_are_looked_up_in_their_store(history, count):
    git, scope = Git.init(history.root), history.workflow("Cart")
    git.commit(at=history.tick())
    for number in range(10):
        scope.task(f"Sum {number}").finish()
        if number:
            git.commit(at=history.now)
    project = history.load()
    (whole,) = project.whole_scopes
    first, *others = (runs_of(project.judge).work(whole, task) for task in whole.tasks)
    count(Work, "_records")
    assert [each.task.id for each in others if first.came_in_with(each)] == ["T-002"]
    assert count.totals["_records"] <= 3


def test_the_table_of_tests_needs_little_more_memory_than_it_keeps(history):
    scope, names = history.workflow("Cart"), [f"cart::test_{n}" for n in range(1000)]
    for number in range(100):
        scope.report(f"{number}.xml", junit(names, (), history.tick()))
    project = history.load()
    runs_of(project.judge).of(project.whole_scopes[0])
    assert len(history.load().tests) == 100_000  # This also does the imports.
    tracemalloc.start()
    try:
        rows = len(project.tests)
        peak = tracemalloc.get_traced_memory()[1]
    finally:
        tracemalloc.stop()
    assert peak < 32 * rows


def test_a_failure_that_a_task_names_is_not_weighed_against_other_scopes(history, count):
    for number in range(6):
        history.workflow(f"Other {number}").task("Meanwhile").move("working")
    scope = history.workflow("Cart")
    task = scope.task("Sum", acceptance=["Sums the lines"]).move("working", "testing")
    case = '<testsuite timestamp="{}"><testcase name="test_sums_the_lines">{}</testcase>{}</testsuite>'
    scope.report("red.xml", case.format(history.now.isoformat(), "<failure/>", ""))
    task.reject("test_sums_the_lines fails").move("working", "testing")
    skipping = case.format(history.now.isoformat(), "<skipped/>", '<testcase name="test_other"/>')
    task.move("done", evidence=[scope.report("green.xml", skipping)])
    count(Work, "pointer", lambda work, *_: work.scope.id != scope.id)
    assert history.load().verdict(scope.id).reasons == ["dropped-test"]
    assert count.totals["pointer"] == 0
