"""Cards as people type them, and anything at all."""

import pytest
from hypothesis import given, seed, settings
from hypothesis import strategies as st

from contextkit.memory.loading import find_layout
from contextkit.memory.migration.cards import parse_card
from contextkit.memory.migration.plan import Unplaceable, make_plan
from contextkit.memory.models.base import trim

KEYS = "id title status priority workflow operation dependencies evidence report created".split()  # noqa: SIM905
PIECES = st.sampled_from(
    [
        *"\n\r:#[],'\"`|*- \t\ufeff\x00\u2028²é",
        "---",
        "```",
        "- [x] ",
        "**Acceptance criteria:**",
        "done",
        "7",
    ]
)
NOISE = st.lists(PIECES | st.text(max_size=4), max_size=8).map("".join)
VALUES = NOISE | st.sampled_from(["001", "[001, 002]", "0001-01-01T00:00+09:00", "9999-12-31", "0999-01-01"])
CARDS = st.builds(
    lambda head, body: "---\n" + "".join(f"{key}: {value}\n" for key, value in head.items()) + f"---\n{body}",
    st.dictionaries(st.sampled_from(KEYS), VALUES, max_size=4),
    NOISE,
)
QUICK = settings(max_examples=200, deadline=None, database=None)


@pytest.mark.parametrize(
    "body",
    [
        "**Acceptance criteria:**\n- [ ] One\n- [x] Two parts",
        "## Acceptance Criteria\n\n* [X] One\n\n  + Two\n    parts\n\nAfterword\n## Notes\n- No",
        "Acceptance criteria:\n1. One\n2) Two parts\n**Verification:**\n- Pending.",
        "**Acceptance criteria**: One\n- [ ]\n-\t[ ] Two parts\n```\n- [ ] No\n```",
    ],
)
def test_acceptance_criteria_in_their_usual_forms(body):
    assert parse_card(body, "card").acceptance() == ["One", "Two parts"]


@pytest.mark.parametrize("value", [" [001, 002]", " 001,002", " ['001', \"002\"]", "\n  - 001\n  - 002"])
def test_lists_in_their_usual_forms(value):
    card = parse_card(f"\n--- \nDependencies:{value}\nid: '003'\n---\n", "card")
    assert (card.entries("dependencies"), card.word("id")) == (["001", "002"], "003")


@seed(3)
@QUICK
@given(st.text(st.characters(exclude_characters="\r\n")), NOISE)
def test_any_title_and_body_come_back_whole(title, body):
    card = parse_card(f"---\ntitle: {title}\n---\n{body}", "card")
    assert (card.fields, card.body) == ({"title": trim(title)}, trim(body))


def test_any_card_is_one_valid_task_or_a_refusal_that_names_it(old):
    outcomes = set()

    @seed(3)
    @QUICK
    @given(st.one_of(CARDS.map(str.encode), NOISE.map(str.encode), st.binary(max_size=30)))
    def check(data):
        old.put("pipeline/conclusion/001-any.md", data)
        try:
            assert len(make_plan(find_layout(old.root), 1).manifest.records) == 1
            outcomes.add("task")
        except Unplaceable as refusal:
            assert refusal.findings[0].path == "contextkit/pipeline/conclusion/001-any.md"
            outcomes.add("refusal")

    check()
    assert outcomes == {"task", "refusal"}
