"""Opens JupyterLab on the user's own copies of the notebooks."""

import json
import os
import sys
import tempfile
from collections.abc import Sequence
from datetime import datetime
from pathlib import Path

from contextkit import output
from contextkit.parameters import NOW_VARIABLE, ROOT_VARIABLE
from contextkit.rendering.jobs import NOTEBOOKS


def copy_notebooks(folder: Path) -> list[str]:
    """Copy each notebook that the folder lacks, and return the names of those that were left as they are.

    The copies have no outputs, so that the sample's figures are never taken for the project's.
    """
    kept = []
    for source in sorted(NOTEBOOKS.glob("*.ipynb")):
        notebook, target = json.loads(source.read_bytes()), folder / source.name
        for cell in notebook["cells"]:
            if cell["cell_type"] == "code":
                cell |= {"outputs": [], "execution_count": None}
        if os.path.lexists(target):
            kept.append(source.name)
        else:
            output.save(target, (json.dumps(notebook, indent=1, ensure_ascii=False) + "\n").encode())
    return kept


def start(folder: Path, arguments: Sequence[str], root: Path, now: datetime | None = None) -> None:
    """Run JupyterLab until it is stopped, with its own defaults for token and address."""
    os.environ[ROOT_VARIABLE] = str(root)
    if now:
        os.environ[NOW_VARIABLE] = now.isoformat()
    launch = [sys.executable, "-P", "-m", "ipykernel_launcher", "-f", "{connection_file}"]
    kernel = {
        "argv": [*launch, "--InteractiveShellApp.ignore_cwd=True"],
        "display_name": "Python 3",
        "language": "python",
    }
    with tempfile.TemporaryDirectory(prefix="contextkit-") as temporary:
        # First on Jupyter's path, so that "python3" is this interpreter whatever kernelspecs the user has.
        output.save(Path(temporary, "kernels/python3/kernel.json"), json.dumps(kernel).encode())
        os.environ["JUPYTER_PATH"] = os.pathsep.join(
            filter(None, [temporary, os.environ.get("JUPYTER_PATH")])
        )
        from jupyterlab.labapp import LabApp

        opening = [f"--ServerApp.root_dir={folder.resolve()}", "--LabApp.default_url=/lab/tree/explore.ipynb"]
        given = {argument.partition("=")[0] for argument in arguments}
        LabApp.launch_instance(
            [*(option for option in opening if option.partition("=")[0] not in given), *arguments]
        )
