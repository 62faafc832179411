"""The fixed paragraphs of generated files.

The Node program's wording is known here only by size and hash. It is carried over from files that hold
it; where none does, this module's own wording takes its place, and drift checks accept both.
"""

import hashlib
from collections.abc import Callable, Iterable, Mapping, Sequence
from contextlib import suppress
from functools import cache
from itertools import accumulate, product
from typing import NamedTuple

from contextkit.memory.loading.discovery import find_places
from contextkit.memory.loading.layout import Layout
from contextkit.memory.loading.reader import Reader
from contextkit.memory.models.findings import InvalidAuthority
from contextkit.memory.projections.normalised_markdown import normalise_line
from contextkit.support.text import normalise_newlines

Prose = Mapping[str, str]
"""The text of each fixed paragraph, by its name."""
ProseFinder = Callable[[], Prose]


class Paragraph(NamedTuple):
    """The length and SHA-256 of the Node program's paragraph, exact and normalised, and our own wording."""

    exact: tuple[int, str]
    normalised: tuple[int, str]
    own: str


_PARAGRAPHS = {
    "continuation-banner": Paragraph(
        (154, "ca895e33e0e679e154c4247dbbcb240e1ca591bbe4afc4aab9a81bdbdf44984a"),
        (129, "41850e29ec75b04ef9fc7efd6b11ba89d71f45d3342d5dd96370fde16b449832"),
        "> This page is rebuilt from the JSON files of its package, so any edit here is lost.\n"
        "> Where the two differ, believe the JSON.\n",
    ),
    "preflight-intro": Paragraph(
        (79, "7dd020919fcc70c836c1efdce61102c58fdcd60787fc000a1ec1890626f7c35c"),
        (64, "2c20ade36fee7bbf6329ede961ac283a9e7ac8ecb3240767dfbc8377a45c1d44"),
        "Start by checking the package and reading it in full:\n",
    ),
    "checkout-intro": Paragraph(
        (88, "c74a07eafa16763adfeb0260624488a7829583b7e88bfc5526a31da48399704e"),
        (75, "2bc5a523af9228199b731da6b16e377f79cdf6216a279117539e403d54f5f5ea"),
        "Next, find out which working tree and commit you are in:\n",
    ),
    "resume-rules": Paragraph(
        (545, "3f969e55513b3fb6f7096861f12664528873110dad0dcebbe10c268b882d9d02"),
        (450, "2ea2ebdf1cffc95c0a534cf19668594416633f0a65948581ed5de585ee5c1f2b"),
        "1. Go through the files listed above first.\n"
        "2. Finish tasks that are under way, then pick one whose dependencies are done.\n"
        "3. Keep to what the scope includes.\n"
        "4. Move a task with a task command, giving the revision that you last saw.\n"
        "5. Back each finished task with evidence from its current QA cycle.\n"
        "6. Put what you learn in a file under `reports/`.\n",
    ),
    "stop-conditions": Paragraph(
        (247, "bb2a1a0e5b62cf2a0377b16fcc534586ad47d4278fa311e632b8e885a38ec68f"),
        (203, "39429dcefcbf7035583fb7eda889e4a01301028c7f2c297a3bbf59d1cd5658bc"),
        "- A listed file is absent or fails its check.\n"
        "- The next step needs a choice that only the owner can make.\n"
        "- Someone else's changes are in the way.\n",
    ),
    "prohibitions": Paragraph(
        (316, "2b88c19f81860fd98e23d0dbe8b507353c6f55b82b85062c9a79744edff59a0b"),
        (259, "445e9ffdde9e5c68e3e4d066476f7934f5a6719df1fbc463fd6900e775fb6a71"),
        "- Never take a status from a folder name or a Markdown page.\n"
        "- Never change a generated page by hand.\n"
        "- Never offer evidence from before a rejection as proof.\n"
        "- Never throw away work that is not yours.\n",
    ),
    "continuation-stub": Paragraph(
        (241, "f0025d261889174c540accafb54b9ee77e20b3be5ffe6e616c5ca6523afae729"),
        (208, "16c4790d7cd518c14991cc4fa5fe8f3f461bb3e29ba8374a478b985777581eb0"),
        "Read the files that `context-manifest.json` lists.\n",
    ),
    "decisions-note": Paragraph(
        (62, "95ee52e35dd204a2ae7b15d74489aea5e0db19b0eee7e4b9f6c081f09951f3af"),
        (53, "3a2114cd287f9af2ea83351d96c791b90341874f676c502ecb9d9b52d767640e"),
        "List the ADRs that bear on this workflow, by id.\n",
    ),
    "sessions-note": Paragraph(
        (136, "6c300427eb6da47c9ecb5c6607d5c5ca83795d0d99b4173c9133db9527de206a"),
        (112, "2335f4a9162f77341cb5b702726c2e72407773917e7e65202e1ed3bef4a5aa17"),
        "> The notes under `sessions/` are the source.\n> `contextkit sync` lists them here again.\n",
    ),
    "deliberations-note": Paragraph(
        (146, "91e06737726ffd5ccb5a492702fe76cffd2f6d0b709014edc60e2874f4706838"),
        (122, "cf9683f7a6acbe13094fe28d480bf8098eef754520b7e54e5d99d2caba314f16"),
        "> The notes under `deliberations/` are the source.\n> `contextkit sync` lists them here again.\n",
    ),
    "workspace-note": Paragraph(
        (140, "7b34e2287abb4626aa77c4dcce9293d2f9fb2c258003fd50eac86da67cc742b1"),
        (117, "8433eaf9e630f26262bb0630ae61a5fc60b2724b1ee42182f87864f8d82782bd"),
        "> The claims under `.claude/.workspace/` are the source.\n"
        "> `contextkit sync` lists them here again.\n",
    ),
    "workspace-footer": Paragraph(
        (186, "56c94bbe182f919745891b19852fe836a7abbc672bdbb66cadc6a489090906ca"),
        (144, "218090d3c1174f2008073e1da10c240cb26fcd05b75603e6c76b1af76bf0601b"),
        "A claim is advice to other sessions. It locks nothing and moves no task.",
    ),
}
OWN_PROSE: Prose = {name: paragraph.own for name, paragraph in _PARAGRAPHS.items()}
_SEEN: dict[str, str] = {}
"""The words behind each hash, once met. Searching a file for them is quicker than hashing its lines."""
PROMPT_BLOCKS = (
    "continuation-banner",
    "preflight-intro",
    "checkout-intro",
    "resume-rules",
    "stop-conditions",
    "prohibitions",
)
BLOCKS: Mapping[str, Sequence[str]] = {
    "CONTINUATION-PROMPT.md": PROMPT_BLOCKS,
    "decisions.md": ("decisions-note",),
}
"""The paragraphs of each file of a package that has any."""


