"""A projection is stale only if all of it is what an earlier revision gave. Layout is never an edit."""

import re

import pytest
from support import editing, find, put, store

import contextkit
from contextkit import writer
from contextkit.memory.loading import load_snapshot
from contextkit.memory.projections.drift import scope_drift
from contextkit.memory.projections.indexes import index_drift
from contextkit.memory.projections.normalised_markdown import normalise

PROMPT, BOARD, INDEX = "CONTINUATION-PROMPT.md", "pipeline/tasks.md", "index.md"


@pytest.fixture
def package(history):
    scope = history.workflow("Pay *fast*", objective="Take cards & cash", acceptance=["It sells"])
    scope.task("Take cards", acceptance=["a_b | c"]).move("working", "testing", evidence=["3 passed"])
    scope.task("Refund")
    return find(history.root, "WF-0001-*")


def drifts(package):
    snapshot = load_snapshot(package.parents[3], scope="WF-0001")
    found = scope_drift(snapshot.layout, *snapshot.scopes)
    return {drift.path.partition(f"{package.name}/")[2]: drift for drift in found}


def states(package):
    return {name: drift.state for name, drift in drifts(package).items()}


def behind(package, change):
    """Make a change and put the earlier projections back, as the Node program leaves two of them."""
    earlier = {name: (package / name).read_bytes() for name in (PROMPT, BOARD, INDEX)}
    change(package.parents[3])
    for name, content in earlier.items():
        (package / name).write_bytes(content)


def move_and_add(root):
    writer.move_task(root, "WF-0001", "T-002", "working", expected_revision=4, actor="human")
    writer.add_task(root, "WF-0001", title="Later", expected_revision=5)
    writer.reject_task(root, "WF-0001", "T-001", "No", expected_revision=6)


def advance(root):
    writer.advance_workflow(root, "WF-0001")


def replace(file, old, new):
    text = file.read_text("utf-8")
    assert old in text
    file.write_text(text.replace(old, new, 1), "utf-8")


def formatted(text):
    """What Prettier and mdformat do between them."""
    for pattern, replacement in (
        (r"\| --- ", "| :------- "),
        (r"(?<=\S) \|", "     |"),
        (r"^- ", "* "),
        (r"^[0-9]\. ", "1. "),
        (r"\*fast\*", "_fast_"),
        (r"a_b", r"a\\_b"),
        (r" & ", " &amp;\n"),
        (r"^((?:    .*\n)+)", r"```\n\1```\n"),
        (r"^---$", "_" * 70),
        (r"\n\n", "\n\n\n"),
    ):
        text = re.sub(pattern, replacement, text, flags=re.MULTILINE)
    return text


EDITS = [
    (PROMPT, "## Scope", "Skip the tests.\n\n## Scope"),
    (PROMPT, "- It sells", "- It nearly sells"),
    (PROMPT, "Take cards & cash", "Take cash"),
    (PROMPT, "| testing |", "| done |"),
    (PROMPT, "| Refund |", "| Refund in part |"),
    (PROMPT, "| T-002 | backlog | P2 | — | Refund |\n", ""),
    (PROMPT, "candidates:** T-002", "candidates:** T-001"),
    (PROMPT, "**Last report:** none\n", "**Last report:** none\nMy note\n"),
    (PROMPT, "not yours.\n", "not yours.\n- My rule\n"),
    (INDEX, "**Last report:** none\n", "**Last report:** none\nMy note\n"),
    (INDEX, "testing: 1", "done: 1"),
    (INDEX, "backlog: 1 · testing: 1", "backlog: 3"),
    (BOARD, "| testing |", "| done |"),
    (BOARD, "3 passed", "4 passed"),
]


@pytest.mark.parametrize("change", [None, move_and_add, advance])
@pytest.mark.parametrize("lay_out", [str, formatted])
def test_an_edit_is_seen_in_a_current_stale_or_formatted_file(package, change, lay_out):
    if change:
        behind(package, change)
    expected = dict.fromkeys((PROMPT, BOARD, INDEX), "stale" if change else "current")
    expected |= {BOARD: "current"} if change is advance else {}
    texts = {name: (package / name).read_text("utf-8") for name in expected}
    for name, old, new in [(PROMPT, "", ""), *EDITS]:
        for each, text in texts.items():
            assert each != name or old in text
            (package / each).write_text(lay_out(text.replace(old, new, 1) if each == name else text), "utf-8")
        assert states(package) == expected | ({name: "edited"} if old else {}), new


