import shutil
from pathlib import Path

import pytest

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
