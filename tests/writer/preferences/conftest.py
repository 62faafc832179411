import pytest


class Site:
    """A folder for a project, and its preference files."""

    def __init__(self, root):
        root.mkdir()
        self.root, self.folder = root, root / "contextkit/memory/preferences"
        self.store = self.folder / "owner-preferences.json"
        self.log = self.folder / "owner-preferences.audit.jsonl"
        self.guidance = self.folder / "personalization.md"


@pytest.fixture
def bare(tmp_path, monkeypatch):
    """An empty folder, which is the working directory."""
    site = Site(tmp_path / "pomar")
    monkeypatch.chdir(site.root)
    return site


@pytest.fixture
def site(bare):
    """A project with an empty memory folder."""
    bare.folder.parent.mkdir(parents=True)
    return bare
