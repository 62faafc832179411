"""A project that release 3.9.0 wrote."""

import json
import os
import re
import shutil
from datetime import datetime, timedelta, timezone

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


def test_files_saved_another_way_give_the_same_authorities(copy_of, old_project):
    clean = old_project(copy_of("legacy-3x/before"))
    other = old_project(shutil.copytree(clean.root, clean.root.with_name("other")))
    for path, data in other.files().items():
        file, text = other.root / path, data.decode()
        stamp = file.stat().st_mtime_ns
        text = re.sub(r"[0-9-]{10}T[0-9:.]+Z", in_sao_paulo, text)
        if path.endswith(".json"):
            text = json.dumps(json.loads(text, object_pairs_hook=lambda pairs: dict(pairs[::-1])), indent=4)
        file.write_text(text, encoding="utf-8-sig", newline="\r\n")
        os.utime(file, ns=(stamp, stamp))
    assert other.migrated() == clean.migrated()
    for id, scope in clean.scopes.items():
        assert (other.scopes[id].store, other.scopes[id].state) == (scope.store, scope.state)


def in_sao_paulo(match):
    return datetime.fromisoformat(match[0]).astimezone(timezone(timedelta(hours=-3))).isoformat()


def test_a_rejection_by_3_9_is_one_rejection_with_its_feedback(copy_of):
    import contextkit

    migrate(root := copy_of("older-versions/qa-reject-by-3.9.0"), apply=True)
    assert contextkit.load(root).events.query("rejection")["note"].tolist() == ["bad"]
