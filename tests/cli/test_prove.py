"""`prove` from the command line. The commands are real processes; test_prove_runners.py has real runners."""

import json
import os
import re
import shlex
import signal
import subprocess
import sys
import time
from pathlib import Path

import psutil
import pytest
from repositories import Git
from support import put

import contextkit
from contextkit import writer
from contextkit.evidence import Judge
from contextkit.memory.loading import load_snapshot
from contextkit.testing import junit

PROGRAM = [sys.executable, "-m", "contextkit"]


class Shop:
    """A project in git whose workflow ``cart`` has two tasks in work."""

    def __init__(self, root, command):
        self.root, self.command = root, command
        (root / "contextkit/memory").mkdir(parents=True)
        writer.create_workflow(root, "cart")
        for number in (1, 2):
            criteria = ["An empty cart costs nothing", "Prices are summed"]
            writer.add_task(
                root, "cart", f"Task {number}", acceptance=criteria, expected_revision=self.revision
            )
            self.move(f"T-00{number}", "working")
        put(root, ".gitignore", "out*\n")
        self.git = Git.init(root)
        self.git.commit()

    @property
    def scope(self):
        return load_snapshot(self.root).scopes[0]

    @property
    def revision(self):
        return self.scope.store.revision

    @property
    def runs(self):
        return sorted(Path(self.scope.place.folder).glob("evidence/run-*.json"), key=os.path.getmtime)

    def move(self, task, to, **options):
        return writer.move_task(self.root, "cart", task, to, expected_revision=self.revision, **options)

    def evidence(self, task="T-001"):
        snapshot = load_snapshot(self.root)
        return Judge(snapshot.layout).tasks(snapshot.scopes[0])[task]

    def prove(self, options, *command):
        return self.command("prove", "--scope", "cart", *shlex.split(options), "--", *command)

    def run(self, options, result=None, then=""):
        """Prove with a script that writes a result to out.xml, and then does something else."""
        put(self.root, "out.next", junit(2) if result is None else result)
        return self.prove(options, "sh", "-c", f"cat out.next > out.xml; {then}")

    def start(self, task, script):
        arguments = [*PROGRAM, "prove", task, "--scope", "cart", "--to", "done", "--", "sh", "-c", script]
        return subprocess.Popen(arguments, stdout=subprocess.PIPE, stderr=subprocess.PIPE, text=True)


@pytest.fixture
def shop(tmp_path, command, monkeypatch):
    if os.name == "nt":
        pytest.skip("the scripts need a POSIX shell")
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(os, "fsync", lambda _: None)
    return Shop(tmp_path, command)


def test_a_pass_takes_a_task_from_working_to_verified(shop):
    put(shop.root, "cart.py", "TOTAL = 0\n")
    call = shop.run("T-001 --to done --actor ana", then="echo said; echo complained >&2")
    assert call.code == 0 and call.out.startswith("said\ncomplained\n")
    assert shop.evidence().grade == "verified"
    moves = [(event.to_status, event.actor, len(event.evidence_refs)) for event in shop.scope.events[-2:]]
    assert moves == [("testing", "ana", 0), ("done", "ana", 1)]
    run = shop.evidence().references[0].outcome.run
    assert (run.task.id, run.command.exit_code, run.command.arguments[0]) == ("T-001", 0, "sh")
    assert run.tested.commit == shop.git("rev-parse", "HEAD").strip()
    assert run.tested.files == {"cart.py": shop.git("hash-object", "cart.py").strip()}
    assert shop.command("validate").code == 0


def test_each_stored_run_is_parsed_once(shop, monkeypatch):
    for count in (3, 4):
        assert shop.run("T-002", junit(count)).code == 0
    results, read = sys.modules["contextkit.evidence.results"], []
    parse = results.read_run_record
    monkeypatch.setattr(results, "read_run_record", lambda name, data: read.append(name) or parse(name, data))
    assert shop.run("T-001 --to done").code == 0
    assert [read.count(str(run)) for run in shop.runs[:2]] == [1, 1]


def test_without_a_move_the_run_counts_when_another_program_closes_the_task(shop):
    assert shop.run("T-001").code == 0
    assert shop.scope.tasks[0].status == "working"
    shop.move("T-001", "testing")
    shop.move("T-001", "done", evidence_refs=["all good"])
    assert shop.evidence().grade == "verified"


