"""What single tests show reaches every page, and no page gives an all-clear over it."""

import json
import re
import shlex
from datetime import timedelta
from html import unescape

import pytest
from markdown_it import MarkdownIt
from repositories import Git
from support import run_program

import contextkit
from contextkit import charts, conclusions, writer
from contextkit.reporting.conclusions.overview import overview
from contextkit.testing import junit

SUMS, ROUNDS = "tests/test_cart.py::test_sums_the_lines", "tests/test_cart.py::test_rounds_half_up"


def html(section):
    return "".join(bundle["text/html"] for bundle in section.bundles())


def words(section):
    return " ".join(unescape(re.sub(r"<[^>]*>", " ", html(section))).split())


def close(task, *passed, **others):
    task.move("working", "testing")
    run = task.scope.report(f"{task.id}.xml", junit(passed, at=task.scope.history.tick(), **others))
    return task.move("done", evidence=[run])


def today(history, *passed, **others):
    (file := history.root / "today.xml").write_text(junit(passed, **others))
    return contextkit.load(history.root, now=history.now, results=file)


@pytest.fixture
def cart(history):
    """A workflow that may close, in which T-002 has borrowed the run of T-001."""
    scope = history.workflow("Cart")
    close(scope.task("Sum", acceptance=["Sums the lines"]), SUMS)
    scope.task("Tax", acceptance=["Adds the tax"]).finish(evidence=["reports/T-001.xml"])
    return scope


def test_a_closeout_is_green_only_when_no_doubt_is_open(history, cart):
    found = conclusions.closeout(history.load())
    assert (found.tone, found.headline) == ("warn", "Look before you close: 1 task is in doubt.")
    assert found.points[0] == "Done, but in doubt: T-002"
    assert (found.figures["verdict"], found.figures["ready"]) == ("in doubt", True)
    assert [each["reason"] for each in found.figures["doubts"]] == ["no-own-test"]
    assert found.figures["proof"] == {"undoubted": 1, "in_doubt": 1, "share": 0.5}
    assert "Ready to close" not in found.markdown and "100%" not in found.markdown.split("First-pass")[0]
    assert "### Doubts\n\n- T-002 Tax" in found.markdown and "(verified, in doubt)" in found.markdown

    writer.waive(
        history.root, cart.id, "no-own-test", task_id="T-002", reason="Seen", actor="lead", now=history.tick()
    )
    found = conclusions.closeout(project := history.load())
    assert found.tone == "good" and "1 doubt is waived" in found.points
    assert project.attention()["cause"].tolist() == ["Ready to close, on a waiver"]


def test_doubts_take_the_place_of_ready_to_close_on_the_index_and_in_the_digest(history, cart):
    project = history.load()
    assert project.attention()[["task", "kind"]].to_numpy().tolist() == [["T-002", "doubt"]]
    assert overview(project).banner.text == "Needs attention: 1 task in doubt."
    assert [each["doubt"] for each in project.digest().to_json()["doubts"]] == ["no-own-test"]


@pytest.mark.parametrize(("days", "cell"), [(0, "attention"), (30, "doubts")])
def test_the_digest_gives_a_doubt_once_whether_it_is_new_or_old(history, cart, run, days, cell):
    cart.complete()
    project = history.load(history.now + timedelta(days=days))
    markdown = project.digest().to_markdown()
    assert markdown.count("In doubt") == 1
    assert ("In doubt: 1 done task (WF-0001 T-002)." in markdown) == (cell == "doubts")
    page = run("digest", history.root, now=project.now.isoformat())
    assert [name for name in ("attention", "doubts") if "T-002" in page[name]] == [cell]


def test_the_digest_names_the_tasks_in_doubt_that_its_list_has_no_room_for(history, cart):
    for number in range(8):
        scope = history.workflow(f"Fee {number}")
        close(scope.task("Sum"), SUMS)
        scope.task("Fee", acceptance=["Adds a fee"]).finish(evidence=["reports/T-001.xml"])
    period = history.load().digest()
    assert len(period.doubts) == 9 and period.other_doubts.empty
    assert "Also in doubt: 2 done tasks (WF-0008 T-002" in period.to_markdown()


