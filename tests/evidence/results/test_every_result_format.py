"""What holds for every runner's file: its counts, however it was saved, and what damage does to it."""

import json
import random

import pytest
from result_samples import RUNNERS, START, compact, read, sample

from contextkit.evidence import results
from contextkit.evidence.results import read_result

each_format = pytest.mark.parametrize("format", RUNNERS)
SAVES = {
    "bom": lambda text: text.encode("utf-8-sig"),
    "crlf": lambda text: text.replace("\n", "\r\n").encode(),
    "powershell": lambda text: (text + "\n").replace("\n", "\r\n").encode("utf-16"),
    "utf-16-be": lambda text: ("\ufeff" + text).encode("utf-16-be"),
    "code-page": lambda text: text.encode("cp1252"),
    "blank-lines": lambda text: f"\n\n{text}\n\n".encode(),
}


@each_format
@pytest.mark.parametrize("name", ["result", "notes.txt", "run.json", "run.xml", "RUN.LOG"])
def test_a_result_is_recognised_by_content_whatever_its_name(format, name):
    passing, failing = (read(sample(format, fails)[0], name) for fails in (False, True))
    assert (passing.kind, passing.format, passing.cause) == ("result", format, "2 passed, 1 skipped")
    assert (failing.kind, failing.total, failing.failed, failing.skipped) == ("failed", 3, 1, 1)
    assert (failing.failing, failing.cause) == (("rounds",), "1 of 3 failed: rounds")
    assert passing.started == (None if format == "tap" else START)


@pytest.mark.parametrize("save", SAVES)
@pytest.mark.parametrize(
    ("text", "name"),
    [
        *(sample(format, fails) for format in RUNNERS for fails in (False, True)),
        (json.dumps(compact(exitCode=1)), "summary.json"),
        ("Verdict: NEEDS-WORK\n\nSee above.", "qa.md"),
        ("started\n2 failed, 1 passed", "run.log"),
    ],
    ids=lambda value: value[-8:],
)
def test_a_file_reads_the_same_however_it_was_saved(text, name, save):
    assert read_result(name, SAVES[save](text)) == read(text, name) is not None


@each_format
def test_a_result_cut_at_any_place_is_failed(format):
    text, name = sample(format, fails=False)
    for length in range(1, len(text)):
        outcome = read(text[:length], name)
        assert outcome.kind == "failed", text[:length]
        assert "cut short" in outcome.cause, text[:length]


@each_format
def test_a_result_cut_short_is_recognised_without_its_name(format):
    assert "cut short" in read(sample(format, fails=False)[0][:-5]).cause


@pytest.mark.parametrize("format", sorted(RUNNERS.keys() - {"tap"}))
@pytest.mark.parametrize(
    "damage", ["> shop@1.0.0 test\n{}", "{}\nDone in 2s", "{0}\n{0}", "<<<<<<< HEAD\n{}"]
)
def test_a_result_mixed_with_other_output_is_malformed(format, damage):
    text, name = sample(format, fails=False)
    outcome = read(damage.format(text), name)
    assert outcome.kind == "failed"
    assert outcome.cause.startswith("malformed at line")


@pytest.mark.parametrize(
    ("name", "data"),
    [
        ("blank.xml", b" \n"),
        ("shot.png", b"\x89PNG\r\n\x1a\n\0\0\0"),
        ("coverage.xml", b'<coverage line-rate="0.9"/>'),
        ("phpunit.xml", b'<phpunit><testsuites><testsuite name="a"/></testsuites></phpunit>'),
        ("arm.xml", b'<robot name="arm"><link name="base"/></robot>'),
        ("build.log", b'[INFO] {"exitCode": 0}'),
        ("page.html", b"<!doctype html><p>3 failed<br>"),
        ("package.json", b'{"name": "shop", "config": {}, "results": 3}'),
        ("tsconfig.json", b'{\n // a comment\n "strict": true\n}'),
        ("trailing.json", b'{"a": 1,}'),
        ("list.json", b"[1, 2]"),
        ("steps.jsonl", b'{"exitCode": 0}\n{"exitCode": 0}'),
        ("test_tap.py", b'TEXT = """\nTAP version 13\nnot ok 1\n"""'),
        ("guide.md", b"# JUnit\n\n```\n<testsuite failures='1'/>\n1..1\nnot ok 1\n```"),
    ],
)
def test_any_other_file_is_plain(name, data):
    assert read_result(name, data) is None


def test_a_file_over_the_limit_is_refused_if_it_could_be_a_result(monkeypatch):
    monkeypatch.setattr(results, "MAX_BYTES", 2**20)
    text = sample("tap", fails=False)[0]
    assert read(text.ljust(2**20)).kind == "result"
    assert read(text.ljust(2**20 + 1)).cause.startswith("over the limit of 1 MiB")
    assert read_result("demo.mp4", bytes(2**20 + 1)) is None


@each_format
def test_no_damage_raises_or_gives_counts_that_disagree(format):
    chance = random.Random(format)
    text, name = sample(format, fails=True)
    pieces = [
        "null",
        "-1",
        "1e999",
        "[]",
        "{}",
        '"',
        "<",
        "&",
        "\n",
        "    ",
        "\0",
        "\\ud800",
        "9" * 30,
        "1..2",
        "}",
    ]
    for _ in range(300):
        start = chance.randrange(len(text))
        outcome = read(text[:start] + chance.choice(pieces) + text[start + chance.randrange(8) :], name)
        if outcome:
            assert outcome.cause.isprintable()
            assert outcome.failed + outcome.skipped <= outcome.total
            assert outcome.kind == "failed" or not outcome.failed


def test_each_public_example_gets_the_kind_and_counts_of_its_index(corpus):
    folder = corpus / "results"
    for entry in json.loads((folder / "index.json").read_text()):
        outcome = read_result(entry["file"], (folder / entry["file"]).read_bytes())
        assert (outcome.kind, outcome.format) == (entry["kind"], entry["format"]), entry["file"]
        failed = entry["failed"] + entry["errored"]
        counts = (failed + entry["passed"] + entry["skipped"], failed, entry["skipped"])
        # The index counts each attempt of a retried test.
        counts = {"testng-retry.xml": (1, 1, 0), "retry-then-pass.xml": (3, 1, 0)}.get(entry["file"], counts)
        if counts[0]:
            assert (len(outcome.tests), outcome.failed, outcome.skipped) == counts, entry["file"]
