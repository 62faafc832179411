import shutil

import pytest
from debts import Branch, build
from repositories import Git


@pytest.fixture(scope="session")
def indebted(tmp_path_factory):
    return build(tmp_path_factory.mktemp("indebted") / "project")


@pytest.fixture
def branch(indebted, tmp_path):
    """`debts.build`, committed on ``main``, with an empty branch checked out."""
    git = Git.init(shutil.copytree(indebted, tmp_path / "project"))
    git.commit()
    git("switch", "-c", "work")
    return Branch(git.folder, git)
