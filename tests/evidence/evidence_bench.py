"""A workflow whose task store is written directly, as the Node program or a person would write it.

Our own writer refuses most bad evidence, so it cannot make the histories that these tests judge.
"""

import json
from datetime import UTC, datetime, timedelta

from support import editing, put

from contextkit.evidence import Judge
from contextkit.evidence.closeout import verdict_of
from contextkit.evidence.validation import evidence_findings, unseen_in_ci
from contextkit.memory.loading import load_snapshot
from contextkit.memory.models.records import Amendment, record_file
from contextkit.memory.models.times import format_instant

CREATED = datetime(2026, 3, 2, 9, tzinfo=UTC)
REJECTED = datetime(2026, 3, 9, 12, tzinfo=UTC)
NOW = datetime(2026, 4, 1, tzinfo=UTC)
PACKAGE = "contextkit/memory/workflows/WF-0001-cart"


def junit(*, failing=(), passing=5, skipped=0, started=None):
    cases = [f'<testcase name="test_{n}"/>' for n in range(passing)]
    cases += [f'<testcase name="{name}"><failure/></testcase>' for name in failing]
    cases += ['<testcase name="later"><skipped/></testcase>'] * skipped
    stamp = f' timestamp="{started}"' if started else ""
    return f'<?xml version="1.0"?>\n<testsuite name="cart"{stamp}>\n' + "\n".join(cases) + "\n</testsuite>\n"


PASSING, FAILING = junit().replace("test_0", "test_half_up"), junit(failing=["test_half_up"])


class Bench:
    def __init__(self, root):
        self.root, self.folder = root, root / PACKAGE
        self.content = json.loads((self.folder / "pipeline/tasks.json").read_bytes())
        self.clock = CREATED

    def put(self, path, content):
        """A file in the scope's folder, or with a leading slash in the project's root."""
        return put(self.root, path[1:], content) if path.startswith("/") else put(self.folder, path, content)

    def add(self, *refs, status="backlog", reports=()):
        """Add a task. Later calls act on it."""
        at = format_instant(CREATED)
        self.task = {"id": f"T-{len(self.content['tasks']) + 1:03}", "batchId": None, "title": "Round prices"}
        self.task |= {"status": status, "priority": "P2", "dependsOn": [], "acceptance": [], "touchHints": []}
        self.task |= {
            "evidenceRefs": list(refs),
            "reportRefs": list(reports),
            "createdAt": at,
            "updatedAt": at,
        }
        self.content["tasks"].append(self.task)
        return self._save()

    def move(self, to, *refs, actor="agent-1", at=None):
        self.clock = at or self.clock + timedelta(hours=1)
        task, revision = self.task, self.content["revision"] + 1
        event = {"id": f"WF-0001:{task['id']}:r{revision}", "type": "task.transitioned", "taskId": task["id"]}
        event |= {"from": task["status"], "to": to, "actor": actor, "at": format_instant(self.clock)}
        self.content["events"].append(
            event | {"revision": revision, "evidenceRefs": list(refs), "reportRefs": []}
        )
        kept = [] if to == "backlog" and task["status"] in ("testing", "done") else task["evidenceRefs"]
        task |= {"status": to, "evidenceRefs": list(dict.fromkeys([*kept, *refs])), "updatedAt": event["at"]}
        return self._save()

    def finish(self, *refs, tested=()):
        return self.move("working").move("testing", *tested).move("done", *refs)

    def reject(self, at=REJECTED):
        return self.move("backlog", actor="qa", at=at)

    def by_hand(self, *refs):
        self.task["evidenceRefs"] = list(refs)
        return self._save()

    def amend(self, add=(), remove=(), *, cut_off=False):
        self.clock += timedelta(hours=1)
        moves = sum(event["taskId"] == self.task["id"] for event in self.content["events"])
        place = {"task_id": self.task["id"], "moves": moves, "revision": self.content["revision"] + 1}
        signed = {"actor": "lead", "reason": "Moved", "at": self.clock}
        self.record(Amendment(schema_version=1, added=tuple(add), removed=tuple(remove), **place, **signed))
        kept = [ref for ref in self.task["evidenceRefs"] if ref not in remove]
        return self if cut_off else self.by_hand(*kept, *add)

    def record(self, record):
        return self.put(*record_file(record))

    def state(self, **fields):
        with editing(self.folder / "workflow-state.json") as state:
            state |= fields
        return self

    def qa(self, status, *refs):
        return self.state(qa={"status": status, "evidenceRefs": list(refs)})

    def archive(self):
        """Move the package to done/."""
        (done := self.folder.parent / "done").mkdir(exist_ok=True)
        self.folder = self.folder.rename(done / self.folder.name)
        return self

    def load(self):
        snapshot = load_snapshot(self.root)
        assert not snapshot.unreadable, snapshot.findings
        return Judge(snapshot.layout), snapshot.scopes[0]

    def read(self, text):
        judge, scope = self.load()
        return judge.reference(scope, text)

    def judged(self):
        judge, scope = self.load()
        return judge.tasks(scope)[self.task["id"]]

    @property
    def grade(self):
        return self.judged().grade

    def one(self, ref):
        return next(each for each in self.judged().references if each.ref == ref)

    def verdict(self, now=NOW):
        judge, scope = self.load()
        return verdict_of(judge, scope, now)

    def findings(self, now=NOW):
        judge, scope = self.load()
        return [*evidence_findings(judge, scope, now), *unseen_in_ci(judge, [scope])]

    def codes(self, now=NOW):
        return [finding.code for finding in self.findings(now)]

    def _save(self):
        self.content["revision"] += 1
        put(self.folder, "pipeline/tasks.json", json.dumps(self.content, indent=2) + "\n")
        return self
