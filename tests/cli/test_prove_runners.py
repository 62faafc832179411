"""One `prove` with each real runner. A runner that is not on the PATH is skipped."""

import shutil
import sys

import pytest
from support import put

import contextkit
from contextkit import writer

JS = "test('an empty cart costs nothing', () => {{ {} }});\n"
GO = 'package cart\nimport "testing"\nfunc TestEmpty(t *testing.T) {{ {} }}\n'
CARGO = '[package]\nname = "cart"\nversion = "0.1.0"\nedition = "2021"\n'
# The command, the options that it needs, its files, and what makes its test fail.
RUNNERS = {
    "pytest": (
        f"{sys.executable} -m pytest -p no:cacheprovider",
        "--junitxml=out.xml",
        {"test_cart.py": "def test_empty():\n    {}\n    pass\n"},
        "assert 0",
    ),
    "vitest": (
        "vitest run --globals",
        "--reporter=junit --outputFile=out.xml",
        {"cart.test.js": JS, "package.json": "{{}}"},
        "throw Error()",
    ),
    "jest": (
        "jest",
        "--json --outputFile=out.json",
        {"cart.test.js": JS, "package.json": "{{}}"},
        "throw Error()",
    ),
    "node": (
        "node --test",
        "",
        {"cart.test.mjs": "import test from 'node:test';\n" + JS},
        "throw Error()",
    ),
    "go": ("go test ./...", "-json", {"go.mod": "module cart\n", "cart_test.go": GO}, "t.Fail()"),
    "cargo": (
        "cargo test",
        "",
        {"Cargo.toml": CARGO, "src/lib.rs": "#[test]\nfn empty() {{ {} }}\n"},
        "panic!()",
    ),
}


@pytest.fixture
def prove(tmp_path, command, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "contextkit/memory").mkdir(parents=True)
    writer.create_workflow(tmp_path, "cart")
    writer.add_task(tmp_path, "cart", "Sum", expected_revision=0)
    writer.move_task(tmp_path, "cart", "T-001", "working", expected_revision=1)

    def call(runner, body="", *, bare=False):
        program, options, files, _ = RUNNERS[runner]
        if not shutil.which(program.split()[0]):
            pytest.skip(f"needs {runner}")
        for name, text in files.items():
            put(tmp_path, name, text.format(body))
        words = f"{program} {'' if bare else options}".split()
        return command("prove", "T-001", "--scope", "cart", "--to", "done", "--", *words)

    return call


@pytest.mark.parametrize("runner", RUNNERS)
def test_a_failure_is_not_cited_and_then_one_pass_verifies_the_task(prove, tmp_path, runner):
    failed = prove(runner, RUNNERS[runner][3])
    assert failed.code == 1 and "1 of 1 failed" in failed.err
    passed = prove(runner)
    assert passed.code == 0, passed.err
    assert contextkit.load(tmp_path).grades["grade"].item() == "verified"
    assert not any(str(tmp_path) in run.read_text() for run in tmp_path.rglob("evidence/run-*.json"))


@pytest.mark.parametrize("runner", [name for name, row in RUNNERS.items() if row[1]])
def test_a_runner_without_its_option_is_told_which(prove, runner):
    call = prove(runner, bare=True)
    assert call.code == 1 and f"`{RUNNERS[runner][1]}`" in call.err


def test_vitest_with_an_unhandled_rejection_writes_a_clean_file_and_fails(prove, tmp_path):
    call = prove("vitest", "Promise.reject(Error('lost'));")
    assert call.code == 1 and "exit code 1" in call.err
    assert contextkit.load(tmp_path).tasks["status"].item() == "working"
