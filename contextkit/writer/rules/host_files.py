"""The block in a host file that points to the preference files. It works on bytes, to keep all others."""

import codecs
import hashlib
import re

from contextkit.memory.loading.layout import MEMORY
from contextkit.memory.loading.preferences import GUIDANCE, STORE
from contextkit.support.refusals import Refused
from contextkit.support.text import without_crlf

START = b"<!-- contextdevkit:personalization:start -->"
END = b"<!-- contextdevkit:personalization:end -->"
# Plain ASCII, so that it also reads right in a file that is saved in a Windows code page.
_BODY = f"""
## Project personalization

Two files tell how the owner likes work to be done here:

- `{MEMORY}/preferences/{GUIDANCE}`: guidance in the owner's own words.
- `{MEMORY}/preferences/{STORE}`: settings, which `contextkit prefs` lists.

Both only recommend. They permit nothing and forbid nothing, and every current
instruction and safety limit comes first. Change them only at the owner's request.
"""
_NODE_BLOCK = "768ac090b74ccc2725d33f2b8aecd28ff2f0e8fafef9e82180e551ae20af6628"


def with_block(data: bytes, path: str, *, force: bool) -> bytes:
    """A host file with one current block, in the file's own line ends.

    The Node program's block is current too, or the two would rewrite each other's for ever. ``force``
    replaces it as well, and drops further blocks.
    """
    if b"\0" in data:
        raise Refused("invalid_host_file", f"{path}: is not UTF-8 text; save it as UTF-8")
    spans = _spans(data, path)
    newline = b"\r\n" if 2 * data.count(b"\r\n") > data.count(b"\n") else b"\n"
    block = START + _BODY.encode().replace(b"\n", newline) + END
    if not spans:
        text = without_crlf(data.removeprefix(codecs.BOM_UTF8))
        gap = 0 if not text or text.endswith(b"\n\n") else 1 if text.endswith(b"\n") else 2
        return data + newline * gap + block + newline
    (start, end), *extra = spans
    if not force:
        if extra:
            advice = "Delete it, or let --force do so"
            raise Refused("invalid_host_file", f"{_at(data, path, extra[0][0])}: is a second block. {advice}")
        present = without_crlf(data[start:end])
        if present == without_crlf(block) or hashlib.sha256(present).hexdigest() == _NODE_BLOCK:
            return data
    for first, last in reversed(extra):
        data = data[:first] + data[last:]
    return data[:start] + block + data[end:]


def _spans(data: bytes, path: str) -> list[tuple[int, int]]:
    """Each block's place. With a marker missing, nobody can tell where the user's text begins."""
    markers = list(re.finditer(re.escape(START) + b"|" + re.escape(END), data))
    spans = []
    while markers:
        first = markers.pop(0)
        if first[0] == END or not markers or markers[0][0] == START:
            lacks = f"no {START.decode()} before it" if first[0] == END else f"no {END.decode()} after it"
            message = f"{_at(data, path, first.start())}: unbalanced markers: this one has {lacks}"
            raise Refused("invalid_host_file", f"{message}. Fix that by hand; nothing was changed")
        spans.append((first.start(), markers.pop(0).end()))
    return spans


def _at(data: bytes, path: str, offset: int) -> str:
    line = data.count(b"\n", 0, offset) + 1
    return f"{path}:{line}"
