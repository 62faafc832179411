"""Every cell of every notebook, run in this process on projects and views that hold very little."""

import json

import pandas as pd
import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st
from support import TOP, editing, find, store

from contextkit import notebook
from contextkit.display.blocks import Section

NOTEBOOKS = sorted(TOP.glob("notebooks/*.ipynb"))


@pytest.fixture(autouse=True)
def without_a_shell(monkeypatch):
    monkeypatch.setattr(notebook, "setup", lambda: None)


def shown(path, **parameters):
    """All that a notebook shows, as JSON text."""
    first, *cells = [
        "".join(c["source"]) for c in json.loads(path.read_bytes())["cells"] if c["cell_type"] == "code"
    ]
    exec(first, names := {})
    names |= {name: value for name, value in parameters.items() if name in names}
    results = []
    for cell in cells:
        before, _, last = cell.rpartition("\n")
        exec(before, names)
        result = eval(last, names)
        is_frame, is_chart = hasattr(result, "columns"), hasattr(result, "layout")
        result = notebook.table(result) if is_frame else Section(result) if is_chart else result
        results.append(result.bundles() if isinstance(result, Section) else repr(result))
    text = json.dumps(results, allow_nan=False)
    assert not any(word in text for word in (" nan", ">nan", "NaT", "<NA>", "&lt;NA"))
    return text


@pytest.mark.parametrize("path", NOTEBOOKS, ids=lambda path: path.stem)
def test_a_project_as_it_grows(history, path):
    def check():
        return shown(path, root=str(history.root), now=history.now.isoformat())

    assert "nothing to measure" in check().lower()
    scope = history.workflow("Tiny")
    check()
    first = scope.task("One")
    scope.task("Two", depends_on=[first.id])
    check()
    for status in ("working", "testing", "backlog", "working", "testing", "done"):
        first.move(status, at=history.now if status == "done" else None)
        check()
    find(history.root, "workflow-state.json").write_text("{")
    assert "incomplete" in check().lower()
    store(history.root).write_text("{")
    assert "incomplete" in check().lower()


@pytest.mark.parametrize("path", NOTEBOOKS, ids=lambda path: path.stem)
@pytest.mark.parametrize("moment", ["March 7", "0001-01-01T00:00:00Z", "9999-12-31T23:59:59Z"])
def test_times_that_are_vague_or_far_away(small, path, moment):
    with editing(store(small)) as content:
        content["tasks"][0]["createdAt"] = content["tasks"][0]["updatedAt"] = moment
        content["events"][2]["at"] = content["events"][3]["at"] = moment
    assert shown(path, root=str(small), scope="WF-0001", now="2026-02-01", timezone="Asia/Tokyo")


@pytest.mark.parametrize("path", NOTEBOOKS, ids=lambda path: path.stem)
@settings(max_examples=8, suppress_health_check=[HealthCheck.function_scoped_fixture])
@given(
    st.fixed_dictionaries(
        {},
        optional={
            "scope": st.sampled_from(["WF-0001", "WF-0006", "BATCH-0001"]),
            "owner": st.sampled_from(["neutral", "OP-0002"]),
            "priority": st.sampled_from(["P0", "P4"]),
            "since": st.just("2026-09-01"),
            "until": st.just("2026-09-02"),
            "as_of": st.sampled_from(["2026-01-01", "2026-07-07", "2026-08-20"]),
        },
    )
)
def test_any_view_of_the_sample(sample_root, path, view):
    assert shown(path, root=str(sample_root), now="2026-10-01", **view)


@pytest.mark.parametrize(
    "path", [path for path in NOTEBOOKS if path.stem != "explore"], ids=lambda path: path.stem
)
def test_unreadable_is_never_worded_as_empty_or_fine(history, path):
    history.workflow("Only").task("One").finish()
    store(history.root).write_text("{")
    text = shown(path, root=str(history.root))
    assert not any(words in text for words in ("ck-good", "ck-none", "No task is done.", "No edit was found"))


def test_a_users_numbers_are_shown_as_they_are():
    frame = pd.DataFrame(
        {"year": [2026], "cost": [1234567.89], "coverage": [87.5], "slack": [pd.Timedelta(days=-3)]}
    )
    html = notebook.table(frame.groupby("year").agg(["mean"])).bundles()[0]["text/html"]
    assert all(f">{cell}<" in html for cell in ("2026", "1,234,567.89", "87.5", "-3.0 days", "cost mean"))
