import json
from itertools import pairwise

import pytest
from support import files, run_program

from contextkit.memory.loading import load_snapshot
from contextkit.memory.projections.drift import scope_drift
from contextkit.migration import migrate

MAY_FIRST = 1_777_593_600_000


class OldProject:
    """Writes a small 3.x project. Paths are relative to ``contextkit/``."""

    def __init__(self, root):
        self.root, self.platform = root, root / "contextkit"
        self.put("memory/GLOSSARY.md", "Words\n")

    def put(self, path, content):
        file = self.platform / path
        file.parent.mkdir(parents=True, exist_ok=True)
        text = json.dumps(content, indent=2) if isinstance(content, dict) else content
        file.write_bytes(text.encode() if isinstance(text, str) else text)
        return file

    def card(self, id, lane="backlog", body="", name=None, under="pipeline", **keys):
        keys = {"id": id, "title": f"Card {id}", "priority": "P1", "created": "2026-04-30", **keys}
        head = "".join(f"{key}: {value}\n" for key, value in keys.items())
        return self.put(f"{under}/{lane}/{name or f'{id}-card'}.md", f"---\n{head}---\n\n{body}\n")

    def sidecar(self, id, *lanes, under="pipeline/state", **keys):
        moves = enumerate(pairwise(lanes), 1)
        events = [{"ts": MAY_FIRST + n * 3_600_000, "from": a, "to": b, "actor": "qa"} for n, (a, b) in moves]
        return self.put(f"{under}/{id}/state.json", {"kind": "task", "id": id, "events": events, **keys})

    def operation(self, *tasks):
        folder = "memory/operations/OP-0001-greenhouse"
        names = {"id": "OP-0001", "title": "Greenhouse", "slug": "greenhouse", "kind": "MAINTENANCE"}
        rest = {"executionMode": "direct", "valueIntents": {"primary": "IMPROVE"}, "uid": None}
        links = {"business": {"status": "unlinked"}, "decisions": {"coverage": "none"}}
        self.put(f"{folder}/operation.json", {"schemaVersion": 1, **names, **rest, **links})
        if tasks:
            owner = {"kind": "OP", "id": "OP-0001"}
            self.put(f"{folder}/tasks.json", {"schemaVersion": 1, "owner": owner, "tasks": tasks})
        return folder

    def workflow(self, folder="memory/workflows/0001-seeds", tasks=({"id": "W1-T1"},), state=None, **keys):
        number, slug = folder.rpartition("/")[2].removeprefix("WF-").split("-", 1)
        waves = [{"id": "W1", "tasks": [{"title": f"Sow {task['id']}", **task} for task in tasks]}]
        plan = {"schemaVersion": 1, "workflowId": number, "slug": slug, "title": slug.title(), "waves": waves}
        self.put(f"{folder}/workflow-plan.json", plan | keys)
        self.put(f"{folder}/index.md", f"---\nslug: {slug}\nstarted: 2026-04-02T08:00:00.000Z\n---\n\nWhy\n")
        self.put(f"{folder}/prd.md", "Grow beans\n")
        if state:
            self.put(f"{folder}/workflow-state.json", {"schemaVersion": 1, **state})
        return folder

    def typical(self):
        """One of each kind of source, with a package that keeps its folder's name."""
        self.card("001", "working")
        self.sidecar("001", "backlog", "working")
        owner = self.operation({"id": "N1", "title": "Water", "status": "done"})
        self.workflow(f"{owner}/workflows/WF-0001-seeds")
        return self

    def files(self):
        return {path.as_posix(): data for path, data in files(self.root).items()}

    def migrated(self):
        """Apply, and check what must hold after every migration."""
        before = self.files()
        self.outcome = migrate(self.root, apply=True)
        assert set(before.values()) <= set(self.files().values()), "a file was lost"
        snapshot = load_snapshot(self.root)
        assert [str(finding) for finding in snapshot.findings if finding.severity == "error"] == []
        self.scopes = {scope.id: scope for scope in snapshot.scopes}
        for scope in snapshot.scopes:
            assert {drift.state for drift in scope_drift(snapshot.layout, scope)} == {"current"}
        self.warnings = "\n".join(map(str, self.outcome.warnings))
        return {f"{scope.id}/{task.id}": task for scope in snapshot.scopes for task in scope.tasks}

    def read(self, scope, name):
        return (self.root / self.scopes[scope].path / name).read_text(encoding="utf-8")

    def run(self, *arguments):
        return run_program(*arguments, cwd=self.root)


@pytest.fixture
def old(tmp_path):
    return OldProject(tmp_path / "horta {são joão}")


@pytest.fixture
def old_project():
    """The class, for a test that needs several projects or brings its own."""
    return OldProject
