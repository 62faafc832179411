"""``init``: seeds what a project lacks, and never replaces what a person wrote."""

import os
import sys
from collections.abc import Callable
from functools import partial
from pathlib import Path

from contextkit.memory.changes import refuse_sparse_excluded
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
from contextkit.writer.rules.agent_setup import (
    CLAUDE_SETTINGS,
    CODEX_HOOKS,
    instructions,
    stop_hook,
    with_stop_hook,
)
from contextkit.writer.rules.host_files import with_block, without_block

HOST_FILES = ("CLAUDE.md", "AGENTS.md", "INSTRUCTIONS.md")
_FIRST_HOST_FILES = HOST_FILES[:2]
_GUIDANCE = b"""# Project personalization

Write here how you like work to be done in this project: tone, habits, things to avoid.
This page is yours, and no command changes what you write. It gives advice and grants no permission.

## Instructions
"""


def init_project(
    root: StrPath | None = None,
    *,
    agents: bool | None = None,
    force: bool = False,
    wait: float = WAIT_SECONDS,
) -> Result:
    """Start a project, or seed what one lacks. What a person wrote is never replaced.

    It seeds the two preference files, and keeps one managed block in each host file, such as `AGENTS.md`.

    Args:
        root: The project's folder. By default the nearest project, or else the working directory.
        agents: True tells agents to close tasks with `prove`, in a block in `personalization.md`, and adds
            the Stop hook to the settings of Claude Code and Codex where those exist. False takes both out.
        force: Rewrite the blocks and the hook in any case, and drop repeats of them.
        wait: How many seconds to wait for a busy lock.

    Returns:
        A `Result` whose `written` lists the files, and whose `created` lists the new ones.

    Example:
        >>> "AGENTS.md" in writer.init_project("garden").created
        True
    """
    layout = _layout(root)
    return commit_preferences(layout, lambda: _plan(layout, agents, force), wait)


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


def _plan(layout: Layout, agents: bool | None, force: bool) -> Writes:
    writes = Writes()
    seeds = {layout.preferences / GUIDANCE: _GUIDANCE, layout.preferences / STORE: EMPTY_STORE}
    refuse_sparse_excluded(layout, *seeds)
    writes.new_files = {path: data for path, data in seeds.items() if not os.path.lexists(path)}
    log = layout.preferences / LOG
    if layout.preferences / STORE in writes.new_files and log.is_file() and log.stat().st_size:
        del writes.new_files[layout.preferences / STORE]
        writes.warn(f"{layout.show(log)}: records changes to a store that is missing. Restore {STORE}")
    hosts = [layout.root / name for name in HOST_FILES if os.path.lexists(layout.root / name)]
    for name in () if hosts else _FIRST_HOST_FILES:
        writes.new_files[layout.root / name] = with_block(b"", name, force=force)
    for host in hosts:
        _edit(layout, writes, host, partial(with_block, force=force))
    if agents is not None:
        _plan_agents(layout, writes, agents, force)
    writes.result = Result(changed=bool(writes.new_files or writes.files))
    return writes


def _plan_agents(layout: Layout, writes: Writes, is_wanted: bool, force: bool) -> None:
    prefix = layout.repository.prefix if layout.repository else ""
    environment = _environment(layout.root, prefix)
    change = partial(with_block, force=force) if is_wanted else without_block
    _edit(layout, writes, layout.preferences / GUIDANCE, partial(change, managed=instructions(environment)))
    hosts = [name for name in (CLAUDE_SETTINGS, CODEX_HOOKS) if os.path.lexists(layout.root / name)]
    for name in hosts:
        hook = stop_hook(name, environment, prefix) if is_wanted else None
        _edit(layout, writes, layout.root / name, partial(with_stop_hook, hook=hook, force=force))
    if is_wanted and not hosts:
        lack = f"no Stop hook was added, since there is no {CLAUDE_SETTINGS} or {CODEX_HOOKS}"
        writes.warn(
            f"{lack}. Create your host's file with {{}} in it, and run `contextkit init --agents` again"
        )
    elif is_wanted and not layout.repository:
        writes.warn("the Stop hook compares with a commit, so it does nothing until this is a git repository")


def _environment(root: Path, prefix: str) -> str:
    """The virtual environment that runs us, if it lies in the repository, or else the usual one."""
    running, top = Path(sys.prefix).resolve(), root.joinpath(*[".."] * prefix.count("/")).resolve()
    is_inside = sys.prefix != sys.base_prefix and running.is_relative_to(top)
    return Path(os.path.relpath(running, root)).as_posix() if is_inside else ".venv"


def _edit(layout: Layout, writes: Writes, path: Path, change: Callable[[bytes, str], bytes]) -> None:
    """Plan a change to a file that exists or is being seeded."""
    file = Path(os.path.realpath(path))  # One host file is often a link to another.
    if path in writes.new_files:
        writes.new_files[path] = change(writes.new_files[path], layout.show(path))
    elif not (layout.contains(os.fspath(file)) and file.is_file()):
        writes.warn(f"{layout.show(path)}: is not a file inside the project, and is left alone")
    elif (fresh := change(data := layout.read_bytes(file), layout.show(file))) != data:
        writes.files[file], writes.unchanged[file] = fresh, data
