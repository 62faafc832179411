"""The fixed paragraphs of generated files.

The Node program's wording is known here only by size and hash. It is carried over from files that hold
it; where none does, this module's own wording takes its place, and drift checks accept both.
"""

import hashlib
from collections.abc import Iterable, Mapping
from contextlib import suppress
from itertools import accumulate
from typing import NamedTuple

from contextkit.loading.discovery import find_places, owner_folders
from contextkit.loading.layout import Layout
from contextkit.loading.reader import Reader
from contextkit.models.findings import InvalidAuthority
from contextkit.text import normalise_newlines

Prose = Mapping[str, str]


class Block(NamedTuple):
    """The size and SHA-256 of the Node program's paragraph, and ours."""

    size: int
    sha256: str
    own: str


BLOCKS = {
    "continuation-banner": Block(
        154,
        "ca895e33e0e679e154c4247dbbcb240e1ca591bbe4afc4aab9a81bdbdf44984a",
        "> This page is rebuilt from the JSON files of its package, so any edit here is lost.\n"
        "> Where the two differ, believe the JSON.\n",
    ),
    "preflight-intro": Block(
        79,
        "7dd020919fcc70c836c1efdce61102c58fdcd60787fc000a1ec1890626f7c35c",
        "Start by checking the package and reading it in full:\n",
    ),
    "checkout-intro": Block(
        88,
        "c74a07eafa16763adfeb0260624488a7829583b7e88bfc5526a31da48399704e",
        "Next, find out which working tree and commit you are in:\n",
    ),
    "resume-rules": Block(
        545,
        "3f969e55513b3fb6f7096861f12664528873110dad0dcebbe10c268b882d9d02",
        "1. Go through the files listed above first.\n"
        "2. Finish tasks that are under way, then pick one whose dependencies are done.\n"
        "3. Keep to what the scope includes.\n"
        "4. Move a task with a task command, giving the revision that you last saw.\n"
        "5. Back each finished task with evidence from its current QA cycle.\n"
        "6. Put what you learn in a file under `reports/`.\n",
    ),
    "stop-conditions": Block(
        247,
        "bb2a1a0e5b62cf2a0377b16fcc534586ad47d4278fa311e632b8e885a38ec68f",
        "- A listed file is absent or fails its check.\n"
        "- The next step needs a choice that only the owner can make.\n"
        "- Someone else's changes are in the way.\n",
    ),
    "prohibitions": Block(
        316,
        "2b88c19f81860fd98e23d0dbe8b507353c6f55b82b85062c9a79744edff59a0b",
        "- Never take a status from a folder name or a Markdown page.\n"
        "- Never change a generated page by hand.\n"
        "- Never offer evidence from before a rejection as proof.\n"
        "- Never throw away work that is not yours.\n",
    ),
    "decisions-note": Block(
        62,
        "95ee52e35dd204a2ae7b15d74489aea5e0db19b0eee7e4b9f6c081f09951f3af",
        "List the ADRs that bear on this workflow, by id.\n",
    ),
    "sessions-note": Block(
        136,
        "6c300427eb6da47c9ecb5c6607d5c5ca83795d0d99b4173c9133db9527de206a",
        "> The notes under `sessions/` are the source.\n> `contextkit sync` lists them here again.\n",
    ),
    "deliberations-note": Block(
        146,
        "91e06737726ffd5ccb5a492702fe76cffd2f6d0b709014edc60e2874f4706838",
        "> The notes under `deliberations/` are the source.\n> `contextkit sync` lists them here again.\n",
    ),
    "workspace-note": Block(
        140,
        "7b34e2287abb4626aa77c4dcce9293d2f9fb2c258003fd50eac86da67cc742b1",
        "> The claims under `.claude/.workspace/` are the source.\n"
        "> `contextkit sync` lists them here again.\n",
    ),
    "workspace-footer": Block(
        186,
        "56c94bbe182f919745891b19852fe836a7abbc672bdbb66cadc6a489090906ca",
        "A claim is advice to other sessions. It locks nothing and moves no task.",
    ),
}
OWN_PROSE: Prose = {name: block.own for name, block in BLOCKS.items()}
PROMPT_BLOCKS = (
    "continuation-banner",
    "preflight-intro",
    "checkout-intro",
    "resume-rules",
    "stop-conditions",
    "prohibitions",
)


def lift_prose(text: str, names: Iterable[str]) -> dict[str, str]:
    """Those of the Node program's paragraphs that stand in ``text`` with the right hash."""
    data = normalise_newlines(text).encode()
    starts = set(accumulate(map(len, data.splitlines(keepends=True)), initial=0))
    found = {}
    for name in names:
        size, sha256, _ = BLOCKS[name]
        for start in starts:
            if start + size in starts and hashlib.sha256(data[start : start + size]).hexdigest() == sha256:
                found[name] = data[start : start + size].decode()
                break
    return found


def prose_for(text: str, names: Iterable[str]) -> Prose:
    """The wording to render with: the Node program's where ``text`` has it, and ours for the rest."""
    return {**OWN_PROSE, **lift_prose(text, names)}


def borrow_prose(layout: Layout, file_name: str, names: Iterable[str]) -> dict[str, str]:
    """Those of the Node program's paragraphs that any package has in its file of that name."""
    found: dict[str, str] = {}
    reader, wanted = Reader(layout), set(names)
    for place in find_places(reader, owner_folders(reader)):
        if not wanted:
            break
        with suppress(InvalidAuthority):
            text = layout.read_text(f"{place.folder}/{file_name}", strict=False)
            found |= lift_prose(text, wanted)
            wanted -= found.keys()
    return found