def test_an_old_doubt_of_finished_work_is_a_debt_and_still_no_all_clear(history, cart):
    cart.complete()
    project = history.load(history.now + timedelta(days=30))
    assert project.attention().empty and project.old_debts()["reasons"].tolist() == [("no-own-test",)]
    assert "ck-good" not in overview(project).banner.html
    assert conclusions.digest(project).tone == conclusions.closeout(project).tone == "warn"


def test_failing_and_dropped_tests_come_first_however_old_the_work_is(history, cart):
    task = cart.task("Round").move("working")
    cart.report("first.xml", junit([SUMS], [ROUNDS], history.tick()))
    task.move("testing").move(
        "done", evidence=[cart.report("b.xml", junit([SUMS], at=history.tick(), skipped=[ROUNDS]))]
    )
    history.workflow("Urgent").task("Now", priority="P0").move("working", "blocked")
    history.tick(history.now + timedelta(days=200))
    kinds = today(history, failed=[SUMS]).attention()["kind"].tolist()
    assert kinds[:3] == ["failing", "dropped", "blocked"]


def test_the_matrix_has_each_criterion_with_its_outcomes(history, cart):
    told = words(conclusions.criteria(today(history, failed=[SUMS])))
    assert "1 of 2 criteria of done tasks has a test" in told
    assert f"T-001 Sums the lines {SUMS} passed failed T-002 Adds the tax No test found" in told
    assert f"{SUMS} passed unknown" in words(conclusions.criteria(history.load()))


def test_the_matrix_keeps_the_failing_case_of_a_criterion_with_many(history):
    cases = [f"{SUMS}[{n}]" for n in range(9)]
    close(history.workflow("Cart").task("Sum", acceptance=["Sums the lines"]), *cases)
    told = words(conclusions.criteria(today(history, *cases[:-1], failed=cases[-1:])))
    assert told.count(SUMS) == 5 and f"{cases[-1]} passed failed" in told


def test_nothing_verified_is_never_a_hundred_percent(history):
    history.workflow("Cart").task("Sum").finish(evidence=["pytest: 3 passed"])
    project = history.load()
    found = conclusions.evidence(project)
    assert (found.tone, found.headline) == ("warn", "0 of 1 done task (0%) are verified and undoubted.")
    assert "Verified, no doubt: 0%" in conclusions.closeout(project).markdown
    assert not any("100%" in charts.grades(project, by).layout.title.text for by in (None, "scope"))


def test_coverage_lists_lost_and_flaky_tests_and_counts_criteria_by_week(history, cart):
    history.tick(history.now + timedelta(days=7))
    close(cart.task("Round", acceptance=["Rounds half up"]), SUMS, flaky=[ROUNDS])
    project = today(history, ROUNDS, "tests/test_tax.py::test_other", skipped=[SUMS])
    lost, others = words(conclusions.doubts(project)).split("Other doubts")
    assert "T-001 Sum skipped-test" in lost and "T-002 Tax no-own-test" in others
    assert project.flaky_tests()[["name", "flaky_runs"]].to_numpy().tolist() == [["test_rounds_half_up", 1]]
    assert [list(bar.y) for bar in charts.criteria_with_tests(project).data] == [[1, 1], [1, 0]]
    assert project.coverage_by("scope")[["verified", "in_doubt"]].to_numpy().tolist() == [[3, 2]]


def test_every_remedy_for_a_done_task_offers_a_rejection_that_works_in_any_order(history, cart):
    for evidence in ("reports/gone.xml", "TODO"):
        cart.task("Bad").finish(evidence=[evidence])
    project = history.load()
    page = unescape(re.sub(r"</?span[^>]*>", "", html(conclusions.obstacles(project))))
    commands = re.findall(r"<code>(contextkit task reject .*?)</code>", page)
    assert sorted(commands) == sorted(project.attention()["reject"]) and len(commands) == 3
    for command in reversed(commands):
        done = run_program(*shlex.split(command.replace("WHY", "Unfinished"))[1:], "--root", history.root)
        assert done.returncode == 0, done.stderr
    assert conclusions.closeout(contextkit.load(history.root)).figures["reasons"] == ["open-tasks"]


