"""The envelope, the command and the limits."""

import json
import subprocess
import sys

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from contextkit import intake
from contextkit.agents.intake.phrases import first_words, sources
from contextkit.classification import MAX_CHARACTERS
from contextkit.support.errors import UsageError

VERDICTS = [
    *("interaction", "existingWork", "nature", "executionMode", "tier", "domain"),
    *("valueIntent", "decisionNeed", "decisionMatch", "businessMatch"),
]


@pytest.fixture(scope="module")
def root(tmp_path_factory):
    folder = tmp_path_factory.mktemp("project")
    (folder / "contextkit/memory").mkdir(parents=True)
    return folder


@pytest.fixture
def run(command):
    return lambda *arguments: command("intake", *arguments).out


def test_the_envelope_has_twelve_fields_and_a_reason_for_each_verdict(root, run):
    data = json.loads(run("Migrate the database in two phases", "--root", root, "--json"))
    assert list(data) == [*VERDICTS, "reasons", "evidence", "question"]
    assert (data["interaction"], data["nature"], data["executionMode"]) == ("mutation", "none", "workflow")
    assert None not in [data[name] for name in VERDICTS]
    assert list(data["evidence"]) == VERDICTS
    assert len(data["reasons"]) == len(VERDICTS)
    assert data["evidence"]["executionMode"]["signals"] == ["in two phases"]


def test_the_command_shows_verdicts_and_the_question(root, run):
    lines = run("Add a task to WF-0404", "--root", root).splitlines()
    assert lines[0].split()[:2] == ["interaction", "mutation"]
    assert lines[3].split()[:3] == ["execution", "mode", "direct"]
    assert lines[-1].startswith("WF-0404 was not found")


def test_text_past_the_limit_is_refused(root):
    text = "add a clock ".ljust(MAX_CHARACTERS, "x")
    assert intake(text, root).interaction == "mutation"
    with pytest.raises(UsageError, match="limit is 10,000"):
        intake(text + "x", root)


def test_bytes_are_refused(root):
    with pytest.raises(UsageError, match="must be text"):
        intake(b"add a clock", root)


WORDS = sorted({word for name in sources() for word in first_words(name)[:6]})
PIECES = st.sampled_from([*WORDS, *',.?:\n"', "4", "OP-0001", "a.py", "and", "e", "please"])


@settings(max_examples=300, deadline=None, derandomize=True, database=None)
@given(text=st.text(max_size=40) | st.lists(PIECES, max_size=10).map(" ".join))
def test_any_text_gives_an_envelope(root, text):
    data = json.loads(json.dumps(intake(text, root).to_dict()))
    assert (data["nature"] is not None) == (data["interaction"] == "mutation")
    assert intake(text, root, known_mutation=True).execution_mode is not None


def test_the_answer_is_the_same_in_every_process_and_needs_no_pandas(root, monkeypatch):
    code = (
        "import sys, contextkit\n"
        "text = 'prod is down, remvoe the new payment check and secure it'\n"
        "print(contextkit.intake(text, sys.argv[1]).to_dict())\n"
        "assert not {'pandas', 'contextkit.writer'} & set(sys.modules)"
    )
    answers = set()
    for seed in "12":
        monkeypatch.setenv("PYTHONHASHSEED", seed)
        answers.add(
            subprocess.run([sys.executable, "-c", code, root], check=True, capture_output=True).stdout
        )
    assert len(answers) == 1