def extract_prose(text: str, names: Iterable[str]) -> dict[str, str]:
    """Those of the Node program's paragraphs that stand in ``text`` with the right hash."""
    text, wanted = normalise_newlines(text), list(names)
    found = {name: _SEEN[name] for name in wanted if name in _SEEN and f"\n{_SEEN[name]}" in text}
    if len(found) == len(wanted):
        return found
    data = text.encode()
    starts = set(accumulate(map(len, data.splitlines(keepends=True)), initial=0))
    for name in set(wanted) - found.keys():
        size, sha256 = _PARAGRAPHS[name].exact
        for start in starts:
            if start + size in starts and hashlib.sha256(data[start : start + size]).hexdigest() == sha256:
                found[name] = _SEEN[name] = data[start : start + size].decode()
                break
    return found


def prose_to_render(text: str, names: Iterable[str]) -> Prose:
    """The wording to render with: the Node program's where ``text`` has it, and ours for the rest."""
    return {**OWN_PROSE, **extract_prose(text, names)}


def prose_to_compare(text: str, names: Sequence[str]) -> Prose:
    """The wording to compare with. A paragraph that a formatter has laid out anew comes normalised."""
    foreign = [name for name in names if OWN_PROSE[name] not in text]
    found = extract_prose(text, foreign) if foreign else {}
    if len(found) < len(foreign):
        lines = list(map(normalise_line, text.split("\n")))
        normalised, starts = "".join(lines), set(accumulate(map(len, lines), initial=0))
        for name in set(foreign) - found.keys():
            size, sha256 = _PARAGRAPHS[name].normalised
            for words in (normalised[start : start + size] for start in starts):
                if hashlib.sha256(words.encode()).hexdigest() == sha256:
                    found[name] = f"{words}\n"
    return {**OWN_PROSE, **found}


def find_project_prose(layout: Layout, *file_names: str) -> dict[str, str]:
    """Those of the Node program's paragraphs that any package has in its files of these names."""
    found: dict[str, str] = {}
    reader = Reader(layout)
    for place, file_name in product(find_places(reader), file_names):
        if wanted := set(BLOCKS[file_name]) - found.keys():
            with suppress(InvalidAuthority):
                found |= extract_prose(layout.read_text(f"{place.folder}/{file_name}", strict=False), wanted)
    return found


def prose_finder(layout: Layout) -> ProseFinder:
    """Searches the project's prompts, at most once, for the Node program's fixed paragraphs."""
    return cache(lambda: find_project_prose(layout, "CONTINUATION-PROMPT.md"))
