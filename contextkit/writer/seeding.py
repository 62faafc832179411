"""``init``: seeds what a project lacks, and never replaces what a person wrote."""

import os
from pathlib import Path

from contextkit.memory.changes import refuse_left_out
from contextkit.memory.loading.layout import (
    MEMORY,
    Layout,
    StrPath,
    candidate_roots,
    find_layout,
    is_package_source,
)
from contextkit.memory.loading.preferences import GUIDANCE, LOG, STORE
from contextkit.support.errors import UsageError
from contextkit.writer.core.locks import WAIT_SECONDS
from contextkit.writer.preferences import EMPTY_STORE, commit_preferences
from contextkit.writer.result import Result, Writes
from contextkit.writer.rules.host_files import with_block

HOST_FILES = ("CLAUDE.md", "AGENTS.md", "INSTRUCTIONS.md")
_FIRST_HOST_FILES = HOST_FILES[:2]
_GUIDANCE = b"""# Project personalization

Write here how you like work to be done in this project: tone, habits, things to avoid.
This page is yours, and no command changes it. It gives advice and grants no permission.

## Instructions
"""


def init_project(root: StrPath | None = None, *, force: bool = False, wait: float = WAIT_SECONDS) -> Result:
    """Start a project, or seed what one lacks. What a person wrote is never replaced.

    It seeds the two preference files, and keeps one managed block in each host file, such as `AGENTS.md`.

    Args:
        root: The project's folder. By default the nearest project, or else the working directory.
        force: Rewrite what stands between the block's markers in any case, and drop repeats of the block.
        wait: How many seconds to wait for a busy lock.

    Returns:
        A `Result` whose `written` lists the files, and whose `created` lists the new ones.

    Example:
        >>> "AGENTS.md" in writer.init_project("garden").created
        True
    """
    layout = _layout(root)
    return commit_preferences(layout, lambda: _plan(layout, force), wait)


def _layout(root: StrPath | None) -> Layout:
    try:
        return find_layout(root)
    except UsageError:
        folder = candidate_roots(root)[0]
    if not folder.parent.is_dir() or folder.is_file():
        raise UsageError(f"{root}: should be a folder, or a new name in a folder that exists")
    if is_package_source(folder):
        raise UsageError(f"{MEMORY}/ here is contextkit's own source. Start a project in another folder")
    return Layout(folder, folder / MEMORY)


def _plan(layout: Layout, force: bool) -> Writes:
    writes, warnings = Writes(), []
    seeds = {layout.preferences / GUIDANCE: _GUIDANCE, layout.preferences / STORE: EMPTY_STORE}
    refuse_left_out(layout, *seeds)
    writes.new_files = {path: data for path, data in seeds.items() if not os.path.lexists(path)}
    log = layout.preferences / LOG
    if layout.preferences / STORE in writes.new_files and log.is_file() and log.stat().st_size:
        del writes.new_files[layout.preferences / STORE]
        warnings.append(f"{layout.show(log)}: records changes to a store that is missing. Restore {STORE}")
    hosts = [layout.root / name for name in HOST_FILES if os.path.lexists(layout.root / name)]
    for name in () if hosts else _FIRST_HOST_FILES:
        writes.new_files[layout.root / name] = with_block(b"", name, force=force)
    for host in hosts:
        file = Path(os.path.realpath(host))  # One host file is often a link to another.
        if not (layout.contains(os.fspath(file)) and file.is_file()):
            warnings.append(f"{host.name}: is not a file inside the project, and is left alone")
            continue
        data = layout.read_bytes(file)
        if (fresh := with_block(data, layout.show(file), force=force)) != data:
            writes.files[file], writes.unchanged[file] = fresh, data
    writes.result = Result(changed=bool(writes.new_files or writes.files), warnings=tuple(warnings))
    return writes
