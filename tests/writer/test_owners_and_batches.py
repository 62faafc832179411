"""Creating owners and batches, and linking an operation to a business."""

import json
import shutil
from concurrent.futures import ThreadPoolExecutor
from datetime import UTC, datetime, timedelta, timezone

import pytest
from repositories import Git
from support import files

from contextkit import writer
from contextkit.memory.loading import load_snapshot
from contextkit.memory.projections.drift import scope_drift
from contextkit.support.errors import ContextKitError, RevisionConflict, UsageError
from contextkit.writer.rules import owners as owner_records

NOW = datetime(2026, 3, 1, 23, 30, tzinfo=timezone(timedelta(hours=-3)))
PUMPS = "contextkit/memory/operations/OP-0001-pumps"


@pytest.fixture
def root(tmp_path):
    (tmp_path / "farm/contextkit/memory").mkdir(parents=True)
    return tmp_path / "farm"


@pytest.fixture
def pair(root):
    writer.create_business(root, "Seeds", kind="FEATURE", now=NOW)
    writer.create_operation(root, "Pumps", now=NOW)
    return root


def clean(root):
    snapshot = load_snapshot(root)
    assert snapshot.findings == ()
    assert {d.state for scope in snapshot.scopes for d in scope_drift(snapshot.layout, scope)} <= {"current"}
    return snapshot


def link_of(root):
    return json.loads((root / PUMPS / "operation.json").read_bytes())["business"]


def save_link(root, **link):
    file = root / PUMPS / "operation.json"
    file.write_text(json.dumps(json.loads(file.read_bytes()) | {"business": link}))


def test_new_owners_are_valid_unlinked_and_hold_no_work(pair):
    snapshot = clean(pair)
    (business,), (operation,) = snapshot.businesses, snapshot.operations
    assert (business.path, business.record.status) == ("contextkit/memory/business/BIZ-0001-seeds", "draft")
    assert (operation.path, operation.record.status, operation.record.confirmed_business) == (
        PUMPS,
        None,
        None,
    )
    assert snapshot.scopes == ()
    assert "- **Created:** 2026-03-02\n" in (pair / PUMPS / "reason.md").read_text(encoding="utf-8")


def test_the_same_calls_give_the_same_bytes(root, tmp_path):
    twin = shutil.copytree(root, tmp_path / "twin")
    for project, now in ((root, NOW), (twin, NOW.astimezone(UTC))):
        writer.create_business(project, "Seeds", kind="feature", value_intents=["learn", "create"], now=now)
        writer.create_operation(project, "Pumps", execution_mode="batch", now=now)
        writer.confirm_business_link(project, "pumps", "seeds", now=now)
        writer.create_batch(project, "Odd jobs", now=now)
    assert files(root) == files(twin)
    assert clean(root).businesses[0].record.value_intents.secondary == ("CREATE",)


def test_an_operation_has_the_bytes_that_the_node_program_gave_it(root, corpus):
    (theirs,) = (corpus / "every-authority/contextkit/memory/operations").glob("OP-0003-*/operation.json")
    record = json.loads(theirs.read_bytes())
    made = writer.create_operation(root, record["title"], value_intents=["PROTECT"], id="OP-0003")
    ours = (root / made.path / "operation.json").read_bytes()
    assert made.path.endswith(theirs.parent.name)
    assert theirs.read_bytes().startswith(ours.removesuffix(b"\n}\n"))


@pytest.mark.parametrize(
    ("title", "slug"),
    [
        ("  Irrigação: ﬁeld #2 ", "irrigacao-field-2"),
        ("灌漑", "operation"),
        ("../../x", "x"),
        ("ab " * 40, "ab-" * 20 + "a"),
        ("abc" * 20 + " d", "abc" * 20),
    ],
)
def test_any_title_gets_a_slug_and_stays_as_typed(root, title, slug):
    writer.create_operation(root, title)
    record = clean(root).operations[0].record
    assert (record.title, record.slug) == (title.strip(), slug)


