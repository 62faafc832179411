"""ADRs as adr-tools, MADR, log4brains and people write them, and as earlier releases did."""

import pytest
from support import adr, codes, editing, find, put

import contextkit
from contextkit.agents.bundle import load_bundle
from contextkit.memory.loading.markdown import parse_front_matter
from contextkit.memory.loading.plain_decisions import decision_id, plain_decision

DECISIONS = "contextkit/memory/decisions"
RETIRED = ("Superseded", "retired", "ADR-0009")
ACCEPTED = ("Accepted", "accepted", None)


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("## Status\n\nAccepted\n\n## Context\n\nRejected by nobody.", ACCEPTED),
        ("## Status\n\nSuperceded by [9. Use a queue](0009-use-a-queue.md)", RETIRED),
        ("## Status\n\nSupersedes [2. Cron](0002-cron.md)\n\nSuperseded by [9. Q](0009-q.html)", RETIRED),
        ("## Status\n\nAccepted\n\nSupersedes [2. Deprecated API, rejected](0002-api.md)", ACCEPTED),
        ("## Status\n\nAccepted\n\nAmended by [9. Q](0009-q.md)", ACCEPTED),
        ("## Status\n\n- 2024-05-24: Accepted\n- 2025-03-03: Superseded by [0009](0009-q.md)", RETIRED),
        ("##Status\nProposed\n\nAccepted on 2 May", ACCEPTED),
        ("Status\n------\n\n✅ **Accepted**\n\nContext\n-------\n\nRejected.", ACCEPTED),
        ("## 1. Status\n\n~~Accepted~~\n\nSuperseded by ADR 9", RETIRED),
        ("## Status: Deprecated (was: Accepted)", ("Deprecated", "retired", None)),
        ("* Status: accepted <!-- or rejected -->\n* Date: 2020-01-01", ("accepted", "accepted", None)),
        ("* Status: Accepted - Superseded by [009](009-q.md) 2025-08-10", RETIRED),
        ("- **Status**: Accepted (section 3 superseded by ADR-0009)", ACCEPTED),
        ("- **Status**: Accepted, partially superseded by ADR-0009", ACCEPTED),
        ("- **Status**: Accepted; rejected options are below", ACCEPTED),
        ("- **Status**: Accepted\n- **Superseded by**: ADR-0009", RETIRED),
        ("- **Status**: Accepted\n- **Superseded by**: none", ACCEPTED),
        ("- Status: Accepted\n- Superseded by: 0009", RETIRED),
        ("- Status: Accepted\n- Superseded by: 9", RETIRED),
        ("- Status: Accepted\n- Superseded by [ADR-9](#adr-9-a-queue): it scales", RETIRED),
        ("- Status: Accepted\n- Superseded by [ADR-9](https://example.com/wiki/412)", RETIRED),
        ("- Status: Accepted\n\nReplaced by 2 smaller jobs, the old one is gone.", ACCEPTED),
        ("- Status: Accepted\n- Superseded by: 2026-03-01", ACCEPTED),
        ("> **Superseded.** We use a queue.\n\n## Status\n\nAccepted", ("Superseded", "retired", None)),
        ("- Status: Accepted\n\n## Context\n\n> Deprecated. Use `at`.", ACCEPTED),
        ("## Status\n\nNot accepted", ("Not accepted", "retired", None)),
        ("## Status\n\nNot yet accepted", ("Not yet accepted", "proposed", None)),
        ('+++\nstatus = "deprecated"\n+++', ("deprecated", "retired", None)),
        ("- Status: superseded by [Q](../20240301-q/)", ("superseded", "retired", "20240301-q")),
        ("- Status: Accepted\n\nThe limit of 5 is\nreplaced by 9.", ACCEPTED),
        ("- Status: draft", ("draft", "proposed", None)),
        ("- Status: Frozen (for now)", ("Frozen", None, None)),
        ("- Status: [proposed | rejected | accepted | superseded by ADR-0005]", (None, None, None)),
        ("**Status:** ~~Accepted~~ **Superseded by\n[ADR-0009](0009-q.md)**", RETIRED),
        ("__Status__: Rejected", ("Rejected", "retired", None)),
        ("**Status**\n\nAccepted", ACCEPTED),
        ("Date: 2026-01-05 · Status: Superseded by [0009](./0009-q.md#why)", RETIRED),
        ("| Field | Value |\n|---|---|\n| **Status** | Accepted |", ACCEPTED),
        ("| Status | Accepted |\n|---|---|\n| Date | 2 May |", ACCEPTED),
        ("| Date | Status | Owner |\n|---|---|---|\n| 2 May | Accepted | qa |", ACCEPTED),
        ("**Estado:** Substituída pela ADR-0009", ("Substituída", "retired", "ADR-0009")),
        ("> **Superseded by [the queue](0009-q.md)**\n\n## Status\n\nAccepted", RETIRED),
        ("```\nstatus: rejected\n```\n\nThe HTTP status: 500 was rejected.", (None, None, None)),
        ("- Status: superseded by [Q](20240301-q.md)", ("superseded", "retired", "20240301-q")),
        ("- Status: superseded by [an issue](https://example.com/issues/9)", ("superseded", "retired", None)),
    ],
)
def test_each_way_to_give_a_status(text, expected):
    record = plain_decision("ADR-0005", f"# 5. Use cron\n\n{text}\n", None)
    assert (record.legacy_status, record.legacy_stage, record.superseded_by) == expected
    assert record.title == "Use cron"


