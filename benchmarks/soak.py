"""Kill writers at random moments, and check after each kill that nothing acknowledged is lost.

python benchmarks/soak.py --kills 500
"""

import argparse
import multiprocessing
import random
import secrets
import tempfile
import time
from collections import Counter
from contextlib import suppress
from multiprocessing.connection import Connection
from pathlib import Path

from contextkit import ContextKitError, writer
from contextkit.memory.loading import Scope, find_layout, load_snapshot
from contextkit.memory.loading.lookup import UnknownScope, find_scope
from contextkit.memory.projections.drift import scope_drift
from contextkit.support.errors import LockBusy, RevisionConflict

WRITERS = 2
ROUNDS_PER_PROJECT = 50
NEXT_STATUS = {"backlog": "working", "working": "testing", "testing": "done"}

Receipt = tuple[str, str, str | int]
"""A workflow's slug, and the task title, event id or state revision that it must hold from now on."""


def step(root: Path, slug: str, scope: Scope | None) -> Receipt | None:
    """Make the next write in a workflow's life: two tasks, completion, a rejection, completion again."""
    if not (scope and scope.store and scope.state):
        return slug, "state", writer.create_workflow(root, slug).revision
    store, state, token = scope.store, scope.state, secrets.token_hex(6)
    if len(store.tasks) < 2:
        writer.add_task(root, slug, token, expected_revision=store.revision)
        return slug, "task", token
    for task in store.tasks:
        if to := NEXT_STATUS.get(task.status):
            writer.move_task(
                root,
                slug,
                task.id,
                to,
                expected_revision=store.revision,
                evidence_refs=[token],
                event_id=token,
            )
            return slug, "event", token
    if state.status == "done":
        if any(event.is_rejection for event in store.events):
            return None
        writer.reject_task(root, slug, "T-001", "Again", expected_revision=store.revision, event_id=token)
        return slug, "event", token
    if state.phase != "conclusion":
        return slug, "state", writer.advance_workflow(root, slug, expected_revision=state.revision).revision
    writer.add_report(root, slug, "final.md", "Finished.\n")
    result = writer.complete_workflow(
        root, slug, qa_status="skipped", report_ref="reports/final.md", expected_revision=state.revision
    )
    return slug, "state", result.revision


def work(root: Path, number: int, pipe: Connection) -> None:
    """Write until killed, from workflow ``number`` on. Each receipt is sent after its call has returned."""
    pipe.send(None)
    while True:
        scope = None
        with suppress(UnknownScope):
            scope = find_scope(find_layout(root), f"soak-{number}")
        try:
            if receipt := step(root, f"soak-{number}", scope):
                pipe.send(receipt)
            else:
                number += 1
        except (RevisionConflict, LockBusy):
            pass
        except writer.Refused as refusal:
            if refusal.reason != "duplicate":  # The other writer created it first.
                raise


def kill_round(root: Path, first: int, chance: random.Random) -> list[Receipt]:
    """Start the writers and kill them one by one, so that the survivor may meet the victim's lock."""
    pipes = [multiprocessing.Pipe(duplex=False) for _ in range(WRITERS)]
    workers = [multiprocessing.Process(target=work, args=(root, first, end)) for _, end in pipes]
    for worker, (reading, writing) in zip(workers, pipes, strict=True):
        worker.start()
        writing.close()
        reading.recv()
    survived = []
    for worker in workers:
        time.sleep(chance.uniform(0.005, 0.15))
        survived.append(worker.is_alive())
        worker.kill()
        worker.join()
    require(all(survived), "a writer failed before it was killed")
    receipts = []
    for reading, _ in pipes:
        with reading, suppress(EOFError):
            while reading.poll():
                receipts.append(reading.recv())
    return receipts


def check(root: Path, receipts: list[Receipt]) -> list[Scope]:
    """Every authority is whole, and holds everything that was acknowledged."""
    snapshot = load_snapshot(root)
    errors = [str(finding) for finding in snapshot.findings if finding.severity == "error"]
    require(not errors, f"invalid project: {errors}")
    held: set[Receipt] = set()
    for scope in snapshot.scopes:
        assert scope.definition and scope.store and scope.state
        slug, store = scope.definition.slug, scope.store
        require(store.revision == len(store.tasks) + len(store.events), f"{slug}: half a write")
        require(not scope.findings, f"{slug}: {list(map(str, scope.findings))}")
        held |= {(slug, "task", task.title) for task in store.tasks}
        held |= {(slug, "event", event.id) for event in store.events}
        held |= {(slug, "state", revision) for revision in range(scope.state.revision + 1)}
    require(held.issuperset(receipts), f"lost: {set(receipts) - held}")
    require(len(set(receipts)) == len(receipts), "two writers were both told that they made one revision")
    return list(snapshot.scopes)


def write_again(root: Path, scopes: list[Scope]) -> None:
    """The next writes succeed with no help and no waiting, and leave everything current and tidy."""
    for scope in scopes:
        if scope.status == "done":
            writer.done_move(root, scope.id, apply=True, wait=0)
        elif scope.place.in_done:
            writer.reopen_workflow(root, scope.id, wait=0)
        else:
            writer.sync(root, scope.id, wait=0)
        fresh = find_scope(find_layout(root), scope.id)
        states = {drift.state for drift in scope_drift(find_layout(root), fresh)}
        require(states == {"current"}, f"{scope.id}: projections are {states}")
        require(not list((root / fresh.path).rglob("*.tmp-*")), f"{scope.id}: temporary files remain")
        require(not list((root / fresh.path).rglob("*.lock")), f"{scope.id}: a lock remains")


def soak(kills: int, seed: int) -> Counter[str]:
    """Run the rounds, in a new project every so often to keep the checks quick."""
    chance, totals = random.Random(seed), Counter[str]()
    while totals["kills"] < kills:
        with tempfile.TemporaryDirectory() as folder:
            root, first = Path(folder), 1
            (root / "contextkit" / "memory").mkdir(parents=True)
            receipts: list[Receipt] = []
            for _ in range(ROUNDS_PER_PROJECT):
                receipts += kill_round(root, first, chance)
                totals["kills"] += WRITERS
                totals["rounds that left a lock"] += any(root.rglob("*.lock"))
                scopes = check(root, receipts)
                write_again(root, scopes[first - 1 :])
                first = max(1, len(scopes))
                if totals["kills"] >= kills:
                    break
            writer.create_workflow(root, "last", wait=0)
            totals["acknowledged writes, all kept"] += len(receipts)
            totals["workflows"] += first
    return totals


def require(condition: bool, failure: str) -> None:
    if not condition:
        raise ContextKitError(failure)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--kills", type=int, default=500)
    parser.add_argument("--seed", type=int, default=1, help="for the pauses before each kill")
    options, start = parser.parse_args(), time.monotonic()
    for name, total in soak(options.kills, options.seed).items():
        print(f"{total:>6}  {name}")
    print(f"{time.monotonic() - start:>6.0f}  seconds")
