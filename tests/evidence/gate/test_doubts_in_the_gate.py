"""Doubts and today's run in ``check``, ``waive``, ``signoff`` and ``verify``, in a real repository."""

import io
import json
import sys
from datetime import timedelta
from pathlib import Path

import pytest
from debts import Branch, places
from repositories import Git
from support import find, put

from contextkit import notebook, writer
from contextkit.evidence import Judge, references
from contextkit.evidence.files import Files
from contextkit.evidence.gate import merge_base, untouched
from contextkit.evidence.gate import output as gate_output
from contextkit.evidence.gate.changed import changed_scopes
from contextkit.evidence.gate.checks import check_project
from contextkit.evidence.proof import code_history, source_files
from contextkit.evidence.proof.project_runs import ProjectRuns
from contextkit.evidence.proof.queries import criteria_of, runs_of
from contextkit.evidence.results import matching
from contextkit.evidence.results.todays_run import read_today
from contextkit.memory.loading import load_snapshot
from contextkit.support.errors import UsageError
from contextkit.testing import History, junit

SUM, ZERO, FIND = (
    "tests/test_cart.py::test_sum",
    "tests/test_cart.py::test_zero",
    "tests/test_find.py::test_find",
)
CART = "tests/test_cart.py"


def source(*tests):
    return "\n\n".join(f"def {test.rpartition('::')[2]}():\n    assert True\n" for test in tests)


class Shop(Branch):
    """WF-0001 and WF-0002 each have one honest task, on ``main``."""

    def __init__(self, root):
        super().__init__(root, Git.init(root))
        self.history, self.passing = History(root), []
        put(root, "README.md", "A shop")
        self.commit()
        self.cart, self.search = self.history.workflow("Cart"), self.history.workflow("Search")
        self.finish(self.cart, "cart", SUM, ZERO)
        self.finish(self.search, "find", FIND)
        self.git("switch", "-c", "work")

    def commit(self, message="Work"):
        self.git.commit(message, at=self.history.tick())

    def settle(self):
        self.commit()
        self.git("branch", "-f", "main")

    def finish(self, scope, name, *tests, evidence=None):
        """Write a module and its tests, and close a task on a run of all tests."""
        task = scope.task(f"Build {name}").move("working")
        put(self.root, f"src/{name}.py", f"{name} = 1\n")
        if tests:
            put(self.root, f"tests/test_{name}.py", source(*tests))
        self.commit(f"Build it ({scope.id} {task.id})")
        self.passing += tests
        evidence = evidence or scope.report(f"{name}.xml", junit(self.passing, at=self.history.tick()))
        task.move("testing").move("done", evidence=[evidence], actor="agent")
        self.commit()

    def today(self, **outcomes):
        others = {test for tests in outcomes.values() for test in tests}
        passed = [test for test in self.passing if test not in others]
        return [put(self.root.parent, "today.xml", junit(passed, **outcomes))]

    def doubts(self, **options):
        return places(self.check(**options).doubts)

    def waive(self, rule, scope, task, actor="lead", **options):
        writer.waive(self.root, scope, rule, task_id=task, reason="Seen", actor=actor, **options)


@pytest.fixture
def shop(tmp_path, monkeypatch):
    monkeypatch.setattr(untouched, "_QUICKLY_READ", 0)  # As in a project with large results.
    return Shop(tmp_path / "shop")