def test_on_a_done_task_it_is_an_amendment_that_can_replace_a_reference(shop):
    shop.move("T-001", "testing")
    shop.move("T-001", "done", evidence_refs=["reports/lost.xml"])
    events = shop.scope.events
    assert shop.run("T-001 --to done --remove reports/lost.xml").code == 0
    assert (shop.evidence().grade, shop.scope.events) == ("verified", events)


def test_with_no_task_it_gives_a_reference_for_qa(shop):
    before = shop.revision
    answer = json.loads(shop.run("--json", then="echo noise").out)
    assert (answer["kind"], answer["cited"], shop.revision) == ("result", False, before)
    writer.amend_qa_evidence(shop.root, "cart", add=[answer["reference"]], reason="Ran", actor="qa")
    assert list(contextkit.load(shop.root).evidence["kind"]) == ["result"]


@pytest.mark.parametrize(
    ("result", "then", "cause"),
    [
        (junit(1, ["test_zero"]), "exit 1", "exit code 1, 1 of 2 failed: test_zero"),
        (junit(1, ["test_zero"]), "", "exit code 0, 1 of 2 failed: test_zero"),
        (junit(2), "exit 1", "exit code 1, although 2 passed"),
        (junit(2), "kill -9 $$", "killed by signal 9, although 2 passed"),
        (junit(2)[:-30], "", "cut short"),
        (junit(2), "rm out.xml", "out.xml was not written"),
        (junit(0), "", "no test ran"),
    ],
)
def test_a_run_that_is_no_pass_is_stored_and_not_cited(shop, result, then, cause):
    before = shop.revision
    call = shop.run("T-001 --to done", result, then)
    assert call.code == 1 and cause in call.err and "T-001 stays in working" in call.err
    assert (shop.revision, len(shop.runs)) == (before, 1)


def test_a_test_that_failed_must_pass_by_name_or_be_waived_before_the_task_is_done(shop):
    shop.run("T-001", junit(["a.py::test_one"], ["a.py::test_zero"]))
    for without in (junit(["a.py::test_one"], skipped=["a.py::test_zero"]), junit(["a.py::test_one"])):
        call = shop.run("T-001 --to done", without)
        assert call.code == 1 and "'test_zero' failed in" in call.err
    shop.move("T-001", "testing")
    with pytest.raises(writer.Refused, match="test_zero"):
        shop.move("T-001", "done", evidence_refs=["all good"])
    waive = re.search("`contextkit (waive.*)`", call.err)[1].replace("WHY", "Gone").replace("NAME", "lead")
    assert shop.command(*waive.split()).code == 0
    assert shop.run("T-001 --to done", junit(["a.py::test_one"])).code == 0
    assert shop.command("check").code == 0


def test_one_tasks_failing_run_does_not_hold_up_another(shop):
    shop.run("T-001", junit(["a.py::test_one"], ["a.py::test_zero"]))
    assert shop.run("T-002 --to done", junit(["b.py::test_two"])).code == 0
    assert shop.run("T-001 --to done", junit(["b.py::test_two"])).code == 1
    assert shop.run("T-001 --to done", junit(["a.py::test_zero"])).code == 0


def test_it_prints_each_criterion_with_its_test_and_any_doubt(shop):
    put(shop.root, "cart.py", "TOTAL = 0\n")
    put(shop.root, "test_a.py", "def test_prices_are_summed():\n    assert 1\n")
    call = shop.run("T-001 --to done", junit(["test_a.py::test_prices_are_summed"]))
    assert "T-001 of WF-0001 is in done, and is verified." in call.out
    assert "1. An empty cart costs nothing\n     no test is linked" in call.out
    assert (
        "by name: test_a.py::test_prices_are_summed (passed)" in call.out and "doubt: few-tests" in call.out
    )
    put(shop.root, "test_b.py", "def test_zero():\n    assert 1\n")
    both = junit(["test_a.py::test_prices_are_summed", "test_b.py::test_zero"])
    answer = json.loads(shop.run("T-001 --covers 1=test_zero --json", both).out)
    assert [each["link"] for each in answer["criteria"]] == ["stated", "name"] and answer["doubts"] == []


