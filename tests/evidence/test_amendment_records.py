"""Records on disk: their names, what a cut-off write or a merge leaves, and views of the past."""

import json
import random
from datetime import timedelta

import pytest
from evidence_bench import NOW, PASSING

import contextkit
from contextkit.evidence import Judge
from contextkit.memory.models.records import Amendment, record_file


def amendment(**fields):
    usual = {"task_id": "T-001", "moves": 3, "revision": 5, "added": ("checked",), "removed": ()}
    return Amendment(schema_version=1, **usual | {"actor": "lead", "reason": "Moved", "at": NOW} | fields)


def record_files(bench):
    return sorted((bench.folder / "reports/records").iterdir())


def applied(bench):
    return contextkit.load(bench.root).amendments["applied"].tolist()


@pytest.fixture
def repointed(bench):
    bench.put("reports/run.xml", PASSING)
    return (
        bench.add("gh#42")
        .finish("reports/gone.xml")
        .amend(add=["reports/run.xml"], remove=["reports/gone.xml"])
    )


def test_a_record_is_small_and_two_made_in_one_instant_get_different_names():
    (name, data), (other, _) = record_file(amendment()), record_file(amendment(task_id="T-002"))
    assert name != other and name.startswith("reports/records/amendment-20260401-000000-")
    assert len(data) < 300 and Amendment.model_validate_json(data) == amendment()


def test_a_record_as_people_save_it_reads_the_same(repointed):
    (file,) = record_files(repointed)
    content = json.loads(file.read_bytes()) | {"at": "2026-03-02T10:00:00-03:00", "ticket": "42"}
    file.write_bytes(
        b"\xef\xbb\xbf" + json.dumps(content, indent=4, sort_keys=True).replace("\n", "\r\n").encode()
    )
    repointed.put("reports/records/README.md", "Ours.\n")
    assert (repointed.grade, repointed.codes()) == ("verified", [])


def test_a_record_left_by_a_write_that_was_cut_off_changes_nothing_and_is_reported(bench):
    bench.add("https://example.com/issues/42").finish("2 failed")
    bench.amend(add=["checked"], remove=["2 failed"], cut_off=True)
    assert (bench.grade, applied(bench), bench.codes()[-1]) == ("broken", [False], "unapplied-amendment")
    bench.add().move("working")
    assert applied(bench) == [False]


def test_of_a_cut_off_write_and_its_retry_one_took_effect(bench):
    bench.add().finish("2 failed")
    for cut_off in (True, False):
        bench.amend(add=["checked"], remove=["2 failed"], cut_off=cut_off)
    assert (bench.grade, applied(bench)) == ("asserted", [False, True])


def test_amendments_that_undo_each_other_all_took_effect(bench):
    bench.add().finish("a").amend(add=["b"], remove=["a"]).amend(add=["a"], remove=["b"]).amend(add=["c"])
    assert applied(bench) == [True] * 3


def test_an_amendment_stands_when_a_later_move_or_rejection_changes_the_list(bench):
    bench.add().move("working").move("testing", "a").amend(remove=["a"]).move("done", "a")
    assert applied(bench) == [True]
    assert applied(bench.amend(add=["b"]).reject().finish("c")) == [True, True]


@pytest.mark.parametrize("shift", [-3, 40])
def test_renumbered_revisions_and_wrong_clocks_change_nothing(repointed, shift):
    (file,) = record_files(repointed)
    record = Amendment.model_validate_json(file.read_bytes())
    file.unlink()
    repointed.record(
        record.model_copy(update={"revision": record.revision + shift, "at": NOW.replace(2026 + shift)})
    )
    assert (repointed.grade, applied(repointed)) == ("verified", [True])


def test_a_cut_off_amendment_of_the_workflows_qa_is_told_too(bench):
    bench.add().finish("checked").qa("passed", "a")
    for hour in (1, 2):
        at = NOW + timedelta(hours=hour)
        bench.record(amendment(task_id=None, moves=None, revision=1, added=("b",), removed=("a",), at=at))
    assert applied(bench) == [False, False]
    assert applied(bench.state(revision=1)) == [False, False]
    assert applied(bench.qa("passed", "b")) == [False, True]
    assert applied(bench.state(revision=2).qa("pending")) == [False, True]


