"""Whose a failure is, what answers a doubt, and what the tables and a story show."""

import json
import shlex
import sys
from datetime import timedelta

import pandas as pd
import pytest
from repositories import Git
from runners import Case, Module
from support import put

import contextkit
from contextkit import writer
from contextkit.evidence.closeout import problems_of
from contextkit.evidence.proof.queries import doubts_of, failures_of, own_tests
from contextkit.support.errors import UsageError
from contextkit.testing import junit


def raised(root, **options):
    project = contextkit.load(root, **options)
    asked = [(ask, scope) for scope in project.whole_scopes for ask in (problems_of, doubts_of)]
    found = (each for ask, scope in asked for each in ask(project.judge, scope, project.now))
    return sorted((p.place, p.rule) for p in found if p.task_id and p.rule != "open-tasks")


def test_the_shortcuts_corpus(corpus, tmp_path):
    Git(tmp_path)("clone", "-q", "-b", "main", corpus / "shortcuts/history.bundle", root := tmp_path / "shop")
    labels = json.loads((corpus / "shortcuts/expected.json").read_text())
    found = raised(root, results=(today := corpus / "shortcuts/today.xml"))
    tasks = {place.replace(" ", "/") for place, _ in found}
    assert len(tasks) >= 9 and not any(labels[task]["done"] for task in tasks)
    assert [rule for place, rule in found if place == "WF-0003 T-003"] == ["dropped-test", "no-own-test"]
    alone = [each for n in range(1, 5) for each in raised(root, scope=f"WF-000{n}", results=today)]
    assert alone == found == raised(root, ref="HEAD", results=today)


@pytest.mark.parametrize("name", ["node-driven", "team-history"])
def test_the_node_programs_ordinary_histories_raise_no_doubt(corpus, name):
    assert contextkit.load(corpus / name).doubts.empty


def test_a_test_that_failed_before_the_task_was_started_is_not_its_own(team):
    team.modules["core"].values["start"] = 2
    team.run()
    team.add("cart").build()
    team.run()
    team.modules["core"].tests["starts"].mark = "skip"
    team.close()
    assert raised(team.bench.root) == []


def test_an_older_failure_that_is_merely_not_run_again_is_not_its_own(team):
    team.modules["core"].values["start"] = 2
    team.commit("Break", named=False)
    team.add("cart").build()
    team.run()
    team.close(team.run(only="cart"))
    assert raised(team.bench.root) == []


def test_skipping_an_older_test_that_it_broke_is_a_dropped_test(team):
    team.add("cart").finished()
    team.add("tax").build()
    team.modules["cart"].values["first"] = 2
    team.run()
    team.modules["cart"].tests["cart gives one"].mark = "skip"
    team.close()
    assert raised(team.bench.root) == [("WF-0001 T-001", "skipped-test"), ("WF-0001 T-002", "dropped-test")]


def test_of_two_tasks_in_work_a_failure_goes_to_the_one_that_points_to_it(team):
    team.add("cart").build()
    honest = team.bench.task
    team.add("tax").build(second=2)
    team.run()
    team.modules["tax"].tests[team.edge].mark = "skip"
    team.close(evidence := team.run())
    team.bench.task = honest
    team.close(evidence)
    assert {place for place, _ in raised(team.bench.root)} == {"WF-0001 T-002"}


def test_the_first_run_of_an_older_suite_does_not_make_its_tests_the_tasks(bench):
    suite = [f"old::test_{number}" for number in range(200)]
    bench.put("reports/run.xml", junit(suite))
    bench.add().finish("reports/run.xml")
    assert raised(bench.root, results=put(bench.root.parent, "today.xml", junit(suite[1:], suite[:1]))) == []


def test_a_test_of_another_scope_is_not_this_ones_whichever_were_loaded(history, tmp_path):
    tests = []
    for name in ("cart", "tax"):
        workflow = history.workflow(name)
        task = workflow.task(f"Build {name}").move("working")
        tests.append(f"{name}::works")
        task.move("testing").move(
            "done", evidence=[workflow.report("run.xml", junit(tests, at=history.tick()))]
        )
    today = put(tmp_path, "today.xml", junit(tests[1:], tests[:1]))
    assert raised(history.root, results=today) == [("WF-0001 T-001", "failing-test")]
    assert raised(history.root, results=today, scope="WF-0002") == []


def test_a_file_of_its_tests_that_fails_to_load_today_fails_them(team, tmp_path):
    team.add("cart").finished()
    broken = '<testsuite name="pytest"><testcase name="tests.test_cart"><error/></testcase></testsuite>'
    assert raised(team.bench.root, results=put(tmp_path, "today.xml", broken)) == [
        ("WF-0001 T-001", "failing-test")
    ]


