import shutil
import sys
from pathlib import Path
from typing import NamedTuple

import pytest
from hypothesis import settings
from support import HOSTILE, adr, put

from contextkit import writer
from contextkit.cli.app import main
from contextkit.testing import History, sample

settings.register_profile("seeded", derandomize=True, deadline=None, database=None)
settings.load_profile("seeded")

CORPUS = Path(__file__).resolve().parents[2] / "shared" / "corpus"


@pytest.fixture(scope="session")
def corpus():
    """The folder of projects that the Node program wrote. It is not part of the repository."""
    if not CORPUS.is_dir():
        pytest.skip("the corpus is not beside this checkout")
    return CORPUS


@pytest.fixture
def copy_of(corpus, tmp_path):
    """Makes a writable copy of a corpus project."""

    def copy(name):
        target = tmp_path / Path(name).name
        shutil.copytree(corpus / name, target, copy_function=shutil.copyfile)
        for folder in [target, *(path for path in target.rglob("*") if path.is_dir())]:
            folder.chmod(0o755)
        return target

    return copy


@pytest.fixture(autouse=True)
def without_notebook_variables(monkeypatch):
    """notebooks/conftest.py sets these for nbval's kernels; no other test should see them."""
    monkeypatch.delenv("CONTEXTKIT_ROOT", raising=False)
    monkeypatch.delenv("CONTEXTKIT_NOW", raising=False)


@pytest.fixture
def history(tmp_path):
    return History(tmp_path / "project")


@pytest.fixture(scope="session")
def sample_root(tmp_path_factory):
    """The demo's history. Tests only read it."""
    return sample.build(tmp_path_factory.mktemp("sample") / "project")


@pytest.fixture(scope="session")
def small_original(tmp_path_factory):
    history = History(tmp_path_factory.mktemp("small") / "project")
    root, operation = history.root, history.operation("Upkeep", business=history.business("Shop"))
    finished = history.workflow("Checkout", owner=operation, acceptance=["It sells"])
    finished.task("Take cards", acceptance=["Visa works"]).finish(evidence=[finished.report("qa.md", "ok")])
    finished.task("Refund").move("working", "testing").reject(HOSTILE).finish()
    finished.complete(HOSTILE)
    under_way = history.workflow(HOSTILE, slug="search", objective=HOSTILE).advance("ship")
    first = under_way.task(HOSTILE, priority="P0").move("working", "blocked", note=HOSTILE)
    under_way.task("Rank", depends_on=[first.id])
    history.batch("Chores").task("Sweep").finish(evidence=["reports/gone.md"])
    writer.set_preference(root, "qa.depth", "thorough", expected_revision=0, now=history.now)
    adr(root, "0001", "proposed")
    put(root, "contextkit/memory/decisions/0002-plain.md", "# ADR-0002: Plain\n\n- **Status**: Accepted\n")
    put(root, "contextkit/memory/sessions/2026-01-05-01-start.md", "# Start\n\n- **Branch**: main\n")
    put(root, "contextkit/memory/deliberations/2026-01-05-01-why.md", "# Why\n\n- **Status**: resolved\n")
    put(
        root,
        "contextkit/memory/runs/ship/state.json",
        {"kind": "pipeline-run", "id": "ship", "status": "done"},
    )
    put(root, ".claude/.workspace/one.json", {"sessionId": "one", "claims": [{"path": "src/"}]})
    return root


@pytest.fixture
def small(small_original, tmp_path):
    """A project with each kind of authority: WF-0001 is done, WF-0002 is blocked, BATCH-0001 is broken."""
    return shutil.copytree(small_original, tmp_path / "project")


class Call(NamedTuple):
    code: int
    out: str
    err: str


@pytest.fixture
def command(monkeypatch, capsys):
    """Runs the command line in this process. What would be a traceback fails the test."""

    def call(*arguments):
        monkeypatch.setattr(sys, "argv", ["contextkit", *map(str, arguments)])
        with pytest.raises(SystemExit) as exit_:
            main()
        return Call(exit_.value.code or 0, *capsys.readouterr())

    return call
