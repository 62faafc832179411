"""The verdicts on projects that the Node program wrote."""

import json

import contextkit


def test_the_grades_and_verdicts_of_work_done_with_the_node_program(corpus):
    expected = json.loads((corpus / "node-driven.expected.json").read_bytes())
    project = contextkit.load(corpus / "node-driven")
    grades = {
        scope: dict(zip(part["id"], part["grade"], strict=True))
        for scope, part in project.grades.groupby("scope")
    }
    assert {"grades": grades, "closeout": project.summary()["closeout"]} == expected


def test_the_evidence_and_verdicts_of_half_a_year(corpus):
    expected = json.loads((corpus / "team-history.expected.json").read_bytes())["summary"]
    project = contextkit.load(corpus / "team-history")
    assert project.evidence_figures() == expected["evidence"]
    assert {verdict.scope.id: verdict.reasons for verdict in project.verdicts()} == expected["closeout"]
