import shutil

import pytest
from evidence_bench import Bench

from contextkit.testing import History


@pytest.fixture(scope="session")
def empty_workflow(tmp_path_factory):
    history = History(tmp_path_factory.mktemp("bench") / "project")
    history.workflow("Cart")
    return history.root


@pytest.fixture
def bench(empty_workflow, tmp_path):
    return Bench(shutil.copytree(empty_workflow, tmp_path.resolve() / "project"))
