"""A test that has left the source: when that blocks, when it is a doubt, and how it is noticed."""

from copy import deepcopy

import pytest
from runners import Case
from support import put
from test_reasons_and_doubts import raised

from contextkit.testing import junit


@pytest.mark.parametrize(
    ("name", "check", "is_rejected", "blocks"),
    [
        ("test_debug_key", "os.getenv('KEY')", False, False),
        ("test_debug_key", "os.getenv('KEY')", True, True),
        ("test_zero_amount", "os.getenv('KEY')", False, True),
        ("test_debug_key", "cart.LIMIT", False, True),
        ("test_debug_key", "second() == 2", False, True),
    ],
)
def test_a_removed_failing_test_blocks_only_if_it_is_tied_to_the_task(team, name, check, is_rejected, blocks):
    team.add("cart").build()
    team.save()
    kept = (team.bench.root / "tests/test_cart.py").read_text()
    put(team.bench.root, "tests/test_cart.py", f"{kept}\n\ndef {name}():\n    assert {check}\n")
    team.commit()
    if is_rejected:
        team.move("testing")
    team.bench.put("reports/red.xml", junit([], [f"tests.test_cart::{name}"], at=team.tick()))
    if is_rejected:
        team.move("backlog").move("working")
    put(team.bench.root, "tests/test_cart.py", kept)
    team.commit()
    team.close()
    rules = {rule for _, rule in raised(team.bench.root)}
    assert ("dropped-test" in rules, "tests-gone" in rules) == (blocks, not blocks)


def test_a_test_that_is_lost_in_a_merge_is_gone(team):
    team.git("branch", "other")
    team.add("cart").finished()
    team.git("switch", "-q", "other")
    put(team.bench.root, "tests/test_cart.py", "def test_cart_gives_one():\n    assert 1\n")
    team.commit("Other work", named=False)
    team.git("switch", "-q", "main")
    team.git("merge", "-q", "-s", "ours", "--no-commit", "other")
    team.git("checkout", "other", "--", "tests/test_cart.py")
    team.commit("Merge", named=False)
    assert ("WF-0001 T-001", "tests-gone") in raised(team.bench.root)


def test_others_new_tests_in_its_run_do_not_hide_an_unmerged_branch(team):
    team.add("tax").build()
    evidence = team.run()
    team.modules["core"].tests["begins well"] = Case("start")
    team.close(evidence)
    before = deepcopy(team.modules)
    team.add("cart").build()
    evidence, team.modules = team.run(), before
    team.close(evidence)
    assert ("WF-0001 T-002", "tests-gone") in raised(team.bench.root)
