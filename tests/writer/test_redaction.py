"""What a run record keeps of a failure's words and of a command."""

import platform
from pathlib import Path

import pytest

from contextkit.writer.redaction import Redactor


@pytest.fixture
def redactor(monkeypatch):
    monkeypatch.setenv("DB_PASSWORD", "hunter2")
    monkeypatch.setenv("API_TOKEN", "ghp_0123456789abcdefghijklmnop")
    monkeypatch.setenv("STAGE", "qa")
    monkeypatch.setenv("HOME", "/home/ana")
    monkeypatch.setattr(platform, "node", lambda: "ana-laptop")
    return Redactor(Path("/home/ana/shop"))


@pytest.mark.parametrize(
    ("said", "kept"),
    [
        ("at sum (/home/ana/shop/src/cart.js:3:9)", "at sum (src/cart.js:3:9)"),
        ("at file:///home/ana/shop/a.mjs:1 in /home/ana/shop", "at a.mjs:1 in ."),
        ("/home/ana/shop-old/a.py:1", "…/a.py:1"),
        ('File "/usr/lib/python3/json.py", line 2', 'File "…/json.py", line 2'),
        ("at file:///opt/x/y.js ../../lib/z.py ~/keys/id", "at …/y.js …/z.py …/id"),
        (r"C:\Users\ana\a.cs:line 4", "…/a.cs:line 4"),
        ("GET postgres://ana:pw@db/shop failed", "GET postgres://… failed"),
        ("connect ECONNREFUSED 10.1.2.3:5432", "connect ECONNREFUSED …:5432"),
        ("ENOTFOUND db on ana-laptop, db.corp.internal:80", "ENOTFOUND … on …, …:80"),
        ("assert 'A' in environ({'B': 'c', 'D': 'e\nnext", "assert 'A' in environ(…\nnext"),
        ('{"STAGE": "qa", "OTHER": "x"} STAGE=qa', '{"STAGE": "…", "OTHER": "x"} STAGE=…'),
        ("assert 'hunter2' == ''", "assert '$DB_PASSWORD' == ''"),
        (
            "assert 'ghp_01234567...ijklmnop' == 'ordinary...'",
            "assert '$API_TOKEN...$API_TOKEN' == 'ordinary...'",
        ),
        ("{'api_key': 'abc'} Authorization: Bearer xyz", "{'api_key': '…'} Authorization: …"),
    ],
)
def test_what_belongs_to_a_machine_goes(redactor, said, kept):
    assert redactor.message(said) == kept


@pytest.mark.parametrize(
    "said",
    [
        "assert 1/2 == 3 / 4",
        "tests/test_token.py::test_a",
        "expected '/cart' in <b>a</b>",
        "./... 'a\\nb' v1.2.3",
    ],
)
def test_ordinary_words_stay(redactor, said):
    assert redactor.message(said) == said


def test_a_name_loses_a_secret_that_is_too_long_to_be_a_word(redactor):
    assert redactor.name("test_login[ghp_0123456789abcdefghijklmnop]") == "test_login[$API_TOKEN]"
    assert redactor.name("test_hunter2_is_too_short") == "test_hunter2_is_too_short"


def test_a_command_loses_its_settings_and_secrets(redactor):
    given = [
        "env",
        "A=b c",
        "/usr/bin/sh",
        "-c",
        "B=x run --token t -k 'a b'",
        "--api-key",
        "k",
        "-I/opt/x/y",
    ]
    kept = ("env", "A=…", "…/sh", "-c", "B=… run --token … -k 'a b'", "--api-key", "…", "-I…/y")
    assert redactor.arguments(given) == kept


def test_a_name_loses_only_this_machines_folders(redactor):
    names = ["GET /api/users", "test_a[/home/ana/shop/a.json]", "test_b[/home/ana/b.json]"]
    assert list(map(redactor.name, names)) == ["GET /api/users", "test_a[a.json]", "test_b[~/b.json]"]
