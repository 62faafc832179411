"""Real processes at one project."""

import multiprocessing
import os
import subprocess
import sys
from collections import Counter
from contextlib import suppress
from pathlib import Path

import pytest
from support import PROGRAM

from contextkit import ContextKitError, RevisionConflict, writer
from contextkit.memory.loading import find_layout, load_snapshot
from contextkit.memory.loading.lookup import find_scope
from contextkit.support.errors import LockBusy
from contextkit.writer.core.locks import locked

PROCESSES = 8


def _together(barrier, results, function, number, *arguments):
    barrier.wait()
    try:
        results.put((number, function(number, *arguments)))
    except Exception as error:
        results.put((number, error))


def race(function, *arguments, processes=PROCESSES):
    """What each process returned or raised, after all began at once."""
    barrier, results = multiprocessing.Barrier(processes), multiprocessing.Queue()
    workers = [
        multiprocessing.Process(target=_together, args=(barrier, results, function, number, *arguments))
        for number in range(processes)
    ]
    for worker in workers:
        worker.start()
    outcomes = dict(results.get(timeout=600) for _ in workers)
    for worker in workers:
        worker.join()
    return [outcomes[number] for number in range(processes)]


def change_often(number, root, changes):
    """Raises a shared counter, and every 50th time adds a task. Reads again after each conflict."""
    won, revision, count = [], 1, 0
    while len(won) < changes:
        try:
            if len(won) % 50:
                writer.update_task(
                    root, "BATCH-0001", "T-001", title=str(count + 1), expected_revision=revision
                )
                count += 1
            else:
                writer.add_task(root, "BATCH-0001", f"{number}/{len(won)}", expected_revision=revision)
            won.append(revision := revision + 1)
        except (RevisionConflict, LockBusy):
            store = find_scope(find_layout(root), "BATCH-0001").store
            revision, count = store.revision, int(store.tasks[0].title)
    return won


@pytest.mark.sweep
def test_eight_processes_lose_none_of_two_thousand_changes(bench, monkeypatch):
    monkeypatch.setattr(os, "fsync", lambda _: None)  # It only adds time here.
    writer.create_batch(bench.root, "counter")
    writer.add_task(bench.root, "BATCH-0001", "0", expected_revision=0)
    won = race(change_often, bench.root, 250)
    assert sorted(revision for own in won for revision in own) == list(range(2, 2002))
    counter, *added = (task.title for task in find_scope(find_layout(bench.root), "BATCH-0001").tasks)
    assert counter == "1960"
    assert sorted(added) == sorted(f"{number}/{n}" for number in range(PROCESSES) for n in range(0, 250, 50))
    bench.assert_sound()


def add_at(number, root, revision):
    return writer.add_task(root, "demo", "The same title", expected_revision=revision)


def advance_at(number, root, revision):
    return writer.advance_workflow(root, "demo", expected_revision=revision)


@pytest.mark.parametrize("change", [add_at, advance_at])
@pytest.mark.sweep
def test_of_several_writers_at_one_revision_exactly_one_wins(change, bench):
    for revision in range(8):
        outcomes = race(change, bench.root, revision)
        assert Counter(map(type, outcomes)) == {writer.Result: 1, RevisionConflict: PROCESSES - 1}
    assert max(bench.scope.state.revision, len(bench.scope.tasks)) == 8
    bench.assert_sound()


@pytest.mark.sweep
def test_the_losers_on_the_command_line_exit_3(bench):
    command = [*PROGRAM, "task", "add", "Mine", "--scope", "demo"]
    command += ["--expect-revision", "0", "--root", bench.root]
    running = [subprocess.Popen(command, stderr=subprocess.DEVNULL) for _ in range(4)]
    assert sorted(process.wait() for process in running) == [0, 3, 3, 3]


def advance_blindly(number, root):
    return writer.advance_workflow(root, "demo").revision


def test_racing_advances_are_all_kept(bench):
    assert sorted(race(advance_blindly, bench.root)) == list(range(1, 9))
    assert bench.scope.state.phase == "conclusion"


