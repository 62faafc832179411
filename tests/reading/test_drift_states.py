from support import editing, find, put, store

import contextkit
from contextkit import writer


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
