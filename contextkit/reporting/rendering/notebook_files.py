"""Finds notebooks, and reads what they say of themselves: how they run, and which parameters they take."""

import ast
import hashlib
import json
import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any, Literal

from pydantic import BaseModel, ValidationError

from contextkit.support.errors import UsageError

_PACKAGE = Path(__file__).parents[2]
# A wheel carries the notebooks inside the package; a checkout has them beside it.
NOTEBOOKS = (
    _PACKAGE / "_bundled/notebooks" if (_PACKAGE / "_bundled").is_dir() else _PACKAGE.parent / "notebooks"
)
PREPARED = "injected-preparation"
"""The tag of the cell that a run adds to the notebook that it saves."""
_READERS: dict[str, tuple[Any, str]] = {
    "int": (int, "a whole number"),
    "float": (float, "a number"),
    "bool": (lambda text: {"true": True, "false": False}[text.lower()], "true or false"),
    "list": (json.loads, "a JSON array"),
    "dict": (json.loads, "a JSON object"),
}


class Settings(BaseModel, frozen=True):
    """The ``contextkit`` entry of a notebook's metadata. docs/notebooks.md describes each field."""

    version: int = 0
    each: Literal["scope"] | None = None
    reads: Literal["scope", "commits"] | None = None
    title: str | None = None
    order: int = 1000
    report: bool = True
    shares_kernel: bool = False
    copy_of: str | None = None


@dataclass(frozen=True, eq=False)
class NotebookFile:
    """A notebook without its outputs."""

    path: Path
    content: dict[str, Any]
    settings: Settings

    @property
    def name(self) -> str:
        """The stem of its files."""
        return self.path.stem

    @property
    def is_bundled(self) -> bool:
        """Whether it comes with the package, and so has no code of a user's."""
        return self.path.parent == NOTEBOOKS

    @cached_property
    def declared(self) -> dict[str, str]:
        """Each parameter that papermill finds, with the type of its annotation or else of its default."""
        return {each.name: _type_of(each.inferred_type_name, each.default) for each in self._parameters}

    @cached_property
    def defaults(self) -> dict[str, Any]:
        """The value that the notebook gives each parameter, where that is a literal."""
        return {each.name: _literal(each.default) for each in self._parameters}

    @cached_property
    def _parameters(self) -> Any:
        from papermill.translators import PythonTranslator

        cells = (cell for cell in self.content["cells"] if "parameters" in cell["metadata"].get("tags", ()))
        lines = (line.partition("=") for line in next(cells, {"source": ""})["source"].splitlines())
        # papermill passes over a line with a union or a second "=". Neither bears on a name or a type.
        plain = "\n".join(name.replace("|", ",") + sign + rest.replace("=", "") for name, sign, rest in lines)
        return PythonTranslator.inspect({"source": plain})

    def typed(self, given: Mapping[str, str]) -> dict[str, object]:
        """Those of the given values that the notebook declares, each in its declared type."""
        values: dict[str, object] = {}
        for name in filter(self.declared.__contains__, given):
            kind = self.declared[name]
            read, wanted = _READERS.get(kind, (str, "text"))
            try:
                values[name] = read(given[name])
                if kind in _READERS and type(values[name]).__name__ != kind:
                    raise ValueError
            except (ValueError, KeyError):
                raise UsageError(f"{name} should be {wanted}, not {given[name]!r}") from None
        return values


def bundled() -> list[NotebookFile]:
    """The notebooks that come with the package, in their own order."""
    return sorted(map(read_notebook, sorted(NOTEBOOKS.glob("*.ipynb"))), key=lambda each: each.settings.order)


def find_notebooks(names: Sequence[str]) -> list[NotebookFile]:
    """The notebooks that names or paths stand for. No name means each report that needs no commits."""
    reports = {source.name: source for source in bundled() if source.settings.report}
    if unknown := [name for name in names if name not in reports and not name.endswith(".ipynb")]:
        raise UsageError(
            f"unknown report {unknown[0]!r}: give {', '.join(reports)} or the path of a notebook"
        )
    usual = [name for name, source in reports.items() if source.settings.reads != "commits"]
    return [reports.get(name) or read_notebook(Path(name)) for name in dict.fromkeys(names or usual)]


def read_notebook(path: Path) -> NotebookFile:
    """The notebook in a file, or `UsageError`."""
    try:
        content = json.loads(path.read_bytes())
        # What an earlier run added must not decide this one's project, moment or view.
        added = {PREPARED, "injected-parameters"}
        content["cells"] = [c for c in content["cells"] if added.isdisjoint(c["metadata"].get("tags", ()))]
        for cell in content["cells"]:
            cell["source"] = "".join(cell["source"])
            if cell["cell_type"] == "code":
                cell |= {"outputs": [], "execution_count": None}
        return NotebookFile(path.absolute(), content, Settings(**content["metadata"].get("contextkit", {})))
    except OSError as error:
        raise UsageError(f"{path}: {error.strerror}") from None
    except ValidationError as error:
        first = error.errors()[0]
        raise UsageError(f"{path}: metadata.contextkit.{first['loc'][0]}: {first['msg']}") from None
    except (ValueError, KeyError, TypeError, AttributeError, RecursionError):
        raise UsageError(f"{path} is not a Jupyter notebook") from None


def digest_of_cells(notebook: Mapping[str, Any]) -> str:
    """A digest of a notebook's code and prose. Running or saving the notebook does not change it."""
    sources = json.dumps(["".join(cell["source"]) for cell in notebook["cells"]])
    return hashlib.sha256(sources.encode()).hexdigest()


def _type_of(annotation: str, default: str) -> str:
    if named := [word for word in re.findall(r"\w+", annotation) if word in (*_READERS, "str")]:
        return str(named[0])
    return "str" if (value := _literal(default)) is None else type(value).__name__


def _literal(code: str) -> Any:
    try:
        return ast.literal_eval(code)
    except (ValueError, SyntaxError, TypeError):
        return None
