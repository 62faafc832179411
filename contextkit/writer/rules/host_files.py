"""Managed blocks in files that people write too. It works on bytes, to keep all others."""

import codecs
import hashlib
import re
from typing import NamedTuple

from contextkit.memory.loading.layout import MEMORY
from contextkit.memory.loading.preferences import GUIDANCE, STORE
from contextkit.support.refusals import Refused
from contextkit.support.text import without_crlf

START = b"<!-- contextdevkit:personalization:start -->"
END = b"<!-- contextdevkit:personalization:end -->"
# Plain ASCII, so that it also reads right in a file that is saved in a Windows code page.
_BODY = f"""
## Project personalization

Two files tell how the owner likes work to be done here. Read them before you start:

- `{MEMORY}/preferences/{GUIDANCE}`: guidance in the owner's own words.
- `{MEMORY}/preferences/{STORE}`: settings, which `contextkit prefs` lists.

Both only recommend. They permit nothing and forbid nothing, and every current
instruction and safety limit comes first. Change them only at the owner's request.
"""
_NODE_BLOCK = "768ac090b74ccc2725d33f2b8aecd28ff2f0e8fafef9e82180e551ae20af6628"


class ManagedBlock(NamedTuple):
    """A text that we keep between two markers."""

    start: bytes
    end: bytes
    body: str


HOST_BLOCK = ManagedBlock(START, END, _BODY)
"""The block in a host file, which points to the preference files."""


def fix_by_hand(message: str) -> Refused:
    """The refusal of a file that we cannot change without guessing what its author meant."""
    return Refused("invalid_host_file", f"{message}. Fix that by hand; nothing was changed")


def newline_of(data: bytes) -> bytes:
    """The line end that most of a file's lines have."""
    return b"\r\n" if 2 * data.count(b"\r\n") > data.count(b"\n") else b"\n"


def with_block(data: bytes, path: str, managed: ManagedBlock = HOST_BLOCK, *, force: bool) -> bytes:
    """A file with one current block, in the file's own line ends.

    The Node program's block is current too, or the two would rewrite each other's for ever. ``force``
    replaces it as well, and drops further blocks.
    """
    spans, newline = _find_blocks(data, path, managed), newline_of(data)
    block = managed.start + managed.body.encode().replace(b"\n", newline) + managed.end
    if not spans:
        text = without_crlf(data.removeprefix(codecs.BOM_UTF8))
        gap = 0 if not text or text.endswith(b"\n\n") else 1 if text.endswith(b"\n") else 2
        return data + newline * gap + block + newline
    (start, end), *extra = spans
    if not force:
        if extra:
            message = f"{_locate(data, path, extra[0][0])}: is a second block"
            raise Refused("invalid_host_file", f"{message}. Delete it, or let --force do so")
        present = without_crlf(data[start:end])
        if present == without_crlf(block) or hashlib.sha256(present).hexdigest() == _NODE_BLOCK:
            return data
    for first, last in reversed(extra):
        data = data[:first] + data[last:]
    return data[:start] + block + data[end:]


def without_block(data: bytes, path: str, managed: ManagedBlock) -> bytes:
    """A file without a block, and without the empty line that `with_block` put before it."""
    newline = newline_of(data)
    for start, end in reversed(_find_blocks(data, path, managed)):
        before, after = data[:start], data[end:].removeprefix(newline)
        is_gap_spare = before.endswith(newline * 2) and (not after or after.startswith(newline))
        data = (before.removesuffix(newline) if is_gap_spare else before) + after
    return data


def _find_blocks(data: bytes, path: str, managed: ManagedBlock) -> list[tuple[int, int]]:
    """Each block's place. With a marker missing, nobody can tell where the user's text begins."""
    if b"\0" in data:
        raise Refused("invalid_host_file", f"{path}: is not UTF-8 text; save it as UTF-8")
    start, end, _ = managed
    markers = list(re.finditer(re.escape(start) + b"|" + re.escape(end), data))
    spans = []
    while markers:
        first = markers.pop(0)
        if first[0] == end or not markers or markers[0][0] == start:
            lacks = f"no {start.decode()} before it" if first[0] == end else f"no {end.decode()} after it"
            message = f"{_locate(data, path, first.start())}: unbalanced markers: this one has {lacks}"
            raise fix_by_hand(message)
        spans.append((first.start(), markers.pop(0).end()))
    return spans


def _locate(data: bytes, path: str, offset: int) -> str:
    line = data.count(b"\n", 0, offset) + 1
    return f"{path}:{line}"