def test_a_doubt_is_shown_in_every_form_and_fails_only_the_strict_check(shop, command, tmp_path, monkeypatch):
    assert command("check", "--root", shop.root, "--strict")[:2] == (0, "Passed all 5 checks.\n")
    shop.finish(shop.search, "stub")
    monkeypatch.setenv("GITHUB_ACTIONS", "true")
    call = command("check", "--root", shop.root, "--markdown", tmp_path / "m", "--junit", tmp_path / "j")
    assert call.code == 0 and call.out.endswith("Passed all 4 checks. 1 doubt to look at.\n")
    assert "doubt: no-own-test: WF-0002 T-002: stub.xml" in call.out and "::warning file=" in call.out
    assert "doubt: no-own-test" in (tmp_path / "j").read_text()
    assert all(
        words in (tmp_path / "m").read_text() for words in ("### Doubts", "task reject", "--rule no-own")
    )
    found = json.loads(command("check", "--root", shop.root, "--json", "--strict").out)
    assert not found["passed"] and found["doubts"] == found["problems"] and found["doubts"][0]["line"] > 1
    monkeypatch.setattr(sys, "stdin", io.TextIOWrapper(io.BytesIO(b"{}")))
    assert "no-own-test" in json.loads(command("check", "--hook", "--root", shop.root).out)["reason"]


def test_with_a_base_strict_asks_only_about_the_tasks_that_the_branch_closed(shop):
    shop.finish(shop.search, "stub")
    shop.finish(shop.search, "typed", "tests/test_typed.py::test_typed", evidence="4 passed")
    expected = ["no-own-test WF-0002 T-002", "not-verified WF-0002 T-003"]
    assert shop.failures(strict=True) == expected
    shop.settle()
    shop.finish(shop.search, "more", "tests/test_more.py::test_more")
    assert (shop.failures(strict=True), shop.doubts()) == ([], [])
    assert places(check_project(shop.root, strict=True).problems) == expected


def test_somebody_else_can_waive_a_doubt_and_deleting_the_waiver_makes_it_new(shop):
    shop.finish(shop.search, "stub")
    shop.waive("no-own-test", "WF-0002", "T-002", actor="agent")
    assert "somebody else must give it" in shop.check().doubts[0].detail
    shop.waive("no-own-test", "WF-0002", "T-002")
    result = shop.check(strict=True)
    assert result.passed and not (result.doubts or result.warnings)
    assert places(result.waived) == ["no-own-test WF-0002 T-002"]
    assert shop.history.load().waivers["state"].tolist() == ["active", "active"]
    shop.settle()
    for file in shop.root.rglob("waiver-*"):
        file.unlink()
    assert shop.doubts() == ["no-own-test WF-0002 T-002"]


def test_a_test_that_fails_today_is_new_in_a_scope_that_the_branch_left_alone(shop):
    results = shop.today(failed=[ZERO])
    assert shop.failures() == [] and shop.failures(results=results) == ["failing-test WF-0001 T-001"]
    assert changed_scopes(shop.root, "main", read_today(results)) == ["WF-0001"]
    with pytest.raises(writer.Refused, match="--results"):
        shop.waive("failing-test", "WF-0001", "T-001")
    shop.waive("failing-test", "WF-0001", "T-001", results=results)
    assert shop.failures(results=results) == [] and not shop.check().warnings
    assert shop.failures(results=shop.today(failed=[ZERO, SUM])) == ["failing-test WF-0001 T-001"]


def test_a_test_that_is_skipped_today_is_new_only_if_the_branch_changed_its_file(shop):
    results, doubt = shop.today(skipped=[ZERO]), ["skipped-test WF-0001 T-001"]
    assert places(check_project(shop.root, results=results).doubts) == doubt
    assert shop.doubts(results=results) == []
    shop.cart.task("Touches the scope")
    assert shop.doubts(results=results) == []
    shop.settle()
    put(shop.root, CART, source(SUM, ZERO).replace("def test_zero", "@skip\ndef test_zero"))
    assert shop.doubts(results=results) == doubt


def test_so_is_one_that_todays_run_leaves_out(shop):
    shop.passing.remove(ZERO)
    assert shop.doubts(results=shop.today()) == []
    put(shop.root, CART, source(SUM, ZERO) + "\ntest_zero.__test__ = False\n")
    assert shop.doubts(results=shop.today()) == ["tests-gone WF-0001 T-001"]


