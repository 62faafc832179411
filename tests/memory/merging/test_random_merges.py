"""Random work on two branches, merged either way round: nothing is lost, or nothing is changed.

Many seeds run on the pure rules, and a few through the writer and git.
"""

import json
import random
import shutil
from collections import Counter
from contextlib import suppress
from dataclasses import replace
from datetime import UTC, datetime, timedelta
from pathlib import Path

import pytest
from branches import Team
from support import files

from contextkit import ContextKitError, writer
from contextkit.memory.loading import load_snapshot
from contextkit.memory.loading.cycles import find_cycles
from contextkit.memory.merging.rules.scopes import merge_scope
from contextkit.memory.merging.rules.threeway import Choices, ThreeWay
from contextkit.memory.merging.rules.versions import AUTHORITIES, STATE, ScopeVersion, serialised
from contextkit.memory.models.tasks import LEGAL_MOVES
from contextkit.testing import History
from contextkit.writer.rules import state as state_rules
from contextkit.writer.rules import tasks as task_rules
from contextkit.writer.scopes import Current

STORE = "pipeline/tasks.json"


def facts(scope):
    """All that a scope says of its tasks, with no id or revision in it."""
    titles, histories = {task.id: task.title for task in scope.tasks}, scope.store.histories()
    found = {}
    for task in scope.tasks:
        moves = [(e.from_status, e.to_status, e.actor, e.at, e.note) for e in histories[task.id]]
        found[task.title, "progress"] = (task.status, len(task.evidence_refs), moves)
        found[task.title, "priority"] = task.priority
        found[task.title, "needs"] = [titles[other] for other in task.depends_on]
    return found


def assert_nothing_lost(base, sides, merged):
    old, new = facts(base) if base else {}, facts(merged)
    assert new.keys() == {key for side in sides for key in facts(side)}
    for key, value in new.items():
        changed = [facts(side)[key] for side in sides if facts(side).get(key, old.get(key)) != old.get(key)]
        assert changed in ([], [value], [value, value]) and (changed or value == old[key]), key
    assert all(merged.store.revision >= side.store.revision for side in sides)
    assert merged.status != "done" or is_closed(merged)
    if merged.state:
        for side in sides:
            assert merged.state.revision > side.state.revision or merged.state == side.state or not base
            assert set(side.state.blockers) - set(base.state.blockers if base else ()) <= set(
                merged.state.blockers
            )
            assert merged.status == "done" or side.status != "done" or base.status == "done"


def is_closed(scope):
    return all(task.status in ("done", "cancelled") for task in scope.tasks)


def assert_sound(scope):
    revisions = [event.revision for event in scope.events]
    assert revisions == sorted(set(revisions))
    assert not find_cycles({task.id: task.depends_on for task in scope.tasks})
    for event in scope.events:
        assert event.id.startswith("own-") or event.id == f"WF-0001:{event.task_id}:r{event.revision}"
    for task in scope.tasks:
        history = scope.store.histories()[task.id]
        assert ["backlog", *(e.to_status for e in history)] == [
            *(e.from_status for e in history),
            task.status,
        ]
    assert (scope.status == "blocked") == bool(scope.state.blockers) or scope.status == "cancelled"


