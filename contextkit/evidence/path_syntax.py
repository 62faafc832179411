"""The ways in which people write a path. Nothing here looks at the disk."""

import re
from collections.abc import Iterator
from urllib.parse import unquote

LONGEST_PATH = 4096

_CODE = frozenset(
    """
    py js mjs cjs jsx ts mts tsx vue svelte go rs java kt scala swift rb php c h cc cpp hpp cs dart ex exs sh
    ps1 bat feature
    """.split()  # noqa: SIM905
)
_EXTENSIONS = _CODE | frozenset(
    """
    md markdown mdx rst adoc txt log out err csv tsv json jsonl ndjson xml trx tap yaml yml toml ini cfg conf
    lock html htm css scss pdf doc docx xls xlsx ppt pptx odt ods rtf png jpg jpeg gif svg webp bmp mp4 mov
    webm zip gz tgz tar har lcov info sarif snap diff patch ipynb parquet sql tf proto
    """.split()  # noqa: SIM905
)
_OPENING, _CLOSING = "\"'`(<[“‘*", "\"'`)>]”’*.,;:!?"
_DECORATIONS = frozenset(f"{_OPENING}{_CLOSING}#%") - {"."}
# The patterns are compiled on first use, which most commands never reach.
_LINK = r"!?\[([^\[\]]*)\]\(\s*(?:<([^<>]*)>|((?:[^()\"]|\([^()]*\))*?)(?:\s\"[^\"]*\")?)\)"
_LINES = r"(?::[0-9]{1,9}(?:[-–:][0-9]{1,9})?)$"
_HOST = (
    r"(?:[a-z][a-z0-9+.-]*://|(?:localhost|[0-9.]{7,15}|[a-z0-9.-]+\.(?:com|org|net|edu|gov|info|biz|dev|app"
    r"|cloud|xyz|site|tech|online|local|internal|corp|lan|example|[a-z]{2}))(?::[0-9]+)?/|www\.|[a-z-]+:[0-9]+/)"
)
_TEST_OUTPUT = r"(?i)(?:junit|test[-_]?(?:result|report)).*\.(?:xml|json)$|\.(?:trx|tap)$"
_SENDS_READER = (
    r"(?i)(?:(?:^|[,;.:(—–-] ?|also |please )(?:see|cf\.?|attached|ver|veja|vide)"
    r"(?: also)?(?: the \w+(?: in| at)?)?:?"
    r"|\b(?:results?|report|log|output|evidence|proof|screenshots?|details|resultados?|relatório|evidências?)"
    r"(?::|(?: is| are)? (?:in|at|em)))$"
)
_ASIDE = r"(?i)(?:[,;:(—–-]|\b(?:in|at|by|per|with|from|and|ok|green|passed|em|e))$"
_GONE_ON_PURPOSE = r"(?i)\b(?:remov|delet|renam|moved|drop|ignor|no longer|instead|apag|renome|exclu)"


def pointed_to(text: str) -> Iterator[str]:
    """The paths to which a sentence sends its reader, as in ``12 passed, see out/junit.xml``.

    Most names in a sentence are what was changed, run or served, and need not exist. So a path counts only as
    a link's target, after words such as "see" or "results in", or as a report or a test result in an aside.
    """
    if "." not in text or len(text) > LONGEST_PATH:
        return
    words = split_words(text)
    for position, word in enumerate(words[1:], 1):
        path = bare(word)
        if re.search(r"[=*{}<>$]", path) or not is_written_as_path(path, is_alone=True):
            continue
        is_output = re.search(_TEST_OUTPUT, path)
        if not (is_output or has_extension(path)) or (is_absolute(path) and not is_output):
            continue  # An absolute path is most often the address of a page.
        before = " ".join(words[max(position - 6, 0) : position]) + ("(" if word.startswith("(") else "")
        is_link = f"]({word}" in text or f"](<{word}" in text
        is_sent = re.search(_SENDS_READER, before) and ("/" in path or not is_program(path))
        is_aside = (is_output or path.startswith(("reports/", "evidence/"))) and re.search(_ASIDE, before)
        if is_link or is_sent or (is_aside and not re.search(_GONE_ON_PURPOSE, text)):
            yield word


def split_words(text: str) -> list[str]:
    """A text's words. A Markdown link gives its target, as one word, and then its label."""
    if "](" not in text or len(text) > LONGEST_PATH:
        return text.split()
    words, position = [], 0
    for link in re.finditer(_LINK, text):
        target = (link[2] or link[3] or "").strip()
        words += [*text[position : link.start()].split(), *([target] if target else []), *link[1].split()]
        position = link.end()
    return words + text[position:].split()


def spellings(text: str) -> list[str]:
    """The paths that a text may mean, the most literal first. The last is the text less all decorations."""
    found = [text.replace("\\", "/")]
    if text.endswith(".") or not _DECORATIONS.isdisjoint(text):
        for strip in (_unwrapped, _less_test_name, _less_fragment, _less_lines, unquote):
            if (shorter := strip(found[-1])) != found[-1]:
                found.append(shorter)
    return found


def bare(text: str) -> str:
    """A text less all the decorations of a path."""
    return plain(spellings(text)[-1])


def plain(path: str) -> str:
    """A path with ``/``, and with no ``./`` in front."""
    path = path.replace("\\", "/")
    while path.startswith("./"):
        path = path[2:]
    return path


def respelled(text: str, written: str, path: str) -> str:
    """A text with another path wherever it spells one that is ``written`` so. Every other word stays."""
    signs = (
        r"[/\\]" if sign == "/" else f"(?:{re.escape(sign)}|(?i:%{sign.encode(errors='replace').hex('%')}))"
        for sign in written
    )
    spelled = rf"(?<![\w./\\-])(?:file://)?(?:\.[/\\])*{''.join(signs)}(?![\w/\\-]|\.\w)"
    return re.sub(spelled, lambda _: path, text)


def has_extension(path: str) -> bool:
    """Whether a path ends in a common file extension."""
    stem, _, extension = path.rpartition(".")
    return bool(stem) and extension.lower() in _EXTENSIONS


def is_program(path: str) -> bool:
    """Whether a file's name is that of source code or of a command, and not of a run's output."""
    stem, _, extension = path.rpartition("/")[2].rpartition(".")
    return not stem or extension.lower() in _CODE


def is_written_as_path(word: str, *, is_alone: bool) -> bool:
    """Whether a reference's first word, less its decorations, claims to name a file."""
    if word.startswith(("reports/", "evidence/")):
        return True
    return has_extension(word) and (is_alone or "/" in word) and not re.match(_HOST, word[:300].lower())


def is_absolute(path: str) -> bool:
    """Whether a path starts at the top of a disk, on any system."""
    return path.startswith("/") or (path[1:3] == ":/" and path[0].isalpha())


def _unwrapped(path: str) -> str:
    return path.lstrip(_OPENING).rstrip(_CLOSING).removeprefix("file://")


def _less_test_name(path: str) -> str:
    start, _, name = path.partition("::")
    return path if " " in name else start


def _less_fragment(path: str) -> str:
    start, _, fragment = path.rpartition("#")
    return start if start and " " not in fragment else path


def _less_lines(path: str) -> str:
    return re.sub(_LINES, "", path) if ":" in path else path