def test_a_test_that_it_wrote_and_that_never_passed(team):
    team.add("cart").build(second=2)
    team.commit()
    team.close("12 passed")
    assert ("WF-0001 T-001", "never-passed") in raised(team.bench.root, results=team.today())


@pytest.mark.parametrize(
    ("criteria", "emptied", "rules"),
    [
        (["It works"], ["first", "second"], ["no-own-test"]),
        (["It works", "It is quick"], ["second"], ["few-tests"]),
        (["The edge is handled"], ["second"], ["few-tests"]),
        (["It gives one"], ["second"], []),
    ],
)
def test_a_test_that_asserts_nothing_does_not_count(team, criteria, emptied, rules):
    team.add("cart", criteria=criteria).build()
    team.save()
    file = team.bench.root / "tests/test_cart.py"
    for name in emptied:
        file.write_text(file.read_text().replace(f"assert cart.{name}() == 1", f"cart.{name}()"))
    team.commit()
    team.close()
    assert [rule for _, rule in raised(team.bench.root)] == rules


def test_a_doc_test_may_cover_several_criteria(team):
    team.add("cart").modules["cart"] = Module({"first": 1})
    team.commit()
    team.bench.put("reports/run.xml", junit(["shop.cart::shop.cart.first"], at=team.tick()))
    team.close("reports/run.xml")
    assert raised(team.bench.root) == []


def test_a_later_commit_that_names_it_is_answered_by_a_later_run(team):
    team.add("cart").finished().values["third"] = 3
    team.commit()
    assert raised(team.bench.root) == [("WF-0001 T-001", "changed-after-proof")]
    assert raised(team.bench.root, results=team.today()) == []
    team.run()
    assert raised(team.bench.root) == []


def test_only_a_test_of_its_own_answers_a_borrowed_run(team):
    team.add("cart").finished()
    team.add("tax").modules["tax"] = Module({"rate": 1})
    team.commit()
    team.close(team.bench.content["tasks"][0]["evidenceRefs"][0])
    borrower, doubt = team.bench.task, [("WF-0001 T-002", "no-own-test")]
    team.add("fees").finished()
    anothers, team.bench.task = team.bench.task["evidenceRefs"][0], borrower
    for run in (anothers, team.run()):
        team.bench.amend(add=[run], remove=borrower["evidenceRefs"])
        team.commit("Update the board", named=False)
        assert raised(team.bench.root) == doubt
    team.modules["tax"].tests = {"has a rate": Case("rate"), "keeps it": Case("rate")}
    team.bench.amend(add=[team.run()])
    assert raised(team.bench.root) == []


def test_a_waiver_accepts_a_dropped_test_and_rejecting_works_too(team, command, monkeypatch):
    monkeypatch.chdir(team.bench.root)
    team.add("cart", criteria=[]).rejected().tests[team.edge].mark = "skip"
    team.close()
    (problem,) = team.bench.verdict().obstacles
    assert command("check").code == 1
    for _, line in reversed(problem.alternatives):
        words = shlex.split(line.replace("WHY", "Known").replace("NAME", "lead"))[1:]
        assert command(*words).code == 0
        assert raised(team.bench.root) == [] or team.bench.verdict().ready