def pure_step(version, rng, now):
    scope, name = version.scope, f"{now:%j-%H%M}"
    store, state = scope.store, scope.state
    sources = {Path(scope.place.folder, file): data for file, data in version.files.items()}
    current = Current(None, scope, store, sources, now)
    task, kind = rng.choice(store.tasks or [None]), rng.random()
    if state.status == "done":
        return state_rules.reopen(current)
    if state.phase == "conclusion" and not state.blockers and kind < 0.5 and is_closed(version.scope):
        receipt = state_rules.Completion("passed", (f"run {name}",), "reports/final.md")
        return state_rules.complete(current, receipt)
    if kind < 0.3 or task is None:
        lists = dict.fromkeys(("acceptance", "touchHints", "evidenceRefs", "reportRefs"), ())
        fields = {"title": name, "priority": "P2", "dependsOn": [task.id] if task and kind < 0.15 else []}
        return task_rules.add(current, None, fields | lists)
    if kind < 0.65:
        to, own = (
            rng.choice(LEGAL_MOVES[task.status] or ["done"]),
            rng.choice([None, f"own-{store.revision}"]),
        )
        move = task_rules.Move(task.id, to, "agent-1", event_id=own)
        return task_rules.move(current, move, [f"run {name}"])
    if kind < 0.8:
        change = rng.choice(
            [{"priority": f"P{rng.randrange(5)}"}, {"dependsOn": [rng.choice(store.tasks).id]}]
        )
        return task_rules.update(current, task.id, change)
    if kind < 0.9:
        return state_rules.advance(current, None)
    if state.blockers:
        return state_rules.unblock(current, state.blockers[:1], "Settled", "lead")
    return state_rules.block(current, name, "lead")


def pure_work(version, rng, day, steps):
    for step in range(steps):
        with suppress(writer.Refused):
            now = datetime(2026, 3, 1, tzinfo=UTC) + timedelta(days=day, minutes=step)
            change = pure_step(version, rng, now)
            name, document = (STORE, change.store) if change.store else (STATE, change.state)
            version = replace(version, files={**version.files, name: serialised(name, document)})
    return version


@pytest.fixture(scope="module")
def empty(tmp_path_factory):
    history = History(tmp_path_factory.mktemp("empty"))
    history.workflow("Shop")
    folder = next(history.root.rglob("WF-0001-*"))
    stored = {name: (folder / name).read_bytes() for name in AUTHORITIES if (folder / name).exists()}
    return ScopeVersion("workflow", "WF-0001-shop", stored)


@pytest.mark.parametrize("seeds", [range(60), pytest.param(range(60, 1000), marks=pytest.mark.sweep)])
def test_the_rules_lose_nothing_or_ask_and_every_answer_gives_a_sound_scope(empty, seeds):
    outcomes = Counter()
    for seed in seeds:
        rng = random.Random(seed)
        state = empty.document(STATE) | {"status": "working", "phase": rng.choice(["prd", "conclusion"])}
        start = replace(empty, files={**empty.files, STATE: serialised(STATE, state)})
        base = pure_work(start, rng, 0, rng.choice([0, 3, 12]))
        sides = [pure_work(base, rng, day, rng.randrange(1, 7)) for day in (1, 2)]
        results = []
        for first, second in (sides, sides[::-1]):
            merged = merge_scope("WF-0001", ThreeWay(base, first, second), {}, choices := Choices())
            results.append(None if choices.open else (facts(merged.scope), merged.scope.status))
            if choices.open:
                choices = Choices({"WF-0001": rng.choice(["ours", "theirs"])})
                merged = merge_scope("WF-0001", ThreeWay(base, first, second), {}, choices)
                assert not choices.open, seed
            else:
                assert_nothing_lost(base.scope, [first.scope, second.scope], merged.scope)
                assert merged.scope.events[: len(first.scope.events)] == first.scope.events, seed
                # The second side goes on, not knowing its new ids, and is merged again.
                later = pure_work(second, rng, 3, 3)
                again = merge_scope("WF-0001", ThreeWay(second, merged, later), {}, choices)
                if not choices.open:
                    assert_nothing_lost(second.scope, [merged.scope, later.scope], again.scope)
                    assert_sound(again.scope)
            assert_sound(merged.scope)
        assert results[0] == results[1], seed
        outcomes[results[0] is None] += 1
    assert outcomes[False] > len(seeds) / 2 and outcomes[True] > len(seeds) / 20