CHANGES = {
    "deletes a test": (lambda shop: put(shop.root, CART, source(SUM)), ["tests-gone WF-0001 T-001"]),
    "deletes its file": (lambda shop: (shop.root / CART).unlink(), ["tests-gone WF-0001 T-001"]),
    "moves its file": (lambda shop: (shop.root / CART).rename(shop.root / "tests/test_all.py"), []),
    "names the task": (
        lambda shop: (put(shop.root, "src/cart.py", "cart = 2\n"), shop.commit("Change it (WF-0001 T-001)")),
        ["changed-after-proof WF-0001 T-001"],
    ),
}


@pytest.mark.parametrize("change", CHANGES)
def test_a_change_to_the_code_can_put_an_untouched_scope_in_doubt_once(shop, monkeypatch, change):
    make, expected = CHANGES[change]
    make(shop)
    assert shop.doubts() == expected and changed_scopes(shop.root, "main") == ["WF-0001"] * len(expected)
    with monkeypatch.context() as patch:
        patch.setattr(merge_base, "with_the_same_files", lambda *_: [])
        assert shop.doubts() == expected
    shop.settle()
    shop.cart.task("Touches the scope")
    assert shop.doubts() == []


def test_no_result_is_parsed_twice_and_none_for_a_change_to_code_alone(shop, monkeypatch):
    later = shop.history.workflow("Later")
    for name in "ab":
        shop.finish(later, name, f"tests/test_{name}.py::test_{name}")
    shop.git("branch", "-f", "main")
    shop.finish(later, "last", "tests/test_last.py::test_last")
    today, read = shop.today(), []
    parse = references.read_result
    monkeypatch.setattr(references, "read_result", lambda name, data: read.append(name) or parse(name, data))
    result = shop.check(results=today)
    assert result.comparison.summary == "1 task done, 1 added; 2 untouched scopes not judged."
    assert gate_output.as_json(result)["base"]["unjudged"] == ["WF-0001", "WF-0002"]
    names = [name.replace("\\", "/").rpartition("/")[2] for name in read]
    assert len(names) == len(set(names)) and "last.xml" in names
    read.clear()
    shop.settle()
    put(shop.root, "src/cart.py", "cart = 3\n")
    assert shop.check(results=today).passed and read == []
    assert shop.check(min_verified=1).comparison.unjudged == []


PAY, REFUND = "tests/test_pay.py::test_pay", "tests/test_pay.py::test_refund"


def a_month_later(shop):
    """A new workflow on the branch, long after the others, of which one has a run record."""
    result = put(shop.root.parent, "run.xml", junit(shop.passing, at=shop.history.tick()))
    revision = load_snapshot(shop.root).scopes[0].store.revision
    writer.amend_task_evidence(
        shop.root,
        "WF-0001",
        "T-001",
        reason="Again",
        actor="agent",
        attach=[result],
        expected_revision=revision,
        now=shop.history.tick(),
    )
    shop.settle()
    shop.history.tick(shop.history.now + timedelta(days=30))
    return shop.history.workflow("Pay")


def drops_a_test(shop, scope):
    task = scope.task("Build pay").move("working")
    scope.report("first.xml", junit([PAY], failed=[REFUND], at=shop.history.tick()))
    put(shop.root, "src/pay.py", "pay = 1\n")
    put(shop.root, "tests/test_pay.py", source(PAY, REFUND))
    shop.commit(f"Build it ({scope.id} {task.id})")
    result = scope.report("pay.xml", junit([PAY], skipped=[REFUND], at=shop.history.tick()))
    task.move("testing").move("done", evidence=[result])
    shop.commit()


def changes_proved_code(shop, scope):
    shop.finish(scope, "pay", PAY)
    put(shop.root, "src/pay.py", "pay = 2\n")
    shop.commit(f"Change it ({scope.id} T-001)")


def skips_its_test(shop, scope):
    shop.finish(scope, "pay", PAY, REFUND)
    scope.report("later.xml", junit([SUM, PAY], skipped=[REFUND], at=shop.history.tick()))


def files_read(monkeypatch):
    """A list that gets each report or record that a judge reads from now on."""
    found, read = [], Files.read
    monkeypatch.setattr(Files, "read", lambda *given: found.append(Path(given[1])) or read(*given))
    return found


