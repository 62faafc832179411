"""Projects that the Node program wrote, against their known answers."""

import json

import pandas as pd
import pytest
from support import files

import contextkit
from contextkit.analysis.tables import TABLE_NAMES


def expected(corpus, name):
    return json.loads((corpus / f"{name}.expected.json").read_bytes())


def test_the_summary_holds_every_expected_value(corpus, command):
    call = command("summary", "--json", "--root", corpus / "team-history")
    wanted, found = expected(corpus, "team-history")["summary"], json.loads(call.out)
    assert call.code == 0
    assert {key: found[key] for key in wanted} == wanted


def test_the_summary_at_earlier_times(corpus, command):
    for moment, tasks in expected(corpus, "team-history")["tasks_as_of"].items():
        call = command("summary", "--json", "--as-of", moment, "--root", corpus / "team-history")
        assert json.loads(call.out)["tasks"] == tasks


@pytest.mark.parametrize("name", ["team-history", "every-authority", "fresh-install"])
def test_each_project_is_valid_and_loading_writes_nothing(copy_of, command, name):
    root = copy_of(name)
    before = files(root)
    assert command("validate", "--root", root).code == 0
    project = contextkit.load(root)
    assert all(isinstance(project.table(table), pd.DataFrame) for table in TABLE_NAMES)
    assert files(root) == before


def test_the_installers_templates_are_not_records(corpus):
    project = contextkit.load(corpus / "fresh-install")
    assert {name for name in TABLE_NAMES if len(project.table(name))} <= {"projections"}
    assert set(project.projections["state"]) <= {"current"}


def test_the_tables_of_every_authority(corpus):
    project, wanted = contextkit.load(corpus / "every-authority"), expected(corpus, "every-authority")
    for name, ids in wanted["ids"].items():
        assert sorted(project.table(name)["key" if name == "preferences" else "id"]) == ids
    compared = 0
    for name in ("businesses", "operations", "workflows", "decisions", "sessions", "deliberations", "runs"):
        for row in project.table(name).to_dict("records"):
            for key, value in wanted[name][row["id"]].items():
                column = "".join(f"_{c.lower()}" if c.isupper() else c for c in key)
                if column in row and column not in ("tasks", "date"):
                    cell = row[column]
                    assert (
                        list(cell) if isinstance(cell, tuple) else None if pd.isna(cell) else cell
                    ) == value
                    compared += 1
    assert compared > 100
    statuses = project.tasks.set_index(["scope", "id"])["status"]
    for scope, record in (wanted["workflows"] | wanted["operations"]).items():
        assert {task: statuses[scope, task] for task in record["tasks"]} == record["tasks"]
    assert len(project.tasks) == wanted["counts"]["tasks"]
    assert (
        project.preference_audit[["revision", "action", "key"]].to_dict("records")
        == wanted["preferences"]["audit"]
    )
    assert {row.id: list(row.paths) for row in project.claims.itertuples()} == {
        name: claim["paths"] for name, claim in wanted["claims"].items()
    }
    assert project.summary()["indexes"]["current"] == sorted(wanted["projections"]["sha256"])


def test_the_diff_of_an_edited_prompt_shows_only_the_edit(corpus):
    table = contextkit.load(corpus / "team-history").projections
    (diff,) = table.query("state == 'edited' and file == 'CONTINUATION-PROMPT.md'")["diff"]
    assert sum(line[0] in "+-" for line in diff.splitlines()[2:]) == 1


def test_a_3x_project_is_not_read(corpus, command):
    call = command("summary", "--root", corpus / "legacy-3x/before")
    assert (call.code, call.out) == (1, "") and "contextkit migrate" in call.err
