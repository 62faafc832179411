"""A file can give any year, and judging its tests must not step off the calendar."""

from datetime import timedelta
from itertools import count

import pytest
from repositories import Git
from support import editing, put, store

from contextkit import writer

FIRST, LAST = "0001-01-01T00:00:00Z", "9999-12-31T23:59:59.999Z"


@pytest.mark.parametrize("moment", [FIRST, LAST])
@pytest.mark.parametrize("where", ["task", "events", "both", "runs"])
def test_a_dropped_test_is_judged_at_either_end_of_the_calendar(history, command, moment, where):
    def run(name, case):
        stamp = f' timestamp="{moment}"' if where == "runs" else ""
        return scope.report(name, f"<testsuite{stamp}>{case}</testsuite>")

    scope = history.workflow("Cart")
    task = scope.task("Sum", acceptance=["It sums"]).move("working")
    task.move("testing", evidence=[run("red.xml", '<testcase name="sums"><failure/></testcase>')])
    skipped = '<testcase name="sums"><skipped/></testcase><testcase name="other"/>'
    task.reject("It does not sum").finish(evidence=[run("green.xml", skipped)])
    with editing(store(history.root)) as content:
        if where in ("task", "both"):
            content["tasks"][0]["createdAt"] = content["tasks"][0]["updatedAt"] = moment
        for event in content["events"] if where in ("events", "both") else ():
            event["at"] = moment
    put(history.root, "cart.py", "total = sum\n")
    Git.init(history.root).commit("WF-0001 T-001: sum")
    today = put(
        history.root, "today.xml", '<testsuite><testcase name="sums"><failure/></testcase></testsuite>'
    )
    options = "--results", today, "--root", history.root
    checked = command("check", *options)
    assert checked.code == 1 and "broken-evidence: WF-0001 T-001" in checked.out
    for call in ("check --base HEAD", "digest", "task show T-001 --scope cart"):
        assert command(*call.split(), *options).out


def test_an_attached_failure_from_a_fast_clock_stands_until_its_test_passes(history, tmp_path):
    scope = history.workflow("Cart")
    scope.task("Sum").move("working")
    revisions = count(2)

    def move(status, hours, result):
        started = history.now + timedelta(hours=hours)
        run = f'<testsuite timestamp="{started.isoformat()}">{result}</testsuite>'
        options = {"attach": [put(tmp_path, "run.xml", run)], "expected_revision": next(revisions)}
        writer.move_task(history.root, "cart", "T-001", status, now=history.now, **options)

    move("testing", 3, '<testcase classname="cart" name="sums"><failure/></testcase>')
    with pytest.raises(writer.Refused, match="no later result passes 'sums'"):
        move("done", 0, '<testcase classname="other" name="rounds"/>')
    revisions = count(3)
    move("done", 0, '<testcase classname="cart" name="sums"/>')
    assert history.load().grades["grade"].tolist() == ["verified"]
