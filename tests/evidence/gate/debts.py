"""A project with old debts in a real repository, and changes that the writer would refuse to make."""

import json
from dataclasses import dataclass
from pathlib import Path

from repositories import Git
from support import editing, put, store

from contextkit import writer
from contextkit.evidence.gate.checks import check_project
from contextkit.memory.loading import load_snapshot
from contextkit.memory.models.records import record_file
from contextkit.testing import History

AT = "2026-02-01T09:00:00.000Z"
PASSING = '<testsuite tests="1"><testcase name="test_sum"/></testsuite>'
FAILING = '<testsuite tests="1" failures="1"><testcase name="test_sum"><failure/></testcase></testsuite>'


def build(root):
    """WF-0001 is done, on a file that is gone. WF-0002 is under way: see its titles."""
    history = History(root)
    finished = history.workflow("Checkout")
    finished.task("Take cards").finish(evidence=finished.report("cards.md", "Seen to work"))
    finished.complete()
    running = history.workflow("Search", acceptance=["It finds"]).advance("ship")
    running.task("Done", acceptance=["Fast"]).finish(evidence=running.report("junit.xml", PASSING))
    running.task("In testing", acceptance=["Ranks by date", "Ignores case"]).move("working", "testing")
    running.task("In the backlog", acceptance=["Pages"])
    running.task("Done on a failure").move("working", "testing")
    move(root, "WF-0002", "T-004", "done", "npm test exit 1")
    next(root.rglob("cards.md")).unlink()
    writer.set_preference(root, "qa.depth", "thorough", expected_revision=0, now=history.now)
    return root


def move(root, scope, task_id, to, *evidence, at=AT):
    """Move a task as the Node program does, whatever its evidence says."""
    with editing(store(root, scope)) as content:
        (task,) = (task for task in content["tasks"] if task["id"] == task_id)
        content["revision"] += 1
        event = {"id": f"{scope}:{task_id}:r{content['revision']}", "type": "task.transitioned"}
        event |= {"taskId": task_id, "from": task["status"], "to": to, "actor": "qa", "at": at}
        event |= {"revision": content["revision"], "evidenceRefs": list(evidence), "reportRefs": []}
        content["events"].append(event)
        kept = [] if to == "backlog" else task["evidenceRefs"]
        task |= {"status": to, "updatedAt": at, "evidenceRefs": list(dict.fromkeys([*kept, *evidence]))}
    rebuild(root)


def rebuild(root):
    """Make the projections anew, with no copy kept of what a hand edit left behind."""
    for name in ("tasks.md", "index.md", "CONTINUATION-PROMPT.md"):
        for file in (root / "contextkit/memory").rglob(name):
            file.unlink()
    writer.sync(root)


def add_record(root, scope, record):
    name, data = record_file(record)
    return put(Path(load_snapshot(root, scope=scope).scopes[0].folder()), name, data)


@dataclass
class Branch:
    """A checkout of the branch ``work``, which has left ``base``."""

    root: Path
    git: Git
    base: str = "main"

    def check(self, *scope, **options):
        return check_project(self.root, *scope, base=self.base, **options)

    def failures(self, *scope, **options):
        """The rule, scope and task of each problem that fails."""
        return places(problem for check in self.check(*scope, **options).checks for problem in check.problems)

    def settle(self):
        """Make the present state part of the base."""
        self.git.commit()
        self.git("branch", "-f", "main")

    def content(self, scope="WF-0002"):
        return json.loads(store(self.root, scope).read_bytes())


def places(problems):
    return sorted(" ".join(filter(None, (p.rule, p.scope, p.task_id))) for p in problems)
