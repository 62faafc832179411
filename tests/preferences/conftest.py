import os
import subprocess
import sys

import pytest


class Site:
    """A folder for a project, and ways to look at it."""

    def __init__(self, root):
        root.mkdir()
        self.root, self.folder = root, root / "contextkit/memory/preferences"
        self.store = self.folder / "owner-preferences.json"
        self.log = self.folder / "owner-preferences.audit.jsonl"
        self.guidance = self.folder / "personalization.md"

    def files(self):
        paths = (path for path in self.root.rglob("*") if path.is_file())
        return {path.relative_to(self.root).as_posix(): path.read_bytes() for path in paths}

    def run(self, *arguments):
        command = [sys.executable, "-m", "contextkit", *map(os.fspath, arguments)]
        return subprocess.run(command, cwd=self.root, capture_output=True, encoding="utf-8")


@pytest.fixture
def bare(tmp_path):
    """An empty folder."""
    return Site(tmp_path / "pomar")


@pytest.fixture
def site(bare):
    """A project with an empty memory folder."""
    bare.folder.parent.mkdir(parents=True)
    return bare
