"""Which notebooks a call runs, and with which parameters. Everything is checked before any of them runs."""

import ast
import json
import re
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from contextkit.errors import UsageError
from contextkit.parameters import NAMES

BUILT_IN = ("evidence-coverage", "qa-cycles", "projection-drift", "flow", "closeout")
_PACKAGE = Path(__file__).parent.parent
# A wheel carries the notebooks inside the package; a checkout has them beside it.
NOTEBOOKS = (
    _PACKAGE / "_bundled/notebooks" if (_PACKAGE / "_bundled").is_dir() else _PACKAGE.parent / "notebooks"
)
_READERS: dict[str, tuple[Any, str]] = {
    "int": (int, "a whole number"),
    "float": (float, "a number"),
    "bool": (lambda text: {"true": True, "false": False}[text.lower()], "true or false"),
    "list": (json.loads, "a JSON array"),
    "dict": (json.loads, "a JSON object"),
}


@dataclass(frozen=True)
class Source:
    """A notebook to run, with the type of each parameter that it declares."""

    name: str
    path: Path
    content: dict[str, Any]
    declared: dict[str, str]
    is_built_in: bool


@dataclass(frozen=True)
class Job:
    """One run of a notebook. ``name`` is the stem of the files that it makes."""

    name: str
    source: Source
    parameters: dict[str, object]


def find_sources(names: Sequence[str]) -> list[Source]:
    """The notebooks that the names stand for. No name means all the built-in ones."""
    return [_source(name) for name in dict.fromkeys(names or BUILT_IN)]


def typed_parameters(source: Source, given: Mapping[str, str]) -> dict[str, object]:
    """Those of the given values that a notebook declares, each in the type of its default."""
    values: dict[str, object] = {}
    for name in filter(source.declared.__contains__, given):
        kind = source.declared[name]
        read, wanted = _READERS.get(kind, (str, "text"))
        try:
            values[name] = read(given[name])
            if kind in _READERS and type(values[name]).__name__ != kind:
                raise ValueError
        except (ValueError, KeyError):
            raise UsageError(f"{name} should be {wanted}, not {given[name]!r}") from None
    return values


def refuse_unused(sources: Sequence[Source], given: Mapping[str, str]) -> None:
    """A value that goes nowhere would leave a page that looks narrowed, and is not."""
    for name in given:
        takers = [source for source in sources if name in source.declared]
        lacking = [s for s in sources if not s.is_built_in and name in NAMES and name not in s.declared]
        if name != "now" and (lacking or not takers):
            source = (lacking or sources)[0]
            known = ", ".join(source.declared) or "none"
            raise UsageError(f"unknown parameter {name!r}: the parameters of {source.name} are {known}")


def make_jobs(
    sources: Sequence[Source], given: Mapping[str, str], now: str, scope_ids: Sequence[str]
) -> list[Job]:
    """A job for each notebook, and for the closeout one for each scope."""
    jobs: list[Job] = []
    for source in sources:
        # The kernel runs in the project's root, so no path of this machine gets into a saved notebook.
        values = {**typed_parameters(source, {**given, "now": now}), "root": "."}
        if source.is_built_in and source.name == "closeout" and scope_ids:
            jobs += (Job(name, source, values | {"scope": id_}) for name, id_ in _closeout_names(scope_ids))
        else:
            jobs.append(Job(source.name, source, values))
    taken = {"index"}
    for job in jobs:
        if job.name.casefold() in taken:
            raise UsageError(f"two pages would be called {job.name}.html: rename {job.source.path.name}")
        taken.add(job.name.casefold())
    return jobs


def _closeout_names(scope_ids: Sequence[str]) -> Iterator[tuple[str, str]]:
    taken: set[str] = set()
    for scope_id in scope_ids:
        name = "closeout-" + re.sub(r"[^A-Za-z0-9_-]+", "-", scope_id)[-120:]
        name += f"-{len(taken)}" if name.casefold() in taken else ""
        taken.add(name.casefold())
        yield name, scope_id


def _source(name: str) -> Source:
    is_built_in = name in BUILT_IN
    if not is_built_in and not name.endswith(".ipynb"):
        raise UsageError(f"unknown report {name!r}: give {', '.join(BUILT_IN)} or the path of a notebook")
    path = NOTEBOOKS / f"{name}.ipynb" if is_built_in else Path(name)
    try:
        content = json.loads(path.read_bytes())
        cells = [cell for cell in content["cells"] if "parameters" in cell["metadata"].get("tags", ())]
        declared = dict(_declared("".join(cells[0]["source"]))) if cells else {}
    except OSError as error:
        raise UsageError(f"{name}: {error.strerror}") from None
    except SyntaxError as error:
        raise UsageError(f"{name}: line {error.lineno} of the parameters cell: {error.msg}") from None
    except (ValueError, KeyError, TypeError, AttributeError, RecursionError):
        raise UsageError(f"{name} is not a Jupyter notebook") from None
    return Source(path.stem, path.resolve(), content, declared, is_built_in)


def _declared(code: str) -> Iterator[tuple[str, str]]:
    """Each name that a parameters cell assigns, with the type of its annotation or else of its default."""
    for statement in ast.parse(re.sub(r"(?m)^[%!].*", "", code)).body:
        match statement:
            case ast.AnnAssign(target=ast.Name(id=name), annotation=annotation):
                words = re.findall(r"\w+", ast.unparse(annotation))
                yield name, next((word for word in words if word in (*_READERS, "str")), "str")
            case ast.Assign(targets=[ast.Name(id=name)], value=value):
                try:
                    yield name, type(ast.literal_eval(value)).__name__
                except ValueError:
                    yield name, "str"
