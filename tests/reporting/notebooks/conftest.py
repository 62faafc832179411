"""Runs notebooks as a user's Jupyter does: on a real kernel, with no page around them."""

import json

import nbformat
import pytest
from jupyter_client.manager import AsyncKernelManager
from jupyter_core.utils import run_sync
from nbclient import NotebookClient
from papermill.parameterize import parameterize_notebook
from support import TOP


class Executed:
    """An executed notebook. ``[id]`` is the plain text of a cell's outputs."""

    def __init__(self, notebook):
        self.outputs = {cell.id: cell.outputs for cell in notebook.cells if cell.cell_type == "code"}
        self.outputs.pop("setup", None)
        self.everything = json.dumps(self.outputs, allow_nan=False, ensure_ascii=False)

    def data(self, cell, kind):
        return [output["data"][kind] for output in self.outputs[cell] if kind in output.get("data", {})]

    def html(self, cell):
        return "".join(self.data(cell, "text/html"))

    def __getitem__(self, cell):
        return "\n".join(self.data(cell, "text/plain"))


@pytest.fixture(scope="session")
def execute():
    manager = AsyncKernelManager(kernel_name="python3")
    run_sync(manager.start_kernel)(cwd=str(TOP / "notebooks"))
    client = manager.client()
    client.start_channels()
    run_sync(client.wait_for_ready)(timeout=120)

    def call(notebook, **options):
        run_sync(client.execute_interactive)("%reset -f", silent=True)
        runner = NotebookClient(notebook, km=manager, record_timing=False, **options)
        runner.kc = client
        return Executed(runner.execute())

    yield call
    client.stop_channels()
    run_sync(manager.shutdown_kernel)(now=True)


@pytest.fixture
def run(execute):
    """Runs a built-in notebook with those of the parameters that it declares."""

    def call(name, root, **parameters):
        notebook = nbformat.read(TOP / f"notebooks/{name}.ipynb", as_version=4)
        for cell in notebook.cells:
            cell.metadata.setdefault("tags", [])
        notebook.metadata.papermill = {}
        if name == "explore":
            parameters["workflow"] = parameters.get("scope")
        (declared,) = (cell.source for cell in notebook.cells if cell.id == "parameters")
        given = {key: value for key, value in parameters.items() if f"\n{key} =" in declared}
        return execute(parameterize_notebook(notebook, given | {"root": str(root)}))

    return call


@pytest.fixture
def cells(execute):
    """Runs a user's own cells, named by keyword, after the usual first cell."""

    def call(**sources):
        sources = {"setup": "from contextkit import charts, notebook\nnotebook.setup()", **sources}
        made = [nbformat.v4.new_code_cell(source, id=name) for name, source in sources.items()]
        return execute(nbformat.v4.new_notebook(cells=made), allow_errors=True)

    return call
