"""Which references count, and the grade that follows."""

import pytest
from evidence_bench import FAILING, PASSING


@pytest.fixture(autouse=True)
def result_files(bench):
    for name, content in {"pass.xml": PASSING, "fail.xml": FAILING, "run.md": "Checked.\n"}.items():
        bench.put(f"reports/{name}", content)
    bench.put("reports/refused.md", "Verdict: NEEDS-WORK\n")


def counted(bench):
    return [each.ref for each in bench.judged().references if each.counts]


def test_both_closing_events_count(bench):
    bench.add().move("working", "started").move("testing", "submitted").move("done", "approved")
    assert counted(bench) == ["submitted", "approved"]
    assert bench.one("started").cause == "given with the move to working"


def test_the_tasks_list_is_the_authority_and_events_add_nothing_to_it(bench):
    bench.add().finish("reports/pass.xml", "checked").by_hand("checked")
    assert (counted(bench), bench.grade) == (["checked"], "asserted")


def test_what_was_given_when_the_task_was_added_is_shown_and_not_graded(bench):
    bench.add("https://example.com/issues/42").finish()
    (found,) = bench.judged().references
    assert (found.fresh, found.cause, bench.grade) == (False, "given when the task was added", "unproven")


def test_what_was_given_before_a_rework_is_shown_and_not_graded(bench):
    bench.add().move("working").move("testing", "2 failed").finish("checked")
    assert (bench.one("2 failed").cause, bench.grade) == ("given before a rework", "asserted")


def test_closing_events_come_after_the_last_rejection(bench):
    bench.add().move("working").move("testing", "suite:first").move("working", actor="qa")
    bench.task["status"] = "done"
    bench.by_hand("suite:first")
    assert (counted(bench), bench.judged().cycle, bench.grade) == ([], 2, "unproven")
    assert bench.one("suite:first").cause == "given before the rejection of 2 March"


def test_all_counts_for_a_task_without_events(bench):
    assert bench.add("reports/pass.xml", status="done").grade == "verified"


def test_a_reference_that_was_replaced_by_hand_counts(bench):
    assert bench.add().finish("reports/gone.xml").by_hand("reports/pass.xml").grade == "verified"


def test_a_reference_that_was_only_added_by_hand_does_not_count(bench):
    assert bench.add().finish("checked").by_hand("checked", "reports/pass.xml").grade == "asserted"


def test_a_replacement_by_hand_does_not_revive_what_another_event_carried(bench):
    bench.add().move("working", "reports/pass.xml").move("testing").move("done", "checked")
    assert bench.by_hand("reports/pass.xml").grade == "unproven"


def test_what_an_amendment_adds_counts(bench):
    assert bench.add().finish("checked").amend(add=["reports/pass.xml"]).grade == "verified"


def test_a_loss_by_amendment_does_not_make_the_issue_link_count(bench):
    assert (
        bench.add("gh#42").finish("reports/gone.xml").amend(remove=["reports/gone.xml"]).grade == "unproven"
    )


def test_an_amendment_can_offer_again_what_is_already_listed(bench):
    bench.add("reports/pass.xml").finish()
    assert bench.amend(add=["reports/pass.xml"], remove=["reports/pass.xml"]).grade == "verified"


def test_an_amendment_from_before_the_last_rejection_does_not_count(bench):
    bench.add().move("working").move("testing").amend(add=["checked"]).move("working", actor="qa")
    assert bench.move("testing").move("done").grade == "unproven"


PROOFS = ["reports/pass.xml", "reports/run.md", "https://ci/2", "6 passed", "looks right"]


@pytest.mark.parametrize(
    ("tested", "outweighed_by"),
    [
        ("reports/fail.xml", PROOFS[:1]),
        ("2 failed", PROOFS[:4]),
        ("reports/refused.md", PROOFS[:4]),
        ("reports/gone.md", PROOFS[:4]),
    ],
)
def test_what_the_move_to_done_carries_can_outweigh_a_failure_in_testing(bench, tested, outweighed_by):
    mended = [proof for proof in PROOFS if bench.add().finish(proof, tested=[tested]).grade != "broken"]
    assert mended == outweighed_by


def test_a_failure_that_the_move_to_done_carried_too_is_not_outweighed(bench):
    assert bench.add().finish("2 failed", "reports/pass.xml", tested=["2 failed"]).grade == "broken"


def test_a_pass_in_testing_does_not_outweigh_a_failure_beside_it(bench):
    assert bench.add().finish(tested=["2 failed", "reports/pass.xml"]).grade == "broken"


def test_an_outweighed_failure_stays_so_when_the_pass_is_repointed(bench):
    bench.put("reports/moved.xml", PASSING)
    bench.add().finish("reports/pass.xml", tested=["reports/fail.xml"])
    assert bench.amend(add=["reports/moved.xml"], remove=["reports/pass.xml"]).grade == "verified"
    assert bench.one("reports/fail.xml").cause.endswith("test_half_up; later evidence took its place")


def test_old_proof_never_hides_a_new_failure(bench):
    bench.add().finish("reports/run.md").reject()
    assert bench.finish("reports/run.md", tested=["2 failed"]).grade == "reused"
    bench.add().finish("reports/run.md").reject()
    assert bench.finish("reports/run.md", "looks right", tested=["2 failed"]).grade == "broken"


def test_the_first_grade_that_fits(bench):
    ladder = {
        "broken": "reports/gone.md",
        "verified": "reports/pass.xml",
        "asserted": "looks right",
        "migrated": "migration:v3:card.md",
        "reused": "https://ci/1",
        "unproven": "TODO",
    }
    refs = list(ladder.values())
    grades = [bench.add().finish("https://ci/1").reject().finish(*refs[n:]).grade for n in range(len(refs))]
    assert grades == list(ladder)


@pytest.mark.parametrize("ref", ["reports/run.md", "https://ci/1", "12 passed"])
def test_anyones_word_is_asserted(bench, ref):
    assert bench.add().finish(ref).grade == "asserted"


def test_an_old_reference_makes_a_task_reused_even_if_it_does_not_count(bench):
    bench.add().move("working").move("testing", "reports/run.md").move("working", actor="qa")
    bench.move("testing").move("done")
    assert (counted(bench), bench.grade) == ([], "reused")


def test_only_a_done_task_has_a_grade(bench):
    assert bench.add().move("working").move("testing", "2 failed").grade is None


def test_a_store_never_gets_the_grades_of_one_whose_id_it_took(bench, monkeypatch):
    """A project that was pickled still holds the ids that its stores had before."""
    judge, sound = bench.add().finish("reports/pass.xml").load()
    _, broken = bench.reject().finish("reports/fail.xml").load()
    monkeypatch.setattr("contextkit.evidence.judge.id", lambda _: 1, raising=False)
    assert [judge.tasks(scope)["T-001"].grade for scope in (sound, broken)] == ["verified", "broken"]
