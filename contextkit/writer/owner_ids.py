"""Ids and slugs for new businesses, operations and neutral batches. Folder names are the only counter."""

import os
import re
import shutil
import subprocess
import unicodedata
from contextlib import suppress
from pathlib import Path

from contextkit.loading.layout import MEMORY, Layout
from contextkit.writer import inputs
from contextkit.writer.refusals import Refused

AREAS = {"BIZ": "business", "OP": "operations", "BATCH": "batches"}
_LAST = 9999


def allocate(layout: Layout, prefix: str, wanted: str | None) -> str:
    """``wanted`` if it is free, else the id after the highest. Call it under the project lock."""
    if wanted is not None and not re.fullmatch(rf"{prefix}-[0-9]{{4}}", inputs.text("id", wanted)):
        inputs.invalid("id", f"should look like {prefix}-0001, not {wanted!r}")
    taken = set()
    for memory in (layout.memory, *(tree / MEMORY for tree in _worktrees(layout.root))):
        with suppress(FileNotFoundError, NotADirectoryError):
            names = os.listdir(memory / AREAS[prefix])
            taken |= {int(m[1]) for name in names if (m := re.match(rf"{prefix}-([0-9]+)(-|$)", name))}
    if wanted is not None:
        if int(wanted[-4:]) in taken:
            raise Refused("duplicate", f"{wanted} is taken, here or in another Git worktree")
        return wanted
    number = max(taken, default=0) + 1
    if number > _LAST:
        raise Refused("invalid_input", f"ids end at {prefix}-{_LAST}. Give an id that is still free")
    return f"{prefix}-{number:04}"


def slug_for(title: str, fallback: str, given: str | None = None) -> str:
    """The given slug, else the title's Latin letters and digits cut to fit, else ``fallback``."""
    if given is not None:
        return inputs.slug(given)
    plain = re.sub("[\u0300-\u036f]", "", unicodedata.normalize("NFKD", title)).lower()
    return re.sub("[^a-z0-9]+", "-", plain).strip("-")[:61].rstrip("-") or fallback


def _worktrees(root: Path) -> list[Path]:
    """The checkouts of the project's repository, whose branches will meet in a merge."""
    if not (os.path.lexists(root / ".git") and (git := shutil.which("git"))):
        return []
    listing = subprocess.run([git, "worktree", "list", "--porcelain"], cwd=root, capture_output=True)
    return [Path(os.fsdecode(path)) for path in re.findall(rb"(?m)^worktree (.+)$", listing.stdout)]