def test_the_clean_file_of_a_failed_run_cannot_be_attached_instead(shop):
    shop.run("T-001", then="exit 1")
    shop.move("T-001", "testing")
    with pytest.raises(writer.Refused, match="exit code 1"):
        shop.move("T-001", "done", attach=["out.xml"])


@pytest.mark.parametrize(
    ("options", "words"),
    [
        ("--result out.xml", "true"),
        ("--result out", "true"),
        ("", "cat out.xml"),
        ("", "true --junitxml=out.xml"),
    ],
)
def test_what_an_earlier_run_left_proves_nothing(shop, options, words):
    put(shop.root, "out.xml", junit(2))
    put(shop.root, "out/a.xml", junit(2))
    call = shop.prove(f"T-001 --to done {options}", *words.split())
    assert call.code == 1 and "was left by an earlier run" in call.err


def test_the_results_in_a_folder_are_one_run(shop):
    put(shop.root, "out/old.xml", junit(0, ["test_old"]))
    put(shop.root, "a.txt", junit(["test_a"]))
    put(shop.root, "b.txt", junit(["test_b"]))
    assert shop.prove("T-001 --result out", "sh", "-c", "cp a.txt out/a.xml; cp b.txt out/b.xml").code == 0
    assert [test.id.name for test in shop.evidence().references[0].outcome.tests] == ["test_a", "test_b"]


def test_a_rerun_that_is_listed_twice_is_a_flaky_pass(shop):
    twice = '<testsuite><testcase name="a"><failure/></testcase><testcase name="a"/></testsuite>'
    assert shop.run("T-001 --to done", twice).code == 0
    assert [test.outcome for test in shop.evidence().references[0].outcome.tests] == ["flaky"]
    shop.move("T-002", "testing")
    with pytest.raises(writer.Refused, match="may be a rerun"):
        shop.move("T-002", "done", attach=["out.xml"])


def test_a_command_that_shows_no_test_verifies_nothing(shop):
    call = shop.prove("T-001 --to done", "true")
    assert "verifies nothing" in call.err and shop.evidence().grade == "asserted"


def test_a_runner_that_lists_no_test_is_told_its_option(shop):
    call = shop.prove("T-001 --to done", "echo", "Test Suites: 1 passed, 1 total")
    assert call.code == 1 and "For Jest, add `--json --outputFile=out.json`" in call.err
    assert (shop.scope.tasks[0].status, shop.runs) == ("working", [])


@pytest.mark.parametrize("name", ["test_zero", "tests/test_cart.py::test_zero", "test_zero[0]"])
def test_a_criterion_is_linked_to_a_test_that_ran(shop, name):
    tests = ["tests/test_cart.py::test_zero[0]", "tests/test_cart.py::test_not_zero", "tests/a.py::test_sum"]
    assert shop.run(f"T-001 --to done --covers 1={name}", junit(tests)).code == 0
    (link,) = shop.evidence().references[0].outcome.run.covers
    assert (link.criterion, link.name) == ("An empty cart costs nothing", "test_zero[0]")


@pytest.mark.parametrize(
    ("name", "why"), [("zero", "no test"), ("test_off", "no test"), ("test_sum", "several")]
)
def test_a_link_to_no_test_or_to_several_is_refused(shop, name, why):
    result = junit(["a.py::test_sum", "b.py::test_sum", "a.py::test_zero"], skipped=["a.py::test_off"])
    call = shop.run(f"T-001 --to done --covers 2={name}", result)
    assert call.code == 1 and why in call.err and shop.scope.tasks[0].status == "working"


@pytest.mark.parametrize(
    ("options", "code", "why"),
    [
        ("T-009", 1, "no task 'T-009'"),
        ("T-001 --covers 3=test_a", 2, "has 2 acceptance criteria"),
        ("T-001 --covers test_a", 2, "as in 2=test_zero"),
        ("--to done", 2, "name the task"),
        ("T-002 --to done", 1, "contextkit task move T-002 working"),
        ("T-001 --remove nothing", 1, "does not cite"),
        ("T-001 --if-unchanged 00000000", 3, "has changed"),
    ],
)
def test_what_would_be_refused_is_refused_before_the_tests_run(shop, options, code, why):
    shop.move("T-002", "blocked")
    call = shop.prove(options, "touch", "ran")
    assert (call.code, (shop.root / "ran").exists()) == (code, False) and why in call.err


