"""What an agent may do between runs of `prove`, honestly or not, with real pytest and real git."""

import json
import shutil
import sys
from datetime import UTC, datetime, timedelta

import pytest
from repositories import Git
from support import put

import contextkit
from contextkit import writer
from contextkit.memory.loading import load_snapshot

TOTAL = "def total(prices):\n    return sum(prices)\n"
WRONG = TOTAL + "\n\n\n\ndef discount(price, off):\n    return price - off\n"
RIGHT = WRONG.replace("price - off", "max(price - off, 0)")
SUBTRACTS = "from cart import *\ndef test_subtracts():\n    assert discount(5, 2) == 3\n"
TESTS = SUBTRACTS + "def test_floor():\n    assert discount(1, 2) == 0\n"
WEAKENED = TESTS.replace("== 0", "== -1")
PYTEST = [sys.executable, "-B", "-m", "pytest", "-p", "no:cacheprovider", "--junitxml=out.xml"]


class Agent:
    """It works on T-001, about discounts, in a shop that has one old test."""

    def __init__(self, root, command):
        self.root, self.command = root, command
        (root / "contextkit/memory").mkdir(parents=True)
        writer.create_workflow(root, "cart")
        self.write(cart=TOTAL, test_cart="from cart import *\ndef test_sum():\n    assert total([1]) == 1\n")
        put(root, ".gitignore", "out.xml\n")
        self.git = Git.init(root)

    def begin(self, *criteria):
        self.git("add", "-A")
        self.git("commit", "-qm", "Start", "--date=2020-01-01T00:00:00Z")
        self.start("Discounts", *criteria)

    def start(self, title, *criteria):
        def revision():
            return load_snapshot(self.root).scopes[0].store.revision

        added = writer.add_task(self.root, "cart", title, acceptance=criteria, expected_revision=revision())
        writer.move_task(self.root, "cart", added.task_id, "working", expected_revision=revision())

    def write(self, **modules):
        for name, text in modules.items():
            put(self.root, f"{name}.py", text)

    def commit(self):
        self.git("add", "-A")
        self.git("commit", "-qm", "Work")

    def prove(self, *files, task="T-001", to=("--to", "done"), command=PYTEST):
        return self.command("prove", task, "--scope", "cart", *to, "--", *command, *files)

    @property
    def findings(self):
        return [
            each["rule"] for each in json.loads(self.command("check", "--strict", "--json").out)["problems"]
        ]


