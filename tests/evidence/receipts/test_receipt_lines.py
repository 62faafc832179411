"""Receipts. The labels of both sets of lines are model-labelled."""

import json
import random
import unicodedata
from pathlib import Path

import pytest

from contextkit.evidence.receipts import Receipt, read_receipt
from contextkit.evidence.receipts.rules import RULES, clauses
from contextkit.evidence.receipts.tokens import tokenise
from contextkit.evidence.receipts.vocabulary import PORTUGUESE

HERE = Path(__file__).parent


def lines(path):
    return [json.loads(line) for line in path.read_text(encoding="utf-8").splitlines()]


def misread(rows):
    return [row for row in rows if read_receipt(row["text"]).says != row["says"]]


@pytest.mark.parametrize("says", ["fail", "pass", "empty", "neither"])
def test_each_line_that_the_rules_were_tuned_on_is_read_right(says):
    rows = [row for row in lines(HERE / "tuning.jsonl") if row["says"] == says]
    assert len(rows) > 50
    assert misread(rows) == []


@pytest.mark.parametrize("rule", RULES, ids=lambda rule: rule.example)
def test_each_rule_is_the_one_that_reads_its_example(rule):
    assert next(clauses(tokenise(rule.example))).rule == rule


def test_the_fresh_lines_agree_with_their_labels():
    fresh = lines(HERE / "fresh.jsonl")
    assert len(fresh) >= 150
    assert {row["text"] for row in fresh}.isdisjoint(row["text"] for row in lines(HERE / "tuning.jsonl"))
    assert len(misread(fresh)) <= 0.05 * len(fresh)


def test_the_corpus_examples_are_read_right(corpus):
    assert misread(lines(corpus / "results" / "receipts.jsonl")) == []


@pytest.mark.parametrize(
    ("text", "receipt"),
    [
        ("8 passed, \x1b[1;31m2 failed\x1b[0m in 3s", Receipt("fail", "2 failed")),
        ("pytest saiu com código 2", Receipt("fail", "pytest saiu com código 2")),
        (unicodedata.normalize("NFD", "não passou"), Receipt("fail", "não passou")),
        ("c\ufffddigo de sa\ufffdda 4", Receipt("fail", "c\ufffddigo de sa\ufffdda 4")),
        ("step returned exit code 2", Receipt("fail", "step returned exit code 2")),
        ("src/a.py PASS: 12 FAIL: 0", Receipt("pass", "PASS: 12")),
        ("CI: no tests ran", Receipt("empty", "no tests ran")),
        ("nonzero exit", Receipt("fail", "nonzero exit")),
        ("8 passed, 0 failed", Receipt("pass", "8 passed")),
        ("locks after 5 failed logins", Receipt("neither")),
        ("reports/failed-logins.md", Receipt("neither")),
        ("collected 0 items", Receipt("empty", "collected 0 items")),
        pytest.param("word " * 50_000 + "3 failed", Receipt("fail", "3 failed"), id="long"),
    ],
)
def test_a_receipt_gives_the_words_that_decide(text, receipt):
    assert read_receipt(text) == receipt


def test_no_text_raises_and_colour_changes_nothing():
    chance = random.Random(1)
    pieces = [*PORTUGUESE, *["0", "3", "12", "/", ":", ",", "->", "(", '"', "%", "\n", "a.py", "²", "٣"] * 25]
    for _ in range(1500):
        words = chance.choices(pieces, k=chance.randrange(9))
        coloured = " ".join(f"\x1b[31m{word}\x1b[0m" for word in words)
        assert read_receipt(coloured) == read_receipt(" ".join(words))
