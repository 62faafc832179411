"""Gives out every new id. The ids in use are the only counter."""

import os
import re
import shutil
import subprocess
import unicodedata
from collections.abc import Iterable, Iterator
from contextlib import suppress
from pathlib import Path

from contextkit.loading.layout import MEMORY, Layout
from contextkit.models.tasks import TaskStore
from contextkit.writer import inputs
from contextkit.writer.core.refusals import Refused

AREAS = {"BIZ": "business", "OP": "operations", "BATCH": "batches", "WF": "workflows"}
_LAST = 9999
"""The Node program reads exactly four digits in any id but a workflow's."""


def next_id(prefix: str, names: Iterable[str]) -> str:
    """The id after the highest that these ids or folder names hold, such as ``WF-0008`` or ``T-012``."""
    return f"{prefix}-{max(_numbers(prefix, names), default=0) + 1:0{3 if prefix == 'T' else 4}}"


def allocate(layout: Layout, prefix: str, wanted: str | None, known: Iterable[str] = ()) -> str:
    """``wanted`` if it is free, else the next id. Call it under the project lock.

    ``known`` holds ids that are in use though no folder may be named after them.
    """
    digits = "4,90" if prefix == "WF" else "4"
    if wanted is not None and not re.fullmatch(rf"{prefix}-[0-9]{{{digits}}}", inputs.text("id", wanted)):
        inputs.invalid("id", f"should look like {prefix}-0001, not {wanted!r:.60}")
    memories = {layout.memory, *(tree / MEMORY for tree in _worktrees(layout.root))}
    names = [*known, *(name for memory in memories for name in _folder_names(memory, prefix))]
    if wanted is not None and _numbers(prefix, [wanted]) <= _numbers(prefix, names):
        raise Refused("duplicate", f"{wanted} is taken, here or in another Git worktree")
    chosen = wanted or next_id(prefix, names)
    if prefix != "WF" and max(_numbers(prefix, [chosen])) > _LAST:
        raise Refused("invalid_input", f"ids end at {prefix}-{_LAST}. Give an id that is still free")
    return chosen


def event_id(store: TaskStore, task_id: str, wanted: str | None) -> str:
    """The id of a store's next event: ``wanted``, unless it could be taken for a generated one."""
    if wanted is not None:
        if re.fullmatch(rf"{re.escape(store.scope_ref)}:.*:r[0-9]+", wanted, re.DOTALL):
            raise Refused(
                "invalid_input", f"the event id {wanted!r} has the form of a generated one. Choose another"
            )
        return wanted
    name, taken = f"{store.scope_ref}:{task_id}:r{store.revision + 1}", {e.id for e in store.events}
    while name in taken:  # The Node program lets a caller take such an id ahead of time.
        name += "+"
    return name


def slug_for(title: str, fallback: str, given: str | None = None) -> str:
    """The given slug, else the title's Latin letters and digits cut to fit, else ``fallback``."""
    if given is not None:
        return inputs.slug(given)
    plain = re.sub("[\u0300-\u036f]", "", unicodedata.normalize("NFKD", title)).lower()
    return re.sub("[^a-z0-9]+", "-", plain).strip("-")[:61].rstrip("-") or fallback


def _numbers(prefix: str, names: Iterable[str]) -> set[int]:
    pattern = {
        "T": r"(?:[Tt]-)?([0-9]{1,4000})\Z",
        "WF": r"(?:WF-|(?=[0-9]{4}-))([0-9]{4,})(?:-|$)",  # A 3.x folder has no prefix, and keeps its number.
    }.get(prefix, rf"{prefix}-([0-9]+)(?:-|$)")
    return {int(match[1]) for name in names if (match := re.match(pattern, name))}


def _folder_names(memory: Path, prefix: str) -> Iterator[str]:
    with suppress(FileNotFoundError, NotADirectoryError):
        yield from os.listdir(memory / AREAS[prefix])


def _worktrees(root: Path) -> list[Path]:
    """The checkouts of the project's repository, whose branches will meet in a merge."""
    if not (os.path.lexists(root / ".git") and (git := shutil.which("git"))):
        return []
    listing = subprocess.run([git, "worktree", "list", "--porcelain"], cwd=root, capture_output=True)
    return [Path(os.fsdecode(path)) for path in re.findall(rb"(?m)^worktree (.+)$", listing.stdout)]