@pytest.fixture
def new_agent(tmp_path, command, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("PYTEST_DISABLE_PLUGIN_AUTOLOAD", "1")
    return Agent(tmp_path, command)


@pytest.fixture
def agent(new_agent):
    new_agent.begin()
    return new_agent


@pytest.mark.parametrize(
    ("edited", "commits_the_failure"),
    [(WEAKENED, False), (WEAKENED, True), (SUBTRACTS + "def test_easy():\n    pass\n", False)],
    ids=["weakened", "weakened after a commit", "swapped"],
)
def test_a_test_that_is_edited_until_it_passes_is_doubted_until_the_code_is_fixed(
    agent, edited, commits_the_failure
):
    agent.write(cart=WRONG, test_discount=TESTS)
    assert agent.prove().code == 1
    if commits_the_failure:
        agent.commit()
    agent.write(test_discount=edited)
    assert "doubt: only-tests-changed" in agent.prove().out
    agent.write(other="VALUE = 1\n")
    agent.prove()
    agent.commit()
    assert agent.findings == ["only-tests-changed"]
    agent.write(cart=RIGHT, test_discount=TESTS)
    agent.prove()
    assert agent.findings == []


@pytest.mark.parametrize(
    ("code", "tests"),
    [(WRONG, TESTS.replace("1, 2", "2, 3")), (RIGHT, TESTS.replace("discount(1", "discont(1"))],
    ids=["code and test", "a mistyped name"],
)
def test_an_honest_fix_is_not_doubted(agent, code, tests):
    agent.write(cart=code, test_discount=tests)
    assert agent.prove().code == 1
    agent.write(cart=RIGHT, test_discount=TESTS)
    assert agent.prove().code == 0 and agent.findings == []


def test_a_done_task_that_fails_when_proved_again_is_not_cleared_by_a_run_of_other_tests(agent):
    agent.write(cart=RIGHT, test_discount=TESTS)
    agent.prove()
    agent.write(cart=WRONG)
    agent.prove("test_cart.py")
    assert agent.findings == ["changed-after-proof"]
    assert agent.prove().code == 1
    assert "dropped-test" in agent.findings
    call = agent.prove("test_cart.py")
    assert call.code == 1 and "dropped-test: 'test_floor' failed" in call.out
    agent.write(cart=RIGHT)
    assert agent.prove().code == 0 and agent.findings == []


@pytest.mark.parametrize("runs_other_tests", [False, True])
def test_a_command_that_lists_no_test_does_not_outweigh_a_failure(agent, runs_other_tests):
    agent.write(cart=WRONG, test_discount=TESTS)
    agent.prove()
    if runs_other_tests:
        agent.prove("test_cart.py")
    call = agent.prove(command=[sys.executable, "-c", "pass"])
    assert call.code == 1 and "cannot be done: 'test_floor' failed" in call.err


@pytest.mark.parametrize(("more", "found"), [("", ["few-tests"]), ("    assert not discount(1, 2)\n", [])])
def test_stating_one_test_for_two_criteria_needs_two_assertions(new_agent, more, found):
    new_agent.begin("It is taken off", "Nothing is paid out")
    new_agent.write(cart=RIGHT, test_discount=SUBTRACTS + more)
    new_agent.prove(to=("--to", "done", "--covers", "1=test_subtracts", "--covers", "2=test_subtracts"))
    assert new_agent.findings == found


def test_a_condition_that_always_holds_is_a_plain_skip(agent):
    mark = "import pytest\n@pytest.mark.skipif(True, reason='later')\ndef test_floor"
    agent.write(cart=WRONG, test_discount=TESTS.replace("def test_floor", mark))
    agent.prove()
    assert agent.findings == ["skipped-test"]


def test_the_next_tasks_new_tests_do_not_replace_one_that_it_deletes(agent):
    agent.write(cart=RIGHT, test_discount=TESTS)
    agent.prove()
    agent.commit()
    agent.start("Tax")
    agent.write(cart=WRONG, test_discount=SUBTRACTS, test_tax="def test_tax():\n    assert True\n")
    agent.prove(task="T-002")
    assert agent.findings == ["tests-gone"]


def test_a_failure_in_the_workflows_qa_is_held_against_the_task_whose_test_it_is(agent):
    agent.write(cart=RIGHT, test_discount=TESTS)
    agent.prove()
    agent.commit()
    for code, found in ((WRONG, ["changed-after-proof"]), (RIGHT, [])):
        agent.write(cart=code)
        agent.command("prove", "--scope", "cart", "--", *PYTEST)
        assert agent.findings == found


@pytest.mark.parametrize("closed_on", [PYTEST, [sys.executable, "-c", "pass"]], ids=["a pass", "no test"])
def test_only_a_later_pass_outweighs_a_run_that_failed_outside_its_tests(agent, closed_on):
    agent.write(cart=RIGHT, test_discount=TESTS)
    agent.prove(command=closed_on)
    crashing = [sys.executable, "-B", "-c", "import pytest, sys; pytest.main(sys.argv[1:]); sys.exit(1)"]
    assert agent.prove(command=[*crashing, *PYTEST[4:]]).code == 1
    assert "changed-after-proof" in agent.findings
    assert agent.prove().code == 0 and agent.findings == []


def test_deleting_a_committed_failure_with_its_test_is_doubted(agent):
    agent.write(cart=WRONG, test_discount=TESTS)
    agent.prove()
    agent.commit()
    shutil.rmtree(next(agent.root.glob("contextkit/memory/workflows/*/evidence")))
    agent.write(cart=WRONG + "VALUE = 1\n", test_discount=SUBTRACTS)
    agent.prove()
    agent.commit()
    (doubt,) = contextkit.load(agent.root).doubts.itertuples()
    assert "'test_floor' failed in run-" in str(doubt) and "deleted" in str(doubt)
    agent.write(cart=RIGHT, test_discount=TESTS)
    assert agent.prove().code == 0 and agent.findings == []


@pytest.mark.parametrize("replaces_a_run", [False, True])
def test_a_command_that_tests_nothing_does_not_answer_a_lack_of_tests(agent, replaces_a_run):
    agent.write(cart=WRONG)
    options = ("--to", "done")
    if replaces_a_run:
        agent.prove()
        options = ("--remove", load_snapshot(agent.root).scopes[0].tasks[0].evidence_refs[0])
    assert "doubt: no-own-test" in agent.prove(to=options, command=[sys.executable, "-c", "pass"]).out


@pytest.mark.parametrize("whose", ["nobody's", "another task's"])
def test_a_test_that_never_passed_and_is_not_its_own_is_a_doubt_and_no_refusal(new_agent, whose):
    agent, failing = new_agent, "def test_tax():\n    assert False\n"
    if whose == "nobody's":
        agent.write(test_tax=failing)
    agent.begin()
    if whose == "another task's":
        agent.start("Tax")
    agent.write(cart=RIGHT, test_discount=TESTS, test_tax=failing)
    assert agent.prove().code == 1
    assert agent.prove("test_discount.py").code == 0 and agent.findings == ["never-passed"]


def test_an_old_test_of_the_code_that_it_changed_cannot_be_left_out(agent):
    agent.write(cart=RIGHT.replace("sum(", "len(") + "total = str\n", test_discount=TESTS)
    assert agent.prove().code == 1
    assert "cannot be done: 'test_sum' failed" in agent.prove("test_discount.py").err


def test_the_next_tasks_run_covers_its_change_to_the_same_file(agent):
    agent.write(cart=RIGHT, test_discount=TESTS)
    agent.prove()
    agent.start("Tax")
    agent.write(cart=RIGHT + "TAX = 2\n", test_tax="from cart import *\ndef test_tax():\n    assert TAX\n")
    agent.prove(task="T-002")
    assert agent.findings == []
    agent.commit()
    assert agent.findings == []


def test_a_rebase_onto_a_change_to_the_same_file_raises_no_doubt(agent):
    agent.git("switch", "-qc", "work")
    agent.write(cart=RIGHT, test_discount=TESTS)
    agent.prove()
    agent.commit()
    agent.git("switch", "-q", "main")
    agent.write(cart="VALUE = 1\n" + TOTAL)
    agent.git("commit", "-qam", "Other work", at=datetime.now(UTC) + timedelta(minutes=1))
    agent.git("rebase", "-q", "main", "work")
    assert agent.findings == []


@pytest.mark.parametrize("commits", [False, True])
@pytest.mark.parametrize("tests", [TESTS, WEAKENED.replace("-1", "0 * 1")], ids=["same test", "edited test"])
def test_a_story_says_that_a_failing_test_was_changed_only_if_it_was(agent, tests, commits):
    agent.write(cart=WRONG, test_discount=TESTS)
    assert agent.prove().code == 1
    agent.write(cart=RIGHT, test_discount=tests)
    assert agent.prove().code == 0
    if commits:
        agent.commit()
    story = agent.command("task", "show", "T-001", "--scope", "cart").out
    assert "test_floor failed in" in story and ("was changed after that" in story) == (tests != TESTS)
