"""What ``init --agents`` adds: instructions in personalization.md, and a Stop hook for each host."""

import codecs
import json
import re
import shlex

from contextkit.memory.loading.parsing import parse_json
from contextkit.memory.serialise import Document
from contextkit.writer.rules.host_files import ManagedBlock, fix_by_hand, newline_of

CLAUDE_SETTINGS, CODEX_HOOKS = ".claude/settings.json", ".codex/hooks.json"
_HOOK = "contextkit check --hook"
_INSTRUCTIONS = """
## Closing a task

A task is done when a recorded test run proves it. Use the `contextkit` command for this (if it is not on
the PATH, it is in the project's virtual environment, `{environment}`). Never edit the task files by hand.

1. Find the task and its scope with `contextkit task list`, and read its criteria with
   `contextkit task show TASK --scope ID`.
2. Start it: `contextkit task move TASK working --scope ID --actor YOUR_NAME --expect-revision N`.
   The list shows N.
3. Write the code, and a test for each criterion.
4. Close it by running the tests through `prove`, not with any other command that submits or approves a task:

   `contextkit prove TASK --scope ID --to done --actor YOUR_NAME --covers 1=TEST_NAME -- TEST_COMMAND`

   Give `--covers` once for each criterion, by its number. The test command must report each test, as in
   `pytest --junitxml=out.xml`, `go test -json ./...` or `cargo test`.
   For any other runner, `prove` names the option.
5. If the run fails or `prove` prints a doubt, fix the cause and prove again. Do not skip, delete or weaken a
   test. If you cannot finish, move the task to `blocked` with a `--note` that says why.
"""


def instructions(environment: str) -> ManagedBlock:
    """The block for personalization.md. ``environment`` is the virtual one's path from the root."""
    body = _INSTRUCTIONS.format(environment=environment)
    return ManagedBlock(b"<!-- contextkit:agents:start -->", b"<!-- contextkit:agents:end -->", body)


def stop_hook(file: str, environment: str, prefix: str) -> Document:
    """The hook for one host. ``prefix`` is the project's path from the top of its repository.

    A host runs it in the agent's working directory, with no environment activated. A linked worktree may
    borrow the environment of the main one. Any failure ends in 1, since a host takes 2 for a block.
    """
    inside = shlex.quote(f"/{prefix}") if prefix else ""
    main = f'"$(git rev-parse --git-common-dir)"/{shlex.quote(f"../{prefix}{environment}/bin")}'
    folders = ":".join([*(shlex.quote(f"{environment}/{name}") for name in ("bin", "Scripts")), main])
    command = f'cd "$(git rev-parse --show-toplevel)"{inside} && PATH={folders}:"$PATH" {_HOOK} || exit 1'
    for_windows = {"commandWindows": _HOOK} if file == CODEX_HOOKS else {}
    return {"type": "command", "command": command, **for_windows}


def with_stop_hook(data: bytes, path: str, hook: Document | None, *, force: bool) -> bytes:
    """A host's settings with our hook, or for None without it. Only ``force`` replaces one that is there."""
    settings = parse_json(data, path) if data.strip() else {}
    groups = _stop_groups(settings, path)
    ours = [each for group in groups for each in group.get("hooks", ()) if _HOOK in str(each.get("command"))]
    if ours == ([hook] if hook else []) or (ours and hook and not force):
        return data
    kept = []
    for group in groups:
        others = [each for each in group.get("hooks", ()) if each not in ours]
        if others == group.get("hooks", []):
            kept.append(group)
        elif others:
            kept.append(group | {"hooks": others})
    events = settings.setdefault("hooks", {})
    events["Stop"] = [*kept, {"hooks": [hook]}] if hook else kept
    if not events["Stop"]:
        del events["Stop"]
    if not events:
        del settings["hooks"]
    return _dump_in_same_style(data, settings)


def _stop_groups(settings: object, path: str) -> list[Document]:
    def are_objects(values: object) -> bool:
        return isinstance(values, list) and all(isinstance(each, dict) for each in values)

    events = settings.get("hooks", {}) if isinstance(settings, dict) else None
    if isinstance(events, dict):
        groups: list[Document] = events.get("Stop", [])
        if are_objects(groups) and all(are_objects(group.get("hooks", [])) for group in groups):
            return groups
    message = f"{path}: hooks.Stop should be a list of objects, each with a list of hooks"
    raise fix_by_hand(message)


def _dump_in_same_style(data: bytes, settings: Document) -> bytes:
    """JSON with the indentation, line ends and byte-order mark that ``data`` has."""
    indent = re.search(rb'\n([ \t]+)"', data)
    text = json.dumps(settings, indent=indent[1].decode() if indent else 2, ensure_ascii=False)
    lines = f"{text}\n".encode(errors="backslashreplace").replace(b"\n", newline_of(data))
    return codecs.BOM_UTF8 * data.startswith(codecs.BOM_UTF8) + lines
