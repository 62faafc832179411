"""A project that release 3.9.0 wrote."""

import json
import shutil

import pytest

from contextkit.migration import migrate, undo


@pytest.fixture(params=["bare", "with templates"])
def project(request, corpus, copy_of, old_project):
    root = copy_of("legacy-3x/before")
    if request.param == "with templates":
        shutil.copytree(copy_of("legacy-3x/installed-templates"), root, dirs_exist_ok=True)
    return old_project(root)


def test_it_migrates_to_the_expected_tasks_and_back(project, corpus):
    before = project.files()
    tasks = project.migrated().values()
    expected = json.loads((corpus / "legacy-3x/expected.json").read_bytes())
    assert sorted((t.title, t.status, t.priority) for t in tasks) == sorted(
        (t["title"], t["status"], t["priority"]) for t in expected
    )
    cards = [task for task in tasks if task.evidence_refs[0].startswith("migration:v3:pipeline/")]
    assert (len(cards), sum(bool(card.acceptance) for card in cards)) == (25, 22)
    assert sum(len(scope.events) for scope in project.scopes.values()) == 31
    after = project.files()
    assert migrate(project.root, apply=True).action == "none" and project.files() == after
    undo(project.root)
    assert project.files() == before
