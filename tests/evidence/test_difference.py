"""Two states of a project are compared with no repository and no gate."""

import shutil

from contextkit import writer
from contextkit.evidence import Judge
from contextkit.evidence.difference import Difference
from contextkit.memory.loading import load_snapshot
from contextkit.memory.models.records import Signoff, Waiver
from contextkit.testing import History


def test_scopes_tasks_and_records_are_paired_across_a_move_and_a_new_id(tmp_path):
    history = History(tmp_path / "later")
    cart, dropped = history.workflow("Cart"), history.workflow("Dropped")
    cart.task("Early").finish()
    late = cart.task("Late").move("working")
    shutil.copytree(history.root, tmp_path / "earlier")
    late.move("testing", "done")
    cart.complete()
    writer.sign_off(history.root, cart.id, actor="lead")
    writer.renumber_workflow(history.root, cart.id, to="WF-0003")
    shutil.rmtree(next(history.root.rglob(f"{dropped.id}-*")))

    before, after = load_snapshot(tmp_path / "earlier"), load_snapshot(history.root)
    difference = Difference(before, after, Judge(before.layout), Judge(after.layout))
    (pair,) = difference.pairs
    assert (pair.old.id, pair.new.id, [scope.id for scope in difference.deleted]) == (
        "WF-0001",
        "WF-0003",
        ["WF-0002"],
    )
    assert [(task.new.title, task.closed_as, len(task.moves)) for task in pair.changed_tasks] == [
        ("Early", None, 0),
        ("Late", "done", 2),
    ]
    assert [each.predicate.actor for each in difference.added(pair, Signoff)] == ["lead"]
    assert difference.added(pair, Waiver) == difference.removed(pair, Signoff) == []