@pytest.mark.parametrize(
    ("head", "expected"),
    [
        ('# optional\nstatus: "Superseded by ADR-0009"\ndate: 2026-01-05', RETIRED),
        ("Status: Accepted\ndecision-makers:\n- lead", ACCEPTED),
        ("status: Accepted\nsuperseded_by: [ADR-0009]", RETIRED),
        ("status: Accepted\nsuperseded-by: null", ACCEPTED),
    ],
)
def test_foreign_front_matter(head, expected):
    text = f"---\n{head}\n---\n\n# Use cron\n"
    record = plain_decision("ADR-0005", text, parse_front_matter(text, "")[0])
    assert (record.legacy_status, record.legacy_stage, record.superseded_by) == expected
    assert record.title == "Use cron"


@pytest.mark.parametrize(
    ("name", "expected"),
    [
        ("0007-Use-PostgreSQL.md", "ADR-0007"),
        ("ADR-007_queue.md", "ADR-0007"),
        ("adr007-queue.md", "ADR-0007"),
        ("7 queue.md", "ADR-0007"),
        ("20240301-queue.md", "20240301-queue"),
        ("2024-03-01-queue.md", "2024-03-01-queue"),
        ("queue.md", None),
    ],
)
def test_the_id_that_a_name_gives(name, expected):
    assert decision_id(name) == expected


def test_a_folder_from_other_tools_is_valid_and_its_retired_records_stay_out_of_the_bundle(history):
    history.workflow("Remind")
    for name, text in {
        "ADR-0003-Cron.md": "---\nstatus: superseded by ADR-0004\n---\n# Cron\n",
        "0004-Queue.md": "# 4. Queue\n\n## Status\n\nAccepted\n",
        "2024-03-01-mail.md": "# Mail\n\n- Status: accepted\n",
        "2024-04-01-chat.md": "# Chat\n\n- Status: accepted\n- Supersedes [M](2024-03-01-mail.md)",
        "20240501-sms.md": "# SMS\n\n- Status: proposed\n",
        "use-utc.md": "# UTC\n\n**Status:** Accepted\n",
        "0000-use-madr.md": "# Use MADR\n",
        "legacy/0000-record-decisions.md": "# Record decisions\n",
        "template.md": "# Title\n\n- Status: draft\n",
        "0000-template.md": "# Title\n",
        "index.md": "# All\n",
    }.items():
        put(history.root, f"{DECISIONS}/{name}", text)
    find(history.root, "decisions.md").write_text(
        "ADR 3, [mail](../../decisions/2024-03-01-mail.md), 20240501-sms, use-utc.md, reports/2026-01-05.md"
    )
    project = history.load()
    assert len(project.decisions) == 8 and codes(project) == {"plain-record-name"}
    bundle = load_bundle(history.root, "WF-0001")
    assert {item["id"]: item["standing"] for item in bundle.decisions} == {
        "ADR-0004": "legacy",
        "2024-04-01-chat": "legacy",
        "20240501-sms": "open",
        "use-utc": "legacy",
    }
    assert bundle.omitted == ["2024-03-01-mail", "ADR-0003"]
    assert {finding["code"] for finding in bundle.diagnostics} == {"plain-record-name"}


def test_a_plain_record_never_retires_a_governing_one(small):
    adr(small, "0003", "accepted")
    put(small, f"{DECISIONS}/0004-new.md", "# New\n\n## Status\n\nAccepted\n\nSupersedes ADR-0003\n")
    assert contextkit.load(small).decisions.set_index("id")["standing"]["ADR-0003"] == "governing"


def test_an_adr_accepted_before_4_0_3_governs(small):
    adr(small, "0003", "accepted")
    file = find(small, "ADR-0003-*")
    text = file.read_text().replace("IMPROVE", "EFFICIENCY").replace("decisionHash: x", "decisionHash: null")
    file.write_text(text)
    project = contextkit.load(small)
    assert not [finding for finding in project.validate() if "ADR-0003" in finding.path]
    assert project.decisions.set_index("id")["governing"]["ADR-0003"]
    file.write_text(text.replace("id: ADR", "documentVersion: 1\nid: ADR"))
    assert contextkit.load(small).errors[0].field == "valueIntents.primary"


def test_an_adr_linked_to_a_workflow_is_in_its_bundle_and_traceability(small):
    adr(small, "0003", "accepted", context="all")
    with editing(find(small, "WF-0002-*/workflow.json")) as workflow:
        workflow["decisionRefs"] = {"governing": ["ADR-0003"], "primary": None}
    assert [item["id"] for item in load_bundle(small, "WF-0002").decisions] == ["ADR-0003"]
    rows = contextkit.load(small).where(scope="WF-0002").traceability()
    assert set(rows["decisions"]) == {("ADR-0003",)}


def test_a_key_repeated_in_front_matter_is_an_error_with_its_line(small):
    file = find(small, "ADR-0001-*")
    file.write_text(file.read_text().replace("status: proposed", "status: rejected\n\nstatus: accepted"))
    (error,) = contextkit.load(small).errors
    assert (error.code, error.line) == ("repeated-key", 7) and "line 5" in error.message


def test_front_matter_that_a_formatter_flattened_is_named(small):
    find(small, "ADR-0001-*").write_text("_____\n\n## schemaVersion: 2 id: ADR-0001 status: rejected\n")
    assert "mdformat-frontmatter" in contextkit.load(small).errors[0].message


def test_a_status_section_is_read_up_to_its_fiftieth_line():
    text = "## Status\n" + "Accepted\n" * 50 + "Rejected\n"
    assert plain_decision("ADR-0005", text, None).legacy_stage == "accepted"


def test_a_title_that_a_formatter_folded_is_read(small):
    file = find(small, "ADR-0001-*")
    file.write_text(file.read_text().replace("title: Choice", "title:\n  A long\n  choice"))
    assert contextkit.load(small).decisions["title"][0] == "A long choice"
