"""One bad file never hides the rest, and never passes as empty."""

import json
import shutil
import subprocess
import sys

import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st
from support import adr, codes, editing, find, put, store

import contextkit
from contextkit.analysis.tables import TABLE_NAMES
from contextkit.memory.loading.layout import MAX_FILE_BYTES
from contextkit.memory.loading.markdown import parse_front_matter

JSON_FILES = [
    "WF-0002-*/pipeline/tasks.json",
    "WF-0002-*/workflow.json",
    "WF-0002-*/workflow-state.json",
    "WF-0002-*/context-manifest.json",
    "BATCH-*/batch.json",
    "business.json",
    "operation.json",
    "owner-preferences.json",
    "ship/state.json",
    "../../.claude/.workspace/one.json",
]
OTHER_FILES = ["ADR-0001-*.md", "0002-plain.md", "*-start.md", "*-why.md", "*.audit.jsonl"]
SHARED_FIXTURE = settings(max_examples=25, suppress_health_check=[HealthCheck.function_scoped_fixture])


def located(root, pattern):
    return root / pattern.removeprefix("../../") if pattern.startswith("..") else find(root, pattern)


def use_everything(root):
    project = contextkit.load(root)
    for name in (*TABLE_NAMES, "traceability", "portfolio"):
        project.table(name)
    json.dumps(project.summary(), allow_nan=False)
    return project


@pytest.mark.parametrize(
    ("damage", "cause"),
    [
        (lambda text: text[:200], "truncated"),
        (lambda text: "", "is empty"),
        (lambda text: text.replace('"status": "blocked"', '"status": "stuck"'), "tasks[0].status"),
        (lambda text: text.replace('"P0"', "0"), "tasks[0].priority"),
        (lambda text: f"<<<<<<< HEAD\n{text}=======\n{text}>>>>>>> other\n", "merge conflict"),
        (lambda text: f"```json\n{text}```", "found '```json'"),
        (lambda text: text.rstrip()[:-1] + ",}", "comma"),
        (lambda text: "[]", "should be an object"),
    ],
)
def test_a_broken_store_gets_its_path_and_cause_and_hides_nothing(small, command, damage, cause):
    file = store(small, "WF-0002")
    file.write_text(damage(file.read_text("utf-8")), "utf-8")
    path = file.relative_to(small).as_posix()
    call = command("summary", "--json", "--root", small)
    figures = json.loads(call.out)
    assert call.code == 1 and path in call.err and cause in call.err
    assert figures["unreadable"] == [path] and figures["closeout"]["WF-0002"] == ["unreadable"]
    assert figures["tasks"]["done"] == 3
    assert contextkit.load(small).scopes.set_index("id")["tasks"].isna().to_dict()["WF-0002"]
    call = command("validate", "--json", "--root", small)
    assert call.code == 1 and json.loads(call.out)[0]["path"] == path


def test_a_missing_store_is_not_an_empty_one(small):
    store(small, "WF-0002").unlink()
    assert contextkit.load(small).summary()["closeout"]["WF-0002"] == ["unreadable"]


def test_a_missing_report_board_or_folder_drops_no_task(small):
    shutil.rmtree(find(small, "WF-0001-*/reports"))
    find(small, "WF-0001-*/pipeline/tasks.md").unlink()
    project = contextkit.load(small)
    assert (len(project.tasks), project.errors) == (5, [])
    assert {"missing-report", "missing-evidence", "projection-missing"} <= codes(project, "warning")


@pytest.mark.parametrize("pattern", JSON_FILES + OTHER_FILES)
@SHARED_FIXTURE
@given(st.data())
def test_damaged_bytes_always_give_a_finding(small, small_original, pattern, data):
    file, original = located(small, pattern), located(small_original, pattern).read_bytes().rstrip()
    place = data.draw(st.integers(1, len(original) - 1))
    ways = [original[:place] + b"\xff" + original[place:], original.decode().encode("utf-16")]
    ways += [original[:place], original + b"}"] if file.suffix != ".md" else []
    file.write_bytes(data.draw(st.sampled_from(ways)))
    assert file.relative_to(small).as_posix() in {error.path for error in contextkit.load(small).errors}


def slots(value):
    for key in range(len(value)) if isinstance(value, list) else value if isinstance(value, dict) else ():
        yield value, key
        yield from slots(value[key])


ODD_VALUES = [
    None,
    True,
    -1,
    1e300,
    2**70,
    "",
    " ",
    "\ud800",
    "x" * 5000,
    [],
    [[]],
    {},
    {"a": 1},
    "0001-01-01",
    "9999-12-31T23:59:59Z",
    "March 7",
]


