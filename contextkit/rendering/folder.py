"""The output folder. It replaces what an earlier run made, and nothing else."""

import glob
import hashlib
import json
from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from pathlib import Path
from typing import Any, NoReturn

from contextkit import output
from contextkit.errors import UsageError
from contextkit.rendering.jobs import BUILT_IN, Job

GENERATOR = {"generator": "contextkit"}
"""Marks our JSON files, under ``report``."""
_SCRIPT_MARK = b"/* Put here by contextkit. */\n"
_PAGE_MARK = b'<meta name="generator" content="contextkit">'
_KINDS = (".html", ".ipynb", ".json")
IGNORED = "# What `contextkit report` makes. Your own reports here stay under Git.\n" + "".join(
    f"/{name}\n"
    for name in (
        *(".gitignore", "index.html", "contextkit-*.js", "demo/"),
        *(f"{name}{kind}" for name in (*BUILT_IN, "closeout-*") for kind in (*_KINDS, ".*.csv")),
    )
)


def stamp(notebook: Mapping[str, Any]) -> dict[str, str]:
    """Marks an executed notebook as ours for as long as nobody changes its cells."""
    sources = json.dumps(["".join(cell["source"]) for cell in notebook["cells"]])
    return GENERATOR | {"cells": hashlib.sha256(sources.encode()).hexdigest()}


def refuse_overwrites(folder: Path, jobs: Sequence[Job]) -> None:
    """Raise unless each file that the jobs would write is absent, or was made by an earlier run."""
    if folder.exists() and not folder.is_dir():
        raise UsageError(f"{folder} is not a folder")
    sources = {job.source.path for job in jobs}
    for path in [folder / "index.html", *(folder / f"{job.name}{kind}" for job in jobs for kind in _KINDS)]:
        if path.exists() and (path.resolve() in sources or not _is_ours(path)):
            _refuse(path)


def save_script(path: Path, script: str) -> None:
    """Write a script that pages share."""
    if path.exists() and not _is_ours(path):
        _refuse(path)
    output.save(path, _SCRIPT_MARK + script.encode())


def replace_report(folder: Path, name: str, files: Mapping[str, bytes]) -> None:
    """Remove a report's earlier files, then write the new ones. An old page never stands for a failed run."""
    earlier = _figures(folder / f"{name}.json") or {"report": {}}
    attached = [folder / Path(file).name for file in earlier["report"].get("attachments", ())]
    for path in (folder / file for file in files if file.endswith(".csv")):
        if path.exists() and path not in attached:
            _refuse(path)
    for path in [*(folder / f"{name}{kind}" for kind in _KINDS), *attached]:
        if path.name not in files and path.name.startswith(f"{name}."):
            output.remove(path)
    for file, content in files.items():
        output.save(folder / file, content)


def saved_reports(folder: Path) -> Iterator[tuple[str, dict[str, Any]]]:
    """The name and figures of each report whose page is in the folder."""
    for file in sorted(glob.glob("*.json", root_dir=folder)):
        path = folder / file
        if path.with_suffix(".html").is_file() and (figures := _figures(path)):
            yield path.stem, figures


def _figures(path: Path) -> dict[str, Any] | None:
    with suppress(OSError, ValueError, LookupError, TypeError, AttributeError):
        figures: dict[str, Any] = json.loads(path.read_bytes())
        if GENERATOR.items() <= figures["report"].items():
            return figures
    return None


def _is_ours(path: Path) -> bool:
    if path.suffix == ".json":
        return _figures(path) is not None
    with suppress(OSError, ValueError, LookupError, TypeError), path.open("rb") as file:
        if path.suffix != ".ipynb":
            return (_PAGE_MARK if path.suffix == ".html" else _SCRIPT_MARK) in file.read(500)
        notebook = json.load(file)
        return bool(notebook["metadata"]["contextkit"] == stamp(notebook))
    return False


def _refuse(path: Path) -> NoReturn:
    raise UsageError(f"{path} is yours or holds your edits: move it, or name another folder with --out")