def test_the_command_that_accepts_what_today_shows_takes_that_run(history, cart):
    (command,) = today(history, failed=[SUMS]).attention().query("kind == 'failing'")["waive"]
    for placeholder, value in {"FILE": history.root / "today.xml", "WHY": "Known", "NAME": "lead"}.items():
        command = command.replace(placeholder, shlex.quote(str(value)))
    done = run_program(*shlex.split(command)[1:], "--root", history.root)
    assert done.returncode == 0, done.stderr
    project = contextkit.load(history.root, results=history.root / "today.xml")
    assert project.verdict().ready and conclusions.closeout(project).figures["proof"]["undoubted"] == 0


def test_one_test_that_is_cited_afterwards_does_not_mend_the_tasks_of_two_scopes(history):
    scopes = [history.workflow(title) for title in ("Cart", "Tax")]
    tasks = [s.task("Build").finish(evidence=["TODO"]) for s in scopes]
    for task in tasks:
        task.amend("Ran it", add=[task.scope.report("late.xml", junit([SUMS], at=history.tick()))])
    assert history.load().doubts[["scope", "doubt"]].to_numpy().tolist() == [["WF-0002", "no-own-test"]]


def test_a_story_shows_a_failures_message_and_how_its_test_was_changed(history):
    git, scope = Git.init(history.root), history.workflow("Cart")
    git.commit("Plan", at=history.tick())
    task = scope.task("Round", acceptance=["Rounds half up"]).move("working")
    (history.root / "tests").mkdir()
    test = history.root / "tests/test_cart.py"
    (history.root / "cart.py").write_text("half = round\n")
    test.write_text("def test_rounds_half_up():\n    assert half(2.5) == 3\n")
    git.commit("WF-0001 T-001: round", at=history.tick())
    message = "``` &lt;b&gt;2 is not 3"
    scope.report("first.xml", junit(0, [ROUNDS], history.tick()).replace("assertion failed", message))
    git.commit("Keep the run", at=history.tick())
    test.write_text("def test_rounds_half_up():\n    assert half(2.5) > 0\n")
    git.commit("WF-0001 T-001: mend the test", at=history.tick())
    task.move("testing").move("done", evidence=[scope.report("b.xml", junit([ROUNDS], at=history.tick()))])

    story = (project := history.load()).story("WF-0001", "T-001")
    told = json.loads(json.dumps(story.to_json()))
    assert [each["rule"] for each in told["doubts"]] == ["only-tests-changed"]
    assert told["criteria"][0]["tests"] == told["tests"] and told["tests"][0]["at_closing"] == "passed"
    assert told["failures"][0]["file"] == "tests/test_cart.py"
    quoted = [token.content for token in MarkdownIt().parse(story.to_markdown()) if token.type == "fence"]
    assert quoted == ["``` <b>2 is not 3\n", told["failures"][0]["diff"] + "\n"]
    page = html(conclusions.stories(project))
    assert "&lt;b&gt;2 is not 3" in page and "<ins>+    assert half(2.5) &gt; 0" in page


def test_a_story_lists_few_of_many_tests_and_the_worst_first(history):
    names = [f"tests/test_cart.py::test_{n:02}" for n in range(40)]
    close(history.workflow("Cart").task("Sum"), *names)
    story = today(history, *names[:-1], failed=names[-1:]).story("WF-0001", "T-001")
    listed = story.to_markdown().split("## Its own tests\n\n")[1].split("\n\n")[0].splitlines()
    assert listed[0] == f"- {names[-1]} (passed at closing, failed today)" and listed[-1] == "- and 20 more"
    assert len(story.to_json()["tests"]) == 40