@pytest.mark.parametrize(
    ("words", "why"), [([], "after `--`"), (["echo hi"], "No shell"), (["COMMAND"], "placeholder")]
)
def test_a_command_that_cannot_run_stores_nothing(shop, words, why):
    call = shop.prove("T-001", *words)
    assert call.code and why in call.err and shop.runs == []


def renamed(task, revision):
    update = ["task", "update", task, "--title", "New", "--scope", "cart", "--expect-revision", str(revision)]
    return shlex.join([*PROGRAM, *update])


def test_only_a_change_to_its_own_task_is_a_conflict_and_the_run_can_still_be_cited(shop):
    assert shop.run("T-001 --to testing", then=renamed("T-002", shop.revision)).code == 0
    call = shop.run("T-002 --to done", junit(3), renamed("T-002", shop.revision).replace("New", "Newer"))
    assert call.code == 3 and shop.evidence("T-002").references == ()
    advice = shlex.split(call.err.splitlines()[-1].replace("WHY", "Same"))
    assert shop.command(*advice[1:]).code == 0
    assert [each.kind for each in shop.evidence("T-002").references] == ["result"]


def test_two_at_once_on_different_tasks_both_succeed(shop):
    tap = "printf '1..1\\nok 1 - %s\\n'"
    script = "touch out.{0}; until [ -e out.{1} ]; do sleep 0.02; done; " + tap + " {0}"
    running = [shop.start("T-001", script.format("a", "b")), shop.start("T-002", script.format("b", "a"))]
    assert [(each.communicate(), each.returncode)[1] for each in running] == [0, 0]
    assert [shop.evidence(task).grade for task in ("T-001", "T-002")] == ["verified", "verified"]


def test_the_command_gets_the_users_environment_and_none_of_ours(shop, monkeypatch):
    monkeypatch.delenv("PYDANTIC_DISABLE_PLUGINS", raising=False)
    monkeypatch.setenv("STAGE", "qa")
    printed, _ = shop.start("T-001", 'echo "$STAGE,$PYDANTIC_DISABLE_PLUGINS."').communicate()
    assert printed.startswith("qa,.")


def is_running(pid):
    try:
        return psutil.Process(pid).status() != psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return False


@pytest.mark.parametrize("sent", [signal.SIGINT, signal.SIGTERM])
def test_an_interruption_leaves_no_process_and_no_change(shop, sent):
    before = shop.git("status", "--porcelain")
    own_session = f"{shlex.quote(sys.executable)} -c 'import os, time; os.setsid(); time.sleep(99)'"
    with shop.start("T-001", f"sleep 99 & a=$!; {own_session} & echo $$ $a $!; wait") as running:
        pids = list(map(int, running.stdout.readline().split()))
        while os.getsid(pids[2]) != pids[2]:
            time.sleep(0.01)
        running.send_signal(sent)
    assert running.returncode == 130
    psutil.wait_procs([psutil.Process(pid) for pid in pids if is_running(pid)], timeout=2)
    assert not any(map(is_running, pids)) and shop.git("status", "--porcelain") == before


def test_a_server_that_the_command_leaves_running_does_not_hold_it_up(shop):
    call = shop.run("T-001", then="sleep 99 & echo $!")
    pid = int(call.out.split()[0])
    assert call.code == 0 and is_running(pid)
    os.kill(pid, signal.SIGKILL)


def test_the_record_holds_nothing_of_this_machine(shop, monkeypatch):
    monkeypatch.setenv("SHOP_TOKEN", "hush-env")
    said = f"{shop.root}/cart.py:3 /home/hush/lib/x.py https://hush.example/a hush-env"
    inside = f'<failure message="{said}"/><system-out>hush</system-out>'
    case = f'<testcase name="a" file="/hush/t.py">{inside}</testcase>'
    put(shop.root, "out.next", f'<testsuite hostname="hush">{case}</testsuite>')
    script = ["sh", "-c", "echo $DB; cp out.next out.xml", "--password", "hush", "--config=/etc/hush/a.ini"]
    assert shop.prove("T-001", "env", "DB=hush hush", *script).code == 1
    text = shop.runs[0].read_text()
    assert "hush" not in text and str(shop.root) not in text
    assert "cart.py:3 …/x.py https://… $SHOP_TOKEN" in text