def real_step(team, rng):
    snapshot = load_snapshot(team.root)
    scope, kind, name = rng.choice(snapshot.scopes), rng.random(), f"{team.history.tick():%j-%H}"
    builder, task = team.on(scope.id), rng.choice(scope.tasks or [None])
    chosen = task and team.task(task.title, scope.id)
    if kind < 0.08:
        team.history.workflow(f"Flow {name}", **({"owner": scope.owner} if scope.owner else {}))
    elif kind < 0.16:
        revision = snapshot.preferences.store.revision
        key = f"qa.key-{rng.randrange(4)}"
        writer.set_preference(team.root, key, name, expected_revision=revision, now=team.history.now)
    elif kind < 0.26:
        builder.report(f"{name}.md", name)
    elif kind < 0.46 or task is None:
        builder.task(name, depends_on=[task.id] if task else []).finish(evidence=[f"reports/lost-{name}.md"])
    elif kind < 0.56:
        builder.task(name).move(rng.choice(["working", "cancelled"]))
    elif kind < 0.66:
        chosen.reject(name) if task.status == "done" else chosen.move("cancelled")
    elif kind < 0.76:
        chosen.amend(name, add=[f"https://example.org/{name}"], remove=task.evidence_refs[:1])
    elif kind < 0.88:
        writer.waive(
            team.root, scope.id, "broken-evidence", task_id=scope.tasks[-1].id, reason=name, actor="lead"
        )
    else:
        builder.complete(name)


def picture(team):
    """Scopes and verdicts by slug, the content of report files, and the preferences."""
    snapshot = load_snapshot(team.root)
    scopes = {scope.definition.slug: scope for scope in snapshot.scopes}
    verdicts = {(slug, title): v for slug in scopes for title, v in team.verdicts(slug).items()}
    reports = {
        json.loads(data)["reason"] if "records" in path.parts else data
        for path, data in files(snapshot.layout.memory).items()
        if "reports" in path.parts
    }
    return scopes, verdicts, reports, {(e.key, e.at) for e in snapshot.preferences.log}


@pytest.mark.parametrize("seed", [0, *(pytest.param(n, marks=pytest.mark.sweep) for n in range(1, 24))])
def test_real_branches_lose_nothing_or_stay_untouched(tmp_path, seed):
    rng, team, pictures = random.Random(seed), Team(tmp_path / "repository", owned=seed % 2), []
    team.close()

    def work():
        for _ in range(rng.randrange(2, 7)):
            with suppress(ContextKitError):
                real_step(team, rng)
        pictures.append(picture(team))

    work()
    team.fork(work, work)
    base, *sides = pictures
    for number, (on, command) in enumerate(
        [("main", "merge --no-commit work"), ("work", rng.choice(["merge --no-commit main", "rebase main"]))]
    ):
        team.root = team.git.folder = shutil.copytree(tmp_path / "repository", tmp_path / str(number))
        team.git("switch", "-q", on)
        team.git(*command.split(), check=False)
        if "rebase" in command and team.git("branch", "--show-current"):
            continue  # Git did not stop.
        before = team.everything()
        try:
            team.resolve(against=["main"] if "rebase" in command else ["main", "work"])
        except writer.ChoiceNeeded as refusal:
            assert team.everything() == before
            team.resolve(ours=[question.name for question in refusal.questions], against=["HEAD"])
            continue
        scopes, verdicts, reports, audit = picture(team)
        assert (reports, audit) == (sides[0][2] | sides[1][2], sides[0][3] | sides[1][3])
        assert scopes.keys() == sides[0][0].keys() | sides[1][0].keys()
        for slug, scope in scopes.items():
            assert_nothing_lost(
                base[0].get(slug), [side[0][slug] for side in sides if slug in side[0]], scope
            )
        for key, verdict in verdicts.items():
            changed = {side[1][key] for side in sides if key in side[1]} - {base[1].get(key)}
            assert len(changed) == 2 or verdict == (changed.pop() if changed else base[1][key]), key