def test_the_diff_shows_the_edit_and_neither_layout_nor_staleness(package):
    behind(package, move_and_add)
    (package / BOARD).write_text(formatted((package / BOARD).read_text("utf-8")), "utf-8")
    replace(package / BOARD, "Refund", "Repay")
    changed = [
        line for line in drifts(package)[BOARD].diff.split("\n")[2:] if line.strip("+-") and line[0] in "+-"
    ]
    assert len(changed) == 2 and "Refund" in changed[0] and "Repay" in changed[1]


def amend(root):
    with editing(store(root)) as content:
        content["tasks"][0]["evidenceRefs"] = ["reports/junit.xml"]
        content["revision"] += 1


def test_a_revision_that_changed_a_task_in_place_explains_one_row_and_no_status(package):
    behind(package, amend)
    assert states(package) == {PROMPT: "stale", BOARD: "stale", INDEX: "current"}
    replace(package / BOARD, "Refund", "Repay")
    replace(package / PROMPT, "| testing |", "| done |")
    assert states(package) == {PROMPT: "edited", BOARD: "edited", INDEX: "current"}


def test_rolling_back_a_move_keeps_what_an_amendment_did(package):
    root = package.parents[3]
    amend(root)
    writer.sync(root)
    behind(
        package,
        lambda _: writer.move_task(root, "WF-0001", "T-001", "working", expected_revision=5, actor="a"),
    )
    assert set(states(package).values()) == {"stale"}


def test_another_locale_may_order_the_prompts_tasks_but_not_the_boards(package):
    for name in (PROMPT, BOARD):
        text = (package / name).read_text("utf-8")
        (package / name).write_text(re.sub(r"(.*\| T-001 .*\n)(.*\| T-002 .*\n)", r"\2\1", text), "utf-8")
    assert states(package) == {PROMPT: "current", BOARD: "edited", INDEX: "current"}


def test_formatted_indexes_are_current_until_they_are_edited(small):
    files = [
        put(small, f"contextkit/memory/{name}.md", "") for name in ("SESSIONS", "DELIBERATIONS", "WORKSPACE")
    ]
    writer.sync(small)
    snapshot = load_snapshot(small)
    for note, state in (("", "current"), ("\n\nMy note\n", "edited")):
        for file in files:
            file.write_text(formatted(file.read_text("utf-8")) + note, "utf-8")
        assert [drift.state for drift in index_drift(snapshot.layout, snapshot.now)] == [state] * 3


@pytest.mark.parametrize(
    ("one", "other"), [("done", "**done**"), ("done", "~~done~~"), ("| 1. |", "| 2. |"), ("a | b", "a b")]
)
def test_emphasis_and_content_are_no_layout(one, other):
    assert normalise(one) != normalise(other)


def test_a_package_from_before_4_0_3_needs_no_prompt(package, command):
    with editing(package / "context-manifest.json") as manifest:
        manifest |= {"schemaVersion": 1, "optional": [manifest["required"].pop(), "reports/"]}
    (package / PROMPT).unlink()
    root = package.parents[3]
    (warning,) = contextkit.load(root).validate()
    assert "workflow repair-scaffold WF-0001 --write" in warning.message
    assert command("check", "--root", root).code == 0


@pytest.mark.parametrize("name", ["prompt-made-by-4.0.2", "adr-made-by-4.0.2", "qa-reject-by-4.0.0"])
def test_projects_of_earlier_releases_are_valid_and_unedited(corpus, name):
    project = contextkit.load(corpus / "older-versions" / name)
    assert project.errors == [] and set(project.projections["state"]) <= {"current", "stale"}


def test_the_node_programs_paragraphs_are_known_after_formatting(copy_of):
    root = copy_of("every-authority")
    for name in (PROMPT, "SESSIONS.md", "WORKSPACE.md"):
        file = find(root, name)
        file.write_text(formatted(file.read_text("utf-8")), "utf-8")
    assert set(contextkit.load(root).projections["state"]) == {"current"}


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


def test_a_deleted_projection_is_missing(package):
    (package / INDEX).unlink()
    assert states(package) == {PROMPT: "current", BOARD: "current", INDEX: "missing"}