def found_in(shop):
    result = shop.check()
    return places([*result.problems, *result.doubts])


@pytest.mark.parametrize(
    ("work", "rule"),
    [
        (drops_a_test, "dropped-test"),
        (changes_proved_code, "changed-after-proof"),
        (skips_its_test, "skipped-test"),
    ],
)
def test_a_finding_is_confirmed_without_the_results_of_old_scopes(shop, monkeypatch, work, rule):
    work(shop, a_month_later(shop))
    read = files_read(monkeypatch)
    assert found_in(shop) == [f"{rule} WF-0003 T-001"]
    assert {file.parts[-3] for file in read if "records" not in file.parts} == {"WF-0003-pay"}


@pytest.mark.sweep
@pytest.mark.parametrize("work", [drops_a_test, changes_proved_code, skips_its_test])
def test_the_findings_are_those_of_reading_every_run_on_both_sides(shop, monkeypatch, work):
    def findings():
        result = shop.check()
        return list(map(places, (result.problems, result.doubts, result.comparison.old)))

    def passes_elsewhere():
        shop.search.report("again.xml", junit([FIND, PAY, REFUND], at=shop.history.tick()))

    def touch():
        shop.settle()
        scope.task("Touches the scope")

    scope, seen = a_month_later(shop), []
    for step in (lambda: work(shop, scope), touch, passes_elsewhere, touch):
        step()
        seen.append(findings())
        with monkeypatch.context() as patch:
            patch.setattr(merge_base, "with_the_same_files", lambda *_: [])
            patch.setattr(ProjectRuns, "since", lambda runs, _: runs.everywhere)
            assert seen[-1] == findings()
    assert any(seen[0]) and not any(seen[-1])


def test_an_old_finding_is_confirmed_without_a_copy_of_the_untouched_scopes(shop, monkeypatch):
    drops_a_test(shop, scope := shop.history.workflow("Pay"))
    shop.settle()
    scope.task("Touches the scope")
    read = files_read(monkeypatch)
    assert places(shop.check().comparison.old) == ["dropped-test WF-0003 T-001"]
    assert [file.is_relative_to(shop.root) for file in read if file.name == "cart.xml"] == [True]


@pytest.mark.parametrize("title", ["sumsHTTPCodes v2", "doesn\\'t round", "Größe, café ﬁts", "空の カート"])
def test_one_test_is_found_without_parsing_other_test_files(shop, monkeypatch, title):
    put(shop.root, "tests/a.test.js", f"it('{title}', () => {{}})\n")
    key, parsed, parse = matching.key(title.replace("\\", "")), [], source_files.declarations
    monkeypatch.setattr(
        source_files, "declarations", lambda path, text: parsed.append(path) or parse(path, text)
    )

    def found():
        return runs_of(Judge.of(load_snapshot(shop.root))).tree.declared_as(key)

    quick = found()
    assert [each.path for each in quick] == parsed == ["tests/a.test.js"]
    monkeypatch.setattr(code_history, "_MOST_SEARCHES", 0)
    assert found() == quick and CART in parsed


def test_the_criteria_of_an_open_task_load_no_other_scope(shop, monkeypatch):
    shop.history.workflow("Rank").task("Rank", acceptance=["Finds the nearest"]).move("working")
    snapshot = load_snapshot(shop.root, scope="WF-0003")
    monkeypatch.setattr(ProjectRuns, "_scopes", property(lambda _: pytest.fail("all scopes were loaded")))
    (scope,) = snapshot.scopes
    assert [each.link for each in criteria_of(Judge.of(snapshot), scope, scope.tasks[-1])] == [None]