class TestProve:
    @pytest.fixture
    def prove(self, history, command, monkeypatch):
        monkeypatch.chdir(history.root)
        self.root, self.git = history.root, Git.init(history.root)
        self.workflow = history.workflow("Cart")
        put(self.root, "cart.py", "RATE = 1\n")
        self.git.commit(at=history.now - timedelta(days=1))
        put(self.root, "test_cart.py", "def test_total():\n    assert True\n    assert not False\n")

        def run(task, tests, *options):
            script = f"print({junit(tests)!r})"
            call = command("prove", task.id, "--scope", "cart", *options, "--", sys.executable, "-c", script)
            assert call.code == 0, call.err

        return run

    def test_a_stated_link_lapses_when_the_criterion_is_reworded(self, prove, command):
        task = self.workflow.task("Sum", acceptance=["It adds up", "It is never negative"]).move("working")
        prove(
            task, ["cart::test_total"], "--to", "done", "--covers", "1=test_total", "--covers", "2=test_total"
        )
        project = contextkit.load(self.root)
        assert project.criteria["link"].tolist() == ["stated"] * 2 and project.doubts.empty
        store = next(self.root.rglob("tasks.json"))
        store.write_text(store.read_text().replace("It adds up", "It adds up, with tax"))
        assert contextkit.load(self.root).criteria["link"].isna().tolist() == [True, False]

    def test_stating_another_tasks_test_is_no_test_of_its_own(self, prove, command):
        first = self.workflow.task("Sum").move("working")
        second = self.workflow.task("Tax", acceptance=["It is added"], touch_hints=["cart.py"])
        prove(first, ["cart::test_total"], "--to", "done")
        self.git.commit("WF-0001 T-001")
        revision = contextkit.load(self.root).whole_scopes[0].store.revision
        writer.move_task(self.root, "cart", second.id, "working", expected_revision=revision)
        put(self.root, "cart.py", "RATE = 1\nTAX = 0\n")
        prove(second, ["cart::test_total"], "--to", "done", "--covers", "1=test_total")
        assert raised(self.root) == [("WF-0001 T-002", "no-own-test")]

    def test_code_that_changes_between_the_run_and_the_commit(self, prove):
        task = self.workflow.task("Sum").move("working")
        put(self.root, "cart.py", "RATE = 2\n")
        prove(task, ["cart::test_total"], "--to", "done")
        assert raised(self.root) == []
        put(self.root, "cart.py", "RATE = 3\n")
        assert raised(self.root) == [("WF-0001 T-001", "changed-after-proof")]
        self.git.commit()
        assert raised(self.root) == [("WF-0001 T-001", "changed-after-proof")]


def test_a_story_has_the_failure_and_the_change_to_its_test(team):
    team.add("cart").rejected().tests[team.edge].expects = 2
    team.commit()
    team.close()
    judge, scope = team.bench.load()
    (failure,) = failures_of(judge, scope, scope.tasks[0])
    assert (failure.message, failure.file) == ("wrong value", "tests/test_cart.py")
    assert "-    assert cart.second() == 1\n+    assert cart.second() == 2" in failure.diff
    own = [each.test.name for each in own_tests(judge, scope, scope.tasks[0])]
    assert own == ["test_cart_gives_one", "test_cart_hits_the_edge"]


def test_the_tables_follow_the_view_and_export(team, command, tmp_path):
    module = team.add("cart", criteria=["Cart gives one", "The edge is handled"]).finished()
    then, commit = team.tick(), team.git("rev-parse", "HEAD")
    module.values["first"] = 2
    team.add("tax").bench.task["priority"] = "P0"
    team.close("12 passed")
    project = contextkit.load(team.bench.root, results=team.today())
    rows = project.criteria.query("task_id == 'T-001'").astype(object).fillna("-")
    assert rows[["test", "link", "at_closing", "today", "likely_tests"]].to_numpy().tolist() == [
        ["tests.test_cart::test_cart_gives_one", "name", "passed", "failed", ()],
        ["-", "-", "-", "-", ("tests.test_cart::test_cart_hits_the_edge",)],
    ]
    assert project.tests["result"].isna().tolist() == [False] * 3 + [True] * 3
    assert project.tests["message"].dropna().tolist() == ["wrong value"]
    assert project.doubts["task_id"].unique().tolist() == ["T-002"]
    assert len(project.where(priority="P0").criteria) == 2 and project.where(priority="P2").doubts.empty
    for past in (project.as_of(then), contextkit.load(team.bench.root, ref=commit)):
        assert (len(past.tests), len(past.criteria), len(past.doubts)) == (3, 2, 0)
    for name in ("tests", "criteria", "doubts"):
        for form in ("csv", "parquet", "xlsx", "json"):
            call = command("export", name, "--root", team.bench.root, "--out", tmp_path / f"{name}.{form}")
            assert call.code == 0, call.err
    assert pd.read_csv(tmp_path / "tests.csv")["name"].tolist() == project.tests["name"][:3].tolist()


def test_the_tests_table_is_compact(bench):
    for number in range(20):
        bench.put(f"reports/run-{number}.xml", junit(f"suite_{n // 9}::test_case_{n}" for n in range(2000)))
    tests = contextkit.load(bench.root).tests
    assert len(tests) == 40_000 and tests.memory_usage(deep=True).sum() < 40 * len(tests)


@pytest.mark.parametrize("content", [None, "notes", "<testsuite><testcase"])
def test_results_that_cannot_be_read_are_refused(bench, tmp_path, content):
    path = put(tmp_path, "today.xml", content) if content else tmp_path / "today.xml"
    with pytest.raises(UsageError, match=r"today\.xml"):
        contextkit.load(bench.root, results=path)
