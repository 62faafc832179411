"""Opens JupyterLab on the user's own copies of the notebooks."""

import json
import os
import sys
import tempfile
from collections.abc import Sequence
from datetime import datetime
from pathlib import Path

from contextkit.analysis.parameters import NOW_VARIABLE, ROOT_VARIABLE
from contextkit.reporting import output
from contextkit.reporting.rendering.notebook_files import bundled, digest_of_cells, read_notebook
from contextkit.support.errors import UsageError


def copy_notebooks(folder: Path) -> list[str]:
    """Copy each notebook that the folder lacks, and return the names of the copies that are out of date.

    The copies have no outputs, so that the sample's figures are never taken for the project's. Each keeps
    a digest of its original, so editing a copy does not put it out of date, and a new original does.
    """
    outdated = []
    for source in bundled():
        target, digest = folder / source.path.name, digest_of_cells(source.content)
        if not os.path.lexists(target):
            source.content["metadata"].setdefault("contextkit", {})["copy_of"] = digest
            output.save(target, (json.dumps(source.content, indent=1, ensure_ascii=False) + "\n").encode())
        elif digest not in _original_digests(target):
            outdated.append(target.name)
    return outdated


def _original_digests(path: Path) -> set[str | None]:
    try:
        copy = read_notebook(path)
    except UsageError:
        return set()
    return {copy.settings.copy_of, digest_of_cells(copy.content)}


def start(folder: Path, arguments: Sequence[str], root: Path, now: datetime | None = None) -> None:
    """Run JupyterLab until it is stopped, with its own defaults for token and address."""
    os.environ[ROOT_VARIABLE] = str(root)
    if now:
        os.environ[NOW_VARIABLE] = now.isoformat()
    launch = [sys.executable, "-P", "-m", "ipykernel_launcher", "-f", "{connection_file}"]
    # A notebook's folder goes last on the path: its modules are found, and shadow no library.
    own_modules = "--IPKernelApp.exec_lines=__import__('sys').path.append(__import__('os').getcwd())"
    kernel = {
        "argv": [*launch, "--InteractiveShellApp.ignore_cwd=True", own_modules],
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