@pytest.mark.parametrize("stored", ["uncommitted", "ignored", "committed", "amended", "cited elsewhere"])
def test_a_later_pass_counts_in_an_old_scope_however_it_is_stored(shop, monkeypatch, stored):
    outside = put(shop.root, "out/run.xml", junit([FIND], at=shop.history.tick()))
    shop.search.task("Tune").finish(evidence="out/run.xml")
    put(shop.root, ".gitignore", "ignored.xml\n")
    shop.settle()
    long_ago = shop.history.now
    drops_a_test(shop, a_month_later(shop))
    assert found_in(shop) == ["dropped-test WF-0003 T-001"]
    file = outside if stored == "cited elsewhere" else find(shop.root, "find.xml").with_name(f"{stored}.xml")
    file.write_text(junit([FIND, REFUND], at=shop.history.tick()))
    if stored != "uncommitted":
        shop.commit()
    if stored == "amended":
        shop.git("commit", "--amend", "--no-edit", f"--date={long_ago}", at=shop.history.tick())
    quick = found_in(shop)
    monkeypatch.setattr(ProjectRuns, "since", lambda runs, _: runs.everywhere)
    assert quick == found_in(shop) and "dropped-test WF-0003 T-001" not in quick


def test_a_sign_off_records_its_doubts_and_verify_names_later_ones(shop, command):
    shop.finish(shop.cart, "stub")
    call = command("signoff", "WF-0001", "--actor", "lead", "--root", shop.root)
    assert call.code == 0 and "signed over a doubt: no-own-test: T-002" in call.err
    signed = json.loads(next(shop.root.rglob("signoff-*")).read_bytes())["predicate"]
    assert (
        signed["doubts"] == [{"rule": "no-own-test", "task": "T-002", "subject": "no test"}]
        and signed["commit"]
    )
    assert command("verify", "--root", shop.root).out.endswith(" holds.\n")
    today = "--results", *shop.today(skipped=[ZERO]), "--root", shop.root
    call = command("verify", *today)
    assert call.code == 0 and "not signed: skipped-test: T-001: 'test_zero'" in call.out
    assert "no-own-test" not in call.out
    assert command("signoff", "WF-0001", "--actor", "lead", *today).code == 0
    assert json.loads(command("verify", "--json", *today).out)[0]["doubts"] == []
    shop.today(failed=[ZERO])
    assert "failing-test" in command("signoff", "WF-0001", "--actor", "lead", *today).err
    assert command("verify", *today).code == 1


def test_figures_and_stories_take_todays_run(shop, command, monkeypatch):
    monkeypatch.chdir(shop.root.parent)
    shop.today(failed=[ZERO])
    for words in (["summary"], ["digest"], ["task", "show", "T-001", "--scope", "WF-0001"]):
        assert command(*words, "--root", "shop", "--results", "nowhere.xml").code == 2
    for words in (["summary"], ["digest"]):
        plain, told = (command(*words, "--root", "shop", *more) for more in ([], ["--results", "today.xml"]))
        assert plain.code == told.code == 0 and plain.out != told.out


def test_a_narrowed_title_stays_a_warning_when_its_task_is_done_until_the_doubt_is_waived(shop):
    task = shop.cart.task("Tax and refunds").move("working", "testing")
    shop.commit()
    task.reject("Refunds fail")
    shop.settle()
    revision, now = shop.cart.revision, shop.history.tick()
    writer.update_task(shop.root, "WF-0001", task.id, title="Tax", expected_revision=revision, now=now)
    shop.cart.revision += 1
    task.finish(evidence=["3 passed"])
    moved = "moved-goalpost WF-0001 T-002"
    assert moved in shop.doubts() and moved in places(shop.check().warnings)
    shop.waive("moved-goalpost", "WF-0001", "T-002")
    assert moved not in shop.doubts() + places(shop.check().warnings)


def test_a_notebook_finds_todays_run_from_the_projects_root(shop):
    shop.today(skipped=[ZERO])
    for results in ("../today.xml", [shop.root.parent / "today.xml"]):
        assert notebook.open_project(shop.root, results=results).doubts["doubt"].tolist() == ["skipped-test"]
    with pytest.raises(UsageError, match="a path or a list"):
        notebook.open_project(shop.root, results=3)
