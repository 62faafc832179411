import pytest
from support import editing, find, put, store

import contextkit
from contextkit import writer


@pytest.mark.parametrize(
    ("reference", "kind", "grade"),
    [
        ("reports/qa.md", "file", "verified"),
        ("reports\\qa.md#checks", "file", "verified"),
        ("src/app.py:12", "file", "verified"),
        ("src/empty.py", "missing", "broken"),
        ("../outside.md", "missing", "broken"),
        ("reports/none", "missing", "broken"),
        ("npm test exit 1", "failed", "broken"),
        ("12 passed, 2 failed", "failed", "broken"),
        ("npm test exit 0, 0 failed", "statement", "asserted"),
        ("org/repo#123", "statement", "asserted"),
        ("41/41", "statement", "asserted"),
        ("https://example.com/run/1.html", "url", "asserted"),
        ("migration:v3:card.md", "migrated", "migrated"),
    ],
)
def test_the_kind_and_grade_of_a_reference(small, reference, kind, grade):
    for path, text in {"src/app.py": "pass", "src/empty.py": "", "../outside.md": "proof"}.items():
        put(small, path, text)
    with editing(store(small)) as content:
        content["tasks"][0]["evidenceRefs"] = [reference]
    row = contextkit.load(small, scope="WF-0001").evidence.iloc[0]
    assert (row["ref"], row["kind"], row["grade"]) == (reference, kind, grade)


def test_old_evidence_never_proves_new_work(history):
    history.workflow("Twice").task("Pay").finish(evidence=["suite:first"]).reject("Broke").finish()
    with editing(store(history.root)) as content:
        content["tasks"][0]["evidenceRefs"] = ["suite:first"]
    figures = history.load().summary()
    assert (figures["evidence"]["reused"], figures["evidence"]["coverage"]) == (1, 0)
    assert figures["closeout"] == {"WF-0001": ["reused-evidence"]}


def test_each_closeout_reason_of_a_workflows_state(small):
    with editing(find(small, "WF-0001-*/workflow-state.json")) as state:
        state |= {"blockers": ["Legal"], "lastReportRef": "reports/lost.md"}
        state["qa"] = {"status": "failed", "evidenceRefs": ["exit code 2"]}
    reasons = contextkit.load(small).summary()["closeout"]["WF-0001"]
    assert reasons == ["blockers", "broken-evidence", "missing-report", "qa-failed"]


def states(root):
    return contextkit.load(root, scope="WF-0002").projections.set_index("file")["state"].to_dict()


def test_a_projection_of_an_earlier_revision_is_stale_until_it_is_edited(small):
    package = find(small, "WF-0002-*")
    earlier = {path: path.read_bytes() for path in package.rglob("*.md")}
    assert set(states(small).values()) == {"current"}
    writer.move_task(small, "WF-0002", "T-001", "working", expected_revision=4, actor="human")
    writer.add_task(small, "WF-0002", title="Later", expected_revision=5)
    for path, content in earlier.items():
        path.write_bytes(content)
    assert set(states(small).values()) == {"stale"}
    (package / "pipeline/tasks.md").write_bytes(earlier[package / "pipeline/tasks.md"] + b"My note\n")
    (package / "index.md").unlink()
    assert states(small) == {"tasks.md": "edited", "index.md": "missing", "CONTINUATION-PROMPT.md": "stale"}


def test_an_authority_edited_by_hand_leaves_its_projection_edited(small):
    with editing(store(small, "WF-0002")) as content:
        content["tasks"][1]["title"] = "Renamed"
    (warning,) = (f for f in contextkit.load(small).validate() if f.path.endswith("tasks.md"))
    assert "either side" in warning.message and "sync" in warning.message


def test_an_index_is_judged_under_its_own_key(small):
    index = put(small, "contextkit/memory/SESSIONS.md", "mine\n")
    figures = contextkit.load(small).summary()
    assert (figures["indexes"]["edited"], figures["drift"]["edited"]) == (
        ["contextkit/memory/SESSIONS.md"],
        [],
    )
    writer.sync(small)
    assert "Start" in index.read_text("utf-8")
    assert contextkit.load(small).summary()["indexes"]["current"] == ["contextkit/memory/SESSIONS.md"]
