"""Takes what belongs to a machine out of the text that a run record keeps, since the record is committed."""

import os
import platform
import re
from collections.abc import Sequence
from pathlib import Path

_HIDDEN = "…"
_SECRET = r"[\w.-]{0,60}(?:token|secret|passw|credential|(?:api|private|access)[_-]?key|authorization)[\w-]*"
_IS_SECRET = re.compile(rf"(?i){_SECRET}|.*_(?:key|pass|pwd|pat|auth|dsn)")
_SECRET_OPTION = rf"-(?:{_SECRET}|-?host(?:name)?)"
_SHORTEST_SECRET, _SHORTEST_OTHER = 4, 16
_SHORTEST_IN_A_NAME = 12
"""A shorter secret, such as a test database's ``postgres``, may be an ordinary word of a test's name."""
_CUT_SHORT = re.compile(
    rf"(?<![\w+/=-])[\w+/=-]{{6,}}(?=\.\.\.|{_HIDDEN})|(?:(?<=\.\.\.)|(?<={_HIDDEN}))[\w+/=-]{{6,}}"
)
_SEGMENT = r"[^\s/\\:'\"`<>()\[\]{},;=]+"
_PATH = re.compile(
    rf"(?:file://|(?<![\w.~/\\<*)\]}}{_HIDDEN}-])|(?<=^-\w))"
    rf"(?:~|[A-Za-z]:|\\|(?:\.\.[/\\])*\.\.)?(?:[/\\]+{_SEGMENT})+"
)
_URL = re.compile(r"(?i)\b(?!file:)([a-z][a-z0-9+.-]{0,20}://)[^\s'\"<>`]+")
# Group 1 of each stays, and the rest of the match goes.
_PRIVATE = (
    r"(\benviron\()\{.*",
    rf"(?i)(?<![\w.-])({_SECRET}['\"]?(?:=|: ?)['\"]?)(?:bearer |basic )?[^\s'\",:;=]+",
    rf"(?i)(?<!\S)({_SECRET_OPTION}\s+)\S+",
    r"(?i)(\bbearer |\bhost(?:name)?=['\"]?|\bENOTFOUND |\bEAI_AGAIN |\w@(?=[a-z-]+\.))[\w.~+-]+",
    r"(?<![\w.])()(?:[0-9]{1,3}\.){3}[0-9]{1,3}(?![\w.])",
    r"(?<![\w./-])()(?:[\w-]{1,63}\.){1,8}(?:internal|local|lan|corp|com|net|org|io)(?![\w.(-])",
)
_VARIABLE = re.compile(r"\b(([A-Z_][A-Z0-9_]+)['\"]?(?:=|: |: ?(?=['\"]))['\"]?)[^\s'\"]*")
_SETTING = re.compile(r"(?<![\w.-])([A-Z][A-Z0-9_]*=)(?:'[^']*'|\"[^\"]*\"|\S*)")


class Redactor:
    """Redacts text from a run of the project at ``root``, going by this machine and its environment."""

    def __init__(self, root: Path) -> None:
        self._root = root
        self._inside = re.compile(rf"(?:file://)?(?<![\w.]){re.escape(str(root))}(?:[/\\]|(?![\w.-]))")
        self._home = os.path.join(os.path.expanduser("~"), "")
        self._values = {
            value: f"${name}"
            for name, value in os.environ.items()
            if len(value) >= (_SHORTEST_SECRET if _IS_SECRET.fullmatch(name) else _SHORTEST_OTHER)
            and not os.path.isabs(value)
            and name != "_"
        }
        secrets = (value for value, name in self._values.items() if _IS_SECRET.fullmatch(name[1:]))
        self._long_secrets = [value for value in secrets if len(value) >= _SHORTEST_IN_A_NAME]
        self._host = platform.node()

    def message(self, text: str) -> str:
        """A failure's words, without outside paths, hosts, secrets or the environment's values."""
        for value in sorted(self._values, key=len, reverse=True):
            text = text.replace(value, self._values[value])
        text = _CUT_SHORT.sub(self._part_of_a_secret, text)
        text = self._inside.sub(lambda found: "" if found[0][-1] in "/\\" else ".", text)
        text = _PATH.sub(_last_name, _URL.sub(rf"\1{_HIDDEN}", text))
        for pattern in _PRIVATE:
            text = re.sub(pattern, rf"\1{_HIDDEN}", text)
        text = _VARIABLE.sub(lambda found: found[1] + _HIDDEN if found[2] in os.environ else found[0], text)
        if self._host:
            text = re.sub(rf"(?<![\w./-]){re.escape(self._host)}(?![\w/-]|\.\w)", _HIDDEN, text)
        return text.encode(errors="replace").decode()

    def arguments(self, command: Sequence[str]) -> tuple[str, ...]:
        """A command, also without the variables that it sets and the value of an option like ``--token``."""
        shown = []
        for before, argument in zip(["", *command], command, strict=False):
            if re.fullmatch(_SECRET_OPTION, before, re.IGNORECASE):
                argument = _HIDDEN
            elif (setting := _SETTING.match(argument)) and before != "-c":  # That would be a shell's script.
                argument = setting[1]
            shown.append(self.message(_SETTING.sub(rf"\1{_HIDDEN}", argument)))
        return tuple(shown)

    def name(self, text: str) -> str:
        """A test's suite or name. It must stay the same across runs, so only folders and secrets go."""
        for secret in self._long_secrets:
            text = text.replace(secret, self._values[secret])
        if "/" not in text and "\\" not in text:
            return text
        text = self._inside.sub("", text)
        return text.replace(self._home, "~/") if len(self._home) > 1 else text

    def file(self, written: str | None, folder: Path) -> str | None:
        """A test's file from the project's root, or None if it lies outside. The runner ran in ``folder``."""
        if not written:
            return None
        path = Path(os.path.normpath(folder / written.removeprefix("file://")))
        if path.is_relative_to(self._root) and path.exists():
            return path.relative_to(self._root).as_posix()
        return None if re.match(r"[/~]|\.\./|\w+:/", written) else written

    def _part_of_a_secret(self, part: re.Match[str]) -> str:
        """Runners print a long value with its middle or its end left out."""
        return next((self._values[each] for each in self._long_secrets if part[0] in each), part[0])


def _last_name(path: re.Match[str]) -> str:
    """What is left of a path that leads out of the project. A lone ``/name`` or ``\\n`` is none."""
    *folders, name = re.split(r"[/\\]+", path[0])
    is_path = len(folders) > 1 or path[0][0] not in "/\\"
    return f"{_HIDDEN}/{name}" if is_path else path[0]
