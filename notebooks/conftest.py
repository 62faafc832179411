"""Points the notebooks at the sample histories, so that nbval can compare their stored outputs."""

import os
import tempfile
from pathlib import Path

import pytest
import tagged_sample

from contextkit.testing import sample

_ROOTS = pytest.StashKey[dict]()


def pytest_collection_finish(session):
    names = {item.path.stem for item in session.items if item.path.suffix == ".ipynb"}
    if names and "CONTEXTKIT_ROOT" not in os.environ:
        folder = tempfile.TemporaryDirectory()
        session.config.add_cleanup(folder.cleanup)
        roots = dict.fromkeys(names, sample.build(Path(folder.name, "sample")))
        if "release" in names:
            roots["release"] = tagged_sample.build(Path(folder.name, "tagged"))
        session.stash[_ROOTS] = roots
        os.environ["CONTEXTKIT_NOW"] = sample.NOW.isoformat()


@pytest.hookimpl(tryfirst=True)
def pytest_runtest_setup(item):
    """Runs before nbval starts a notebook's kernel."""
    if root := item.session.stash.get(_ROOTS, {}).get(item.path.stem):
        os.environ["CONTEXTKIT_ROOT"] = str(root)