def test_ids_follow_the_highest_and_end_at_9999(pair):
    assert writer.create_operation(pair, "Gap", id="OP-0007").id == "OP-0007"
    assert writer.create_operation(pair, "Next").id == "OP-0008"
    assert writer.create_business(pair, "Other", kind="ENABLER").id == "BIZ-0002"
    writer.create_operation(pair, "Last", id="OP-9999")
    with pytest.raises(ContextKitError, match="ids end at OP-9999"):
        writer.create_operation(pair, "Beyond")


@pytest.mark.skipif(not shutil.which("git"), reason="needs Git")
def test_an_id_taken_in_another_worktree_is_not_given_again(root, tmp_path):
    git = Git.init(root)
    git("commit", "--allow-empty", "-m", "Start")
    git("worktree", "add", tmp_path / "sítio")
    (tmp_path / "sítio/contextkit/memory").mkdir(parents=True)
    assert [writer.create_operation(tree, "Pumps").id for tree in (tmp_path / "sítio", root)] == [
        "OP-0001",
        "OP-0002",
    ]


def test_racing_creations_get_different_ids(root):
    with ThreadPoolExecutor(8) as pool:
        made = list(pool.map(lambda n: writer.create_operation(root, f"Pump {n}").id, range(24)))
    assert sorted(made) == [f"OP-{n:04}" for n in range(1, 25)]
    assert len(clean(root).operations) == 24


@pytest.mark.parametrize(
    ("call", "cause"),
    [
        (lambda root: writer.create_business(root, " ", kind="FEATURE"), "title: should not be blank"),
        (lambda root: writer.create_business(root, "\udcff", kind="FEATURE"), "title: is not valid"),
        (lambda root: writer.create_business(root, "X", kind="PLATFORM"), "kind: should be one of"),
        (lambda root: writer.create_business(root, "X", kind="FEATURE", slug="../x"), "slug: should be"),
        (lambda root: writer.create_operation(root, "X", id="OP-0001"), "OP-0001 is taken"),
        (lambda root: writer.create_operation(root, "X", id="BIZ-0003"), "id: should look like OP-0001"),
        (lambda root: writer.create_operation(root, "X", value_intents=["FUN"]), "value_intents: should"),
        (lambda root: writer.create_operation(root, "X", now=NOW.replace(tzinfo=None)), "now: should"),
        (lambda root: writer.confirm_business_link(root, "OP-0001", "BIZ-0009"), "unknown business"),
        (lambda root: writer.confirm_business_link(root, "OP-0001", "OP-0001"), "unknown business"),
        (lambda root: writer.confirm_business_link(root, "OP-0001", ""), "business: should not be blank"),
        (lambda root: writer.remove_business_link(root, "BIZ-0001"), "unknown operation"),
        (lambda root: writer.create_batch(root), "give a title"),
        (lambda root: writer.create_batch(root, "Lost title", owner="OP-0001"), "from the owner"),
    ],
)
def test_a_wrong_call_names_its_cause_and_changes_nothing(pair, call, cause):
    before = files(pair)
    with pytest.raises(ContextKitError, match=cause):
        call(pair)
    assert files(pair) == before


def test_only_the_link_command_turns_a_suggestion_into_ownership(pair):
    save_link(pair, suggested="BIZ-0001", confirmed=None, score=120, status="suggested")
    writer.create_batch(pair, owner="OP-0001")
    assert clean(pair).operations[0].record.confirmed_business is None
    assert writer.confirm_business_link(pair, "op-0001", "BIZ-0001", now=NOW).changed
    assert clean(pair).operations[0].record.confirmed_business == "BIZ-0001"
    assert (link_of(pair)["score"], link_of(pair)["confirmedAt"]) == (120, "2026-03-02")
    before = files(pair)
    assert not writer.confirm_business_link(pair, "OP-0001", "BIZ-0001").changed
    assert files(pair) == before


@pytest.mark.parametrize(
    "link",
    [
        {"status": "confirmed", "id": "BIZ-0001"},
        {"status": "confirmed", "confirmed": "BIZ-0001"},
        {"status": "confirmed", "id": "BIZ-0404"},
        {"status": "suggested", "suggested": "BIZ-0001"},
    ],
)
def test_a_link_of_any_shape_can_be_removed(pair, link):
    save_link(pair, **link)
    assert writer.remove_business_link(pair, "OP-0001", now=NOW).changed
    assert link_of(pair) == link | {"status": "unlinked", "unlinkedAt": "2026-03-02"}
    assert not writer.remove_business_link(pair, "OP-0001").changed