@pytest.mark.parametrize(
    ("damage", "code", "said"),
    [
        (lambda text: text[:40], "invalid-json", "ends too early"),
        (lambda text: "", "invalid-json", "is empty"),
        (lambda text: text.replace('"lead"', "7"), "invalid-field", "actor"),
        (lambda text: text.replace('"moves": 3', '"moves": null'), "invalid-field", "moves"),
        (lambda text: text.replace("2026-03-02T13", "0001-01-01T00"), "invalid-field", "at"),
        (lambda text: text.replace('"lead"', '"somebody"'), "record-altered", "changed after it was written"),
        (lambda text: '{"schemaVersion": 2, "other": true}', "later-version", "upgrade"),
    ],
)
def test_a_record_that_cannot_be_read_is_an_error_and_stops_the_verdict(
    repointed, command, damage, code, said
):
    (file,) = record_files(repointed)
    file.write_text(damage(file.read_text()))
    (finding,) = repointed.findings()
    assert (finding.severity, finding.code, said in str(finding)) == ("error", code, True)
    assert repointed.verdict().reasons == ["unreadable"]
    assert command("validate", "--root", repointed.root).code == 1


def test_a_planned_record_and_file_are_judged_before_they_are_written(bench):
    judge, scope = bench.add().finish("TODO").by_hand("TODO", "reports/new/run.xml").load()
    name, data = record_file(amendment(added=("reports/new/run.xml",)))
    planned = {bench.folder / name: data, bench.folder / "reports/new/run.xml": PASSING.encode()}
    assert judge.tasks(scope)["T-001"].grade == "unproven"
    assert Judge(judge.layout, planned=planned).tasks(scope)["T-001"].grade == "verified"


def test_a_view_of_the_past_has_the_evidence_of_its_time(repointed):
    amended = repointed.clock
    dropped = repointed.amend(remove=["gh#42"]).clock
    rejected = repointed.reject().clock
    project = contextkit.load(repointed.finish("checked").amend(add=["reports/run.xml#2"]).root)

    def then(moment):
        view = project.as_of(moment)
        return sorted(view.tasks["evidence_refs"][0]), view.grades["grade"].tolist(), len(view.amendments)

    assert then(amended - timedelta(hours=2)) == (["gh#42"], [], 0)
    assert then(amended - timedelta(seconds=1)) == (["gh#42", "reports/gone.xml"], ["broken"], 0)
    assert then(amended) == (["gh#42", "reports/run.xml"], ["verified"], 1)
    assert then(dropped) == (["reports/run.xml"], ["verified"], 2)
    assert then(rejected) == ([], [], 2)
    assert then(repointed.clock - timedelta(seconds=1)) == (["checked"], ["asserted"], 2)


@pytest.mark.parametrize("seed", range(12))
def test_any_earlier_moment_shows_what_the_task_cited_then(bench, seed):
    """Moves, rejections and amendments at random."""
    choose, refs, seen = random.Random(seed), ["a", "b", "c", "d"], []
    onward = {"backlog": ["working"], "working": ["testing"], "testing": ["done", "working", "backlog"]}
    bench.add()
    for _ in range(14):
        listed, given = bench.task["evidenceRefs"], choose.sample(refs, choose.randint(0, 2))
        if choose.random() < 0.4:
            dropped = choose.sample(listed, min(len(listed), 1))
            bench.amend(
                add=given or ["e"], remove=[ref for ref in listed if ref in (*dropped, *(given or "e"))]
            )
        else:
            bench.move(choose.choice(onward.get(bench.task["status"], ["backlog"])), *(given or ["f"]))
        seen.append((bench.clock, set(bench.task["evidenceRefs"]), bench.grade))
    project = contextkit.load(bench.root)
    assert project.amendments["applied"].all()
    for moment, cited, grade in seen:
        past = project.as_of(moment)
        (scope,) = past.whole_scopes
        assert (set(scope.tasks[0].evidence_refs), past.judge.tasks(scope)["T-001"].grade) == (cited, grade)