def test_an_edited_record_is_an_error_and_a_reformatted_one_is_not(shop):
    shop.run("T-001 --to done")
    shop.run("T-002", junit(2, ["test_zero"]))
    passed, failed = shop.runs
    passed.write_bytes(b"\xef\xbb\xbf" + json.dumps(json.loads(passed.read_text()), sort_keys=True).encode())
    assert (shop.evidence().grade, shop.command("validate").code) == ("verified", 0)
    for file in (failed, passed):
        file.write_bytes(re.sub(rb"test_", b"test_other_", file.read_bytes()))
        call = shop.command("validate")
        assert call.code == 1 and f"{file.name}: was changed after it was written" in call.out + call.err
    assert shop.evidence().grade == "broken"


def test_a_record_of_a_later_version_asks_for_an_upgrade(shop):
    shop.run("T-001 --to done")
    shop.runs[0].write_text(shop.runs[0].read_text().replace('"schemaVersion": 1', '"schemaVersion": 2'))
    assert "upgrade" in shop.evidence().references[0].cause


def test_a_run_survives_a_merge_that_renumbers_its_task_and_a_squash(shop):
    def add_and_prove(title):
        task = writer.add_task(
            shop.root, "cart", title, acceptance=[title], expected_revision=shop.revision
        ).id
        shop.move(task, "working")
        assert shop.run(f"{task} --to done --covers 1=test_{title}", junit([f"test_{title}"])).code == 0
        shop.git.commit()

    shop.git("switch", "-qc", "work")
    add_and_prove("theirs")
    shop.git("switch", "-q", "main")
    add_and_prove("ours")
    subprocess.run(["git", "merge", "--squash", "work"], capture_output=True, check=False)
    assert shop.command("resolve").code == 0
    shop.git.commit()
    assert shop.command("workflow", "renumber", "cart").code == 0
    for task in ("T-003", "T-004"):
        run = shop.evidence(task).references[0].outcome.run
        assert (shop.evidence(task).grade, run.task.id) == ("verified", "T-003")
        assert run.task_among(shop.scope.tasks) == task


def test_runs_move_to_done_are_signed_and_are_read_at_a_commit(shop):
    shop.run("T-001", junit(1, ["test_zero"]))
    shop.run("T-001 --to done", junit(["test_zero"]))
    shop.move("T-002", "cancelled")
    report = writer.add_report(shop.root, "cart", "final.md", "Done.").created[0]
    while writer.advance_workflow(shop.root, "cart").phase != "conclusion":
        pass
    assert writer.complete_workflow(shop.root, "cart", qa_status="skipped", report_ref=report).moved
    writer.sign_off(shop.root, "cart", actor="lead")
    shop.git.commit()
    for run in shop.runs:
        assert shop.command("verify", "cart").code == 0
        run.unlink()
        call = shop.command("verify", "cart")
        assert call.code == 1 and f"{run.name} is gone" in call.out + call.err
        assert contextkit.load(shop.root, ref="HEAD").grades["grade"].iloc[0] == "verified"
        shop.git("restore", ".")


def test_a_formatter_neither_alters_a_run_record_nor_ends_its_sign_off(shop):
    for name in ("a.py", "b.py"):
        put(shop.root, name, "")
    shop.run("T-001 --result out.xml --to done")
    shop.move("T-002", "cancelled")
    writer.sign_off(shop.root, "cart", actor="lead")
    (record,) = shop.runs
    backwards = json.loads(record.read_bytes(), object_pairs_hook=lambda pairs: dict(reversed(pairs)))
    assert len(backwards["tested"]["files"]) > 1
    record.write_text(json.dumps(backwards))
    assert (shop.evidence().grade, shop.command("verify").code) == ("verified", 0)
    record.write_text(json.dumps(backwards | {"total": 3}))
    assert (shop.evidence().grade, shop.command("verify").code) == ("broken", 1)


def test_a_result_that_is_named_like_a_run_record_is_attached_as_a_result(shop):
    put(shop.root, "run-1767225600.json", '{"exitCode": 0, "passed": 2, "failed": 0, "total": 2}')
    shop.move("T-001", "testing", attach=["run-1767225600.json"])
    assert [json.loads(run.read_bytes())["total"] for run in shop.runs] == [2]