@pytest.mark.parametrize("pattern", JSON_FILES)
@SHARED_FIXTURE
@given(st.data())
def test_any_value_in_any_field_is_loaded_or_refused_by_name(small, small_original, pattern, data):
    content = json.loads(located(small_original, pattern).read_bytes())
    places = list(slots(content))
    parent, key = places[data.draw(st.integers(0, len(places) - 1))]
    parent[key] = data.draw(st.sampled_from(ODD_VALUES))
    located(small, pattern).write_text(json.dumps(content))
    project = use_everything(small)
    assert set(project.unreadable) <= {located(small, pattern).relative_to(small).as_posix()}
    assert all(error.field for error in project.errors)
    assert len(project.where(scope="WF-0001").tasks) == 2


LINES = st.lists(
    st.tuples(
        st.integers(0, 5),
        st.sampled_from(["a:", "b: 1", "- x", "-", "- c: d", "- e:", "#", ":", "'", "---", ""]),
    ),
    max_size=25,
)


@given(LINES, st.text(max_size=10))
def test_front_matter_of_any_shape_parses_alike_with_either_line_end(lines, extra):
    text = "\n".join(
        ["---", *(" " * indent + line for indent, line in lines), extra.replace("\r", ""), "---", ""]
    )
    parsed = parse_front_matter(text, "adr.md")
    assert isinstance(parsed[0], dict) and parsed == parse_front_matter(text.replace("\n", "\r\n"), "adr.md")


def test_duplicate_ids_name_both_places(small):
    first = find(small, "WF-0002-*")
    shutil.copytree(first, first.with_name("WF-0002-again"))
    project = contextkit.load(small)
    (error,) = project.errors
    assert "WF-0002-search" in error.message and "WF-0002-again" in error.message
    assert len(project.tasks) == 7 and not project.tasks.duplicated(["scope", "id"]).any()


def test_rules_across_files(small):
    with editing(find(small, "WF-0002-*/workflow.json")) as workflow:
        workflow |= {"owner": {"kind": "operation", "id": "OP-0009"}, "dependencies": ["WF-0404"]}
    with editing(store(small, "WF-0002")) as content:
        content["tasks"][0] |= {"dependsOn": ["T-002"], "status": "working"}
    adr(small, "0003", "superseded", by="ADR-0004", supersedes="ADR-0004")
    adr(small, "0004", "superseded", by="ADR-0003", supersedes="ADR-0003")
    project = contextkit.load(small)
    assert codes(project, "error") == {"unknown-owner", "supersession-cycle"}
    assert {"unknown-dependency", "dependency-cycle", "status-disagrees"} <= codes(project, "warning")


def test_folders_and_markdown_never_decide_a_status(small):
    package = find(small, "WF-0002-*")
    (package.parent / "done").mkdir(exist_ok=True)
    package.rename(package.parent / "done" / package.name)
    board = find(small, "WF-0002-*/pipeline/tasks.md")
    board.write_text(board.read_text("utf-8").replace("blocked", "done"), "utf-8")
    figures = contextkit.load(small).summary()
    assert (figures["workflows"]["working"], figures["tasks"]["blocked"]) == (1, 1)
    assert figures["drift"]["misplaced"] == ["WF-0002"] and len(figures["drift"]["edited"]) == 1


CAPPED = """
import resource, sys
from contextkit.memory.loading import load_snapshot
resource.setrlimit(resource.RLIMIT_DATA, (400 << 20, 400 << 20))
resource.setrlimit(resource.RLIMIT_CPU, (20, 20))
print(*sorted(finding.code for finding in load_snapshot(sys.argv[1]).findings if finding.severity == "error"))
"""


@pytest.mark.skipif(sys.platform != "linux", reason="needs Linux's resource limits")
def test_input_past_the_limits_is_refused_under_a_memory_and_time_cap(small):
    with store(small).open("wb") as file:
        file.truncate(50 * MAX_FILE_BYTES)
    store(small, "WF-0002").write_text('{"tasks":' + "[" * 5_000_000)
    nested = "".join(f"{' ' * depth}a:\n" for depth in range(2000))
    put(small, "contextkit/memory/decisions/ADR-0009-deep.md", f"---\n{nested}---\n")
    done = subprocess.run([sys.executable, "-c", CAPPED, small], capture_output=True, text=True, check=True)
    assert done.stdout.split() == ["too-deep", "too-deep", "too-large"]
