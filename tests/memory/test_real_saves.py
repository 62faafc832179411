"""Files as people really save them give the same figures as clean ones."""

import json
import os
import re
import shutil
import subprocess
from datetime import datetime, timedelta, timezone

import pytest
from pydantic import TypeAdapter
from support import PROGRAM, codes, find, put, store

import contextkit
from contextkit import writer
from contextkit.analysis.tables import TABLE_NAMES
from contextkit.memory.models.times import Timestamp

NOW = "2026-02-01"


def everything(root):
    project = contextkit.load(root, now=NOW)
    return {name: project.table(name).to_csv() for name in TABLE_NAMES} | project.summary()


def backwards(value):
    if isinstance(value, dict):
        return {key: backwards(value[key]) for key in reversed(value)}
    return list(map(backwards, value)) if isinstance(value, list) else value


def in_kathmandu(match):
    return datetime.fromisoformat(match[0]).astimezone(timezone(timedelta(minutes=345))).isoformat()


SAVES = {
    "crlf": lambda name, text: text.replace("\n", "\r\n"),
    "byte-order mark": lambda name, text: "\ufeff" + text,
    "other key order": lambda name, text: (
        json.dumps(backwards(json.loads(text))) if name.endswith(".json") else text
    ),
    "other offsets": lambda name, text: (
        re.sub(r"2026-[-0-9]+T[0-9:.]+Z", in_kathmandu, text) if name == "tasks.json" else text
    ),
}


@pytest.mark.parametrize("save", SAVES)
def test_a_way_of_saving_changes_nothing(small, save):
    before = everything(small)
    for file in small.rglob("*.*"):
        if file.is_file():
            file.write_bytes(SAVES[save](file.name, file.read_bytes().decode()).encode())
    assert everything(small) == before


@pytest.mark.parametrize(("old", "new"), [("\n", "\r"), (" ", "\u00a0")])
def test_markdown_records_with_old_line_ends_or_no_break_spaces(small, old, new):
    before = everything(small)
    for pattern in ("ADR-0001-*", "0002-plain.md", "*-start.md", "*-why.md"):
        file = find(small, pattern)
        file.write_bytes(file.read_bytes().replace(old.encode(), new.encode()))
    assert everything(small) == before
    find(small, "*-start.md").write_bytes(b"")
    assert "empty-note" in codes(contextkit.load(small))


def test_an_audit_stream_of_only_a_byte_order_mark_is_an_empty_one(history):
    put(history.root, "contextkit/memory/preferences/owner-preferences.audit.jsonl", "\ufeff")
    writer.set_preference(history.root, "qa.depth", "light", expected_revision=0)
    project = history.load()
    assert project.validate() == [] and project.preference_audit["in_log"].tolist() == [True]


def test_a_clone_has_no_empty_folders(small):
    before, empty = (
        everything(small),
        [path for path in small.rglob("*") if path.is_dir() and not any(path.iterdir())],
    )
    assert empty
    for folder in empty:
        folder.rmdir()
    assert everything(small) == before


def test_leftovers_of_editors_merges_and_killed_writers_are_not_records(small):
    before = everything(small)
    for file in (
        store(small),
        find(small, "business.json"),
        find(small, "ADR-0001-*"),
        find(small, "*-start.md"),
    ):
        for name in (
            "{}~",
            "{}.orig",
            "{}.bak",
            ".{}.swp",
            "#{}#",
            "{}.tmp-123",
            "._{}",
            ".DS_Store",
            "Thumbs.db",
        ):
            (file.parent / name.format(file.name)).write_bytes(file.read_bytes()[:40])
    put(small, "contextkit/memory/workflows/.DS_Store", "x")
    assert everything(small) == before


def test_a_read_only_checkout_under_an_odd_path_in_another_locale_and_zone(small, tmp_path):
    arguments = [*PROGRAM, "summary", "--root"]
    plain = subprocess.run([*arguments, small, "--json"], capture_output=True, check=True).stdout
    odd = shutil.copytree(small, tmp_path / "my {repo} é [1]")
    for path in (odd, *odd.rglob("*")):
        path.chmod(0o555)
    abroad = os.environ | {
        "TZ": "Pacific/Kiritimati",
        "LC_ALL": "C",
        "PYTHONUTF8": "0",
        "PYTHONCOERCECLOCALE": "0",
    }
    assert (
        subprocess.run([*arguments, odd, "--json"], capture_output=True, check=True, env=abroad).stdout
        == plain
    )


def test_links_that_lead_out_of_the_project_are_not_read(small, tmp_path):
    secret = put(tmp_path, "outside/secret.md", "# The secret\n")
    for pattern in ("WF-0001-*/reports/qa.md", "WF-0001-*/index.md", "*-start.md"):
        (link := find(small, pattern)).unlink()
        link.symlink_to(secret)
    (small / "contextkit/memory/workflows/WF-0009-away").symlink_to(secret.parent)
    assert "The secret" not in str(everything(small)) and str(tmp_path) not in str(everything(small))
    project = contextkit.load(small)
    assert codes(project, "error") == {"link-outside", "linked-folder"}
    assert project.evidence_worklist().query("scope == 'WF-0001'")["cause"].tolist() == [
        "is a link that leads out of the project, and is not read"
    ]


@pytest.mark.parametrize(
    "text", ["2026-01-05T09:00:00.000Z", "2026-01-05T09:00Z", "2026-01-05T06:00:00.000-03:00"]
)
def test_each_spelling_of_a_time_is_the_same_moment_in_utc(text):
    moment = TypeAdapter(Timestamp).validate_json(json.dumps(text))
    assert moment.isoformat() == "2026-01-05T09:00:00+00:00"