def create_some(number, root):
    return [writer.create_workflow(root, f"w-{number}-{count}", wait=60).scope for count in range(5)]


def create_the_same(number, root):
    return writer.create_workflow(root, "wanted")


@pytest.mark.sweep
def test_racing_creations_get_distinct_ids_and_one_gets_a_slug(bench):
    ids = sorted(name for own in race(create_some, bench.root) for name in own)
    assert ids == [f"WF-{number:04}" for number in range(2, 42)]
    assert Counter(map(type, race(create_the_same, bench.root))) == {writer.Result: 1, writer.Refused: 7}
    bench.assert_sound()


def add_or_complete(number, root):
    if number:
        return writer.add_task(root, "demo", "Late", expected_revision=4)
    return writer.complete_workflow(root, "demo", qa_status="skipped", report_ref="reports/final.md")


@pytest.mark.sweep
def test_completion_and_a_new_task_exclude_each_other(bench_type, tmp_path):
    for attempt in range(5):
        bench = bench_type.create(tmp_path / str(attempt))
        bench.conclude()
        outcomes = race(add_or_complete, bench.root, processes=2)
        assert Counter(map(type, outcomes)) == {writer.Result: 1, writer.Refused: 1}
        bench.assert_sound()


def move_write_or_read(number, root, finished):
    """Process 0 moves the package to and fro, 1 writes in it, and the others read the project."""
    seen = Counter()
    if number == 0:
        try:
            for _ in range(12):
                writer.complete_workflow(root, "demo", qa_status="skipped", report_ref="reports/final.md")
                writer.reopen_workflow(root, "demo")
                writer.advance_workflow(root, "demo")
                writer.advance_workflow(root, "demo")
        finally:
            finished.set()
    while not finished.is_set():
        if number == 1:
            with suppress(LockBusy):
                revision = 4 + seen["updates"]
                writer.update_task(root, "demo", "T-001", expected_revision=revision, title=str(revision))
                seen["updates"] += 1
        else:
            snapshot = load_snapshot(root)
            errors = tuple(str(finding) for finding in snapshot.findings if finding.severity == "error")
            seen[tuple(scope.id for scope in snapshot.scopes), snapshot.unreadable, errors] += 1
    return seen


@pytest.mark.sweep
def test_readers_and_writers_follow_a_package_that_keeps_moving(bench):
    bench.conclude()
    writer.create_workflow(bench.root, "still")
    outcomes = race(move_write_or_read, bench.root, multiprocessing.Event(), processes=4)
    assert [outcome for outcome in outcomes if isinstance(outcome, Exception)] == []
    for readings in outcomes[2:]:
        assert list(readings) == [(("WF-0001", "WF-0002"), (), ())]
    assert (bench.scope.state.revision, bench.scope.store.revision) == (56, 4 + outcomes[1]["updates"])
    bench.assert_sound()


def add_blindly(number, root):
    while True:
        with suppress(RevisionConflict):
            revision = find_scope(find_layout(root), "demo").store.revision
            return writer.add_task(root, "demo", str(number), expected_revision=revision).task_id


def die_holding(root, lock):
    with locked(find_layout(root), lock):
        os._exit(0)


@pytest.mark.sweep
def test_many_recoverers_of_one_dead_lock_lose_nothing(bench):
    for _ in range(4):
        victim = multiprocessing.Process(target=die_holding, args=(bench.root, bench.lock))
        victim.start()
        victim.join()
        assert bench.lock.is_dir()
        assert not any(isinstance(outcome, ContextKitError) for outcome in race(add_blindly, bench.root))
    assert [task.id for task in bench.scope.tasks] == [f"T-{number:03}" for number in range(1, 33)]
    assert not bench.lock.exists()


@pytest.mark.sweep
def test_a_short_soak_of_real_kills():
    script = Path(__file__).parents[2] / "benchmarks" / "soak.py"
    result = subprocess.run([sys.executable, script, "--kills", "20"], capture_output=True, text=True)
    assert result.returncode == 0, result.stderr
    assert "20  kills" in result.stdout
