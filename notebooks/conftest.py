"""Points the notebooks at the sample history, so that nbval can compare their stored outputs."""

import os
import tempfile
from pathlib import Path

from contextkit.testing import sample


def pytest_collection_finish(session):
    if any(item.path.suffix == ".ipynb" for item in session.items) and "CONTEXTKIT_ROOT" not in os.environ:
        folder = tempfile.TemporaryDirectory()
        session.config.add_cleanup(folder.cleanup)
        os.environ["CONTEXTKIT_ROOT"] = str(sample.build(Path(folder.name, "sample")))
        os.environ["CONTEXTKIT_NOW"] = sample.NOW.isoformat()