def test_linking_again_leaves_no_second_business_behind(pair):
    save_link(pair, status="confirmed", confirmed="BIZ-0001")
    writer.confirm_business_link(pair, "OP-0001", writer.create_business(pair, "Bees", kind="FEATURE").id)
    assert clean(pair).operations[0].record.confirmed_business == "BIZ-0002"


def test_linking_keeps_unknown_keys_and_their_order_in_a_file_saved_on_windows(pair):
    file = pair / PUMPS / "operation.json"
    record = {"mine": [0.5], **dict(reversed(json.loads(file.read_bytes()).items()))}
    file.write_text(json.dumps(record, indent=4), encoding="utf-8-sig", newline="\r\n")
    writer.confirm_business_link(pair, "OP-0001", "BIZ-0001")
    assert list(json.loads(file.read_bytes()).items()) == list((record | {"business": link_of(pair)}).items())


def test_an_edit_made_while_linking_is_kept(pair, monkeypatch):
    real = owner_records.confirmed_link
    monkeypatch.setattr(
        owner_records, "confirmed_link", lambda *a: save_link(pair, status="mine") or real(*a)
    )
    with pytest.raises(RevisionConflict):
        writer.confirm_business_link(pair, "OP-0001", "BIZ-0001")
    assert link_of(pair) == {"status": "mine"}


def test_a_damaged_owner_is_named_and_left_alone(pair):
    save_link(pair, status=7)
    before = files(pair)
    with pytest.raises(ContextKitError, match=r"OP-0001-pumps/operation\.json: business\.status"):
        writer.confirm_business_link(pair, "OP-0001", "BIZ-0001")
    assert files(pair) == before


@pytest.mark.parametrize("owner", ["BIZ-0001", "OP-0001", None])
def test_every_nature_can_hold_a_batch(pair, owner):
    before = files(pair)
    made = writer.create_batch(pair, None if owner else "Odd jobs", owner=owner)
    (scope,) = clean(pair).scopes
    assert (scope.id, scope.path, scope.owner, scope.store.revision) == (made.id, made.path, owner, 0)
    assert before.items() <= files(pair).items()


def test_no_owner_is_made_to_hold_a_batch(root):
    writer.create_batch(root, "Odd jobs")
    with pytest.raises(UsageError, match="unknown business or operation 'OP-0001'"):
        writer.create_batch(root, owner="OP-0001")
    assert [path.name for path in (root / "contextkit/memory").iterdir()] == ["batches"]


def test_an_owner_has_one_batch_and_a_cut_off_creation_is_finished(pair):
    (pair / PUMPS / "batch/reports").mkdir(parents=True)
    writer.create_batch(pair, owner="pumps")
    whole = files(pair)
    with pytest.raises(ContextKitError, match="already has its batch"):
        writer.create_batch(pair, owner="pumps")
    (pair / PUMPS / "batch/tasks.md").unlink()
    writer.create_batch(pair, owner="pumps")
    assert files(pair) == whole


def test_the_commands(root, command, monkeypatch):
    monkeypatch.chdir(root)
    made = command("business", "create", "007", "--kind", "enabler", "--json")
    assert json.loads(made.out) == {"id": "BIZ-0001", "path": "contextkit/memory/business/BIZ-0001-007"}
    assert command("operation", "create", "Pumps", "--mode", "batch").out == f"OP-0001  {PUMPS}\n"
    assert "now belongs to BIZ-0001" in command("operation", "link", "OP-0001", "007").out
    assert "now belongs to no business" in command("operation", "unlink", "OP-0001").out
    assert command("batch", "create", "Odd jobs").out.startswith("BATCH-0001")
    again = command("batch", "create", "--owner", "OP-0001")
    assert (again.code, again.out) == (1, "") and "already has its batch" in again.err
    assert [scope.id for scope in clean(root).scopes] == ["BATCH-0001", "OP-0001"]
