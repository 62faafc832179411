"""Reads decision records without our front matter: 3.x's, and those of adr-tools, MADR and log4brains."""

import re
from collections.abc import Iterator
from itertools import takewhile
from typing import Any
from urllib.parse import unquote

from contextkit.memory.loading.markdown import first_heading
from contextkit.memory.models.decisions import Decision, Stage
from contextkit.memory.models.ids import decision_id

_TITLE_PREFIX = re.compile(
    r"\A(?:\[?ADR[-_ ]?[0-9]+\]?[\s.:·—–-]*|[0-9]{1,5}(?:[.:] | [·—–-] )|0[0-9]+ )", re.IGNORECASE
)

_WORDS: dict[Stage, str] = {
    "retired": "super[sc]e+ded|deprecated|rejected|obsoleted?|withdrawn|abandoned|retired"
    "|reverted|replaced|declined|dead|not (?:accepted|approved|adopted)"
    "|substitu[ií]d[oa]|superad[oa]|obsolet[oa]|rejeitad[oa]|depreciad[oa]|descontinuad[oa]|revogad[oa]",
    "accepted": "accepted|approved|adopted|implemented|decided|active|aceit[oa]|aprovad[oa]",
    "proposed": "proposed|draft|pending|rfc|not yet (?:accepted|approved|decided)|propost[oa]|rascunho",
}
_STAGE = re.compile("|".join(rf"\b(?P<{stage}>{words})\b" for stage, words in _WORDS.items()), re.IGNORECASE)
# After its first clause, a line gives a status only as in "Accepted, later superseded by X" or "; rejected".
_LATER_CLAUSE = re.compile(
    r"(?:[-,;:(.·—–→>]|\b(?:now|later|then|but|and))[\s@]{0,9}"
    r"(?:(?:this \w+ |it )?(?:is|was|has been) )?(?:(?:now|later|since) )?"
    r"(\w+)(?= (?:by|on|in favou?r|por|pel[oa]|em)\b|\s{0,9}(?:[0-9).]|\Z))",
    re.IGNORECASE,
)
_PARTLY = re.compile(r"\b(?:partial(?:ly)?|partly|in part|parcialmente|em parte)\b", re.IGNORECASE)

_LABEL = "(?:(?:current|decision|adr) )?(?:status|estado|situação)"
_LABELLED = re.compile(rf"(?:\A[^\w]*|[|·] *){_LABEL} *[:|=] *([^·]*)", re.IGNORECASE)
_SECTION = re.compile(rf"[^\w|]*(?:[0-9]+\.? *)?{_LABEL}[ :#]*", re.IGNORECASE)
# "0009" names a record, and so does "9" as a label's whole value; "2 smaller ones" and a date do not.
_BARE_NUMBER = r"(?:0[0-9]{2,4}\b|(?<=[:=][ \"])[0-9]{1,3}(?=[\s\"'\]|.]*\Z))"
_RELATION = re.compile(
    r"\b(?:(?P<old>super[sc]edes|replaces|substitui)"
    r"|(?:super[sc]eded|replaced|substitu[ií]d[oa])[-_ ]?(?:by|por|pel[oa]))"
    rf"[\s:=|\[\"']{{0,9}}(?P<ids>(?:(?:@[0-9]+@|{_BARE_NUMBER})[\s,\"']*(?:(?:and|e) )?)+)",
    re.IGNORECASE,
)
_BANNER = re.compile(r">[\W_]*(superseded|deprecated|obsolete|withdrawn)(?:[.!]|\Z| by\b)", re.IGNORECASE)
_REFERENCE = re.compile(
    r"\[(?P<label>[^\[\]]{0,300})\]\(<?(?P<link>[^()\s>]{1,300})[^()]{0,300}\)"
    r"|\bADR[-_ ]?#?(?P<number>[0-9]{1,5})\b",
    re.IGNORECASE,
)
_EMPHASIS = re.compile(r"~~[^~]*~~|[*`]|(?<![^\W_])_|_(?![^\W_])")
_MOST_LINES, _LONGEST_LINE, _LONGEST_STATUS = 2000, 1000, 50


def plain_decision(record_id: str, text: str, head: dict[str, Any] | None) -> Decision:
    """A record's title, status and links to others. ``head`` is its foreign front matter, if any."""
    fields = {key.lower(): value for key, value in (head or {}).items()}
    body = text.partition("\n---")[2] if head is not None else text
    cited: list[str] = []
    top = [_without_markup(f"{key}: {_joined(value)}", cited) for key, value in fields.items()]
    lines = [_without_markup(line, cited) for line in _prose_lines(body)]
    section = _status_lines(lines)
    said = [*_status_lines([line for line in top if line.startswith("status:")]), *section]
    old: list[str] = []
    new: list[str] = []
    for line, is_status in (*((line, False) for line in (*top, *lines)), *((line, True) for line in said)):
        relations = _RELATION.finditer(line) if is_status else [_RELATION.match(line.lstrip(" >|+-"))]
        is_own = not is_status or _status([line])[1] == "retired"  # Not "section 3 superseded by".
        for relation in () if _PARTLY.search(line) else filter(None, relations):
            found = re.findall("(@?)([0-9]+)@?", relation["ids"])
            ids = [cited[int(number)] if is_cited else f"ADR-{int(number):04}" for is_cited, number in found]
            if relation["old"]:
                old += ids
            elif is_own:
                new += ids
    word, stage = _status([*said, *_banners(lines)])
    successor = next((other for other in new if other and other != record_id), None)
    if successor and stage != "retired":
        word, stage = "Superseded", "retired"
    title = first_heading(body, skip_fences=True) or _joined(fields.get("title"))
    return Decision(
        id=record_id,
        title=_TITLE_PREFIX.sub("", title).strip() or None,
        status="legacy",
        legacy_status=word,
        legacy_stage=stage,
        supersedes=tuple(dict.fromkeys(other for other in old if other and other != record_id)),
        superseded_by=successor,
        text=text,
    )


def _joined(value: object) -> str:
    return ", ".join(map(str, value)) if isinstance(value, list) else str(value or "")


def _prose_lines(body: str) -> Iterator[str]:
    """The lines outside comments and code fences."""
    first, *others = body.split("<!--")
    is_fenced = False
    for line in (first + "".join(part.partition("-->")[2] for part in others)).split("\n")[:_MOST_LINES]:
        if line.lstrip().startswith(("```", "~~~")):
            is_fenced = not is_fenced
        elif not is_fenced:
            yield line[:_LONGEST_LINE]


def _without_markup(line: str, cited: list[str]) -> str:
    """A line without emphasis or struck words. Each reference goes to ``cited``, and ``@position@`` stays."""

    def note(reference: re.Match[str]) -> str:
        link = unquote(reference["link"] or "").partition("#")[0]
        name = reference["number"] or link.rstrip("/").rpartition("/")[2]
        is_foreign = "://" in link and not name.endswith(".md")
        stem = name.removesuffix(".md") if name.endswith(".md") else ""
        label = _REFERENCE.match(reference["label"] or "")
        spelled = decision_id(label["number"]) if label else None
        cited.append(("" if is_foreign else decision_id(name) or stem) or spelled or "")
        return f"@{len(cited) - 1}@"

    return _EMPHASIS.sub("", _REFERENCE.sub(note, line.replace("@", " "))).strip()


def _banners(lines: list[str]) -> list[str]:
    """The word of each quoted notice above the first section, as in ``> Superseded.``"""
    top = takewhile(lambda line: not line.startswith("##"), lines)
    return [banner[1] for line in top if (banner := _BANNER.match(line)) and not _PARTLY.search(line)]


def _status_lines(lines: list[str]) -> list[str]:
    """What stands in the first place that gives a status: a section, a table's column, or a labelled line."""
    for position, line in enumerate(lines):
        if _SECTION.fullmatch(line):
            section: list[str] = []
            for entry in lines[position + 1 :]:
                is_rule = len(entry) > 2 and not entry.strip("-=")
                if entry.startswith("#") or (is_rule and any(section)):
                    break
                section.append(entry)
            return [entry for entry in section if entry.strip("-=|: ")][:_LONGEST_STATUS]
        cells = [cell.strip().lower() for cell in line.split("|")]
        below = [*lines[position + 1 : position + 3], "", ""]
        if "status" in cells and below[0] and not below[0].strip("-|: ") and not _STAGE.search(line):
            return below[1].split("|")[cells.index("status") :][:1]
        if (labelled := _LABELLED.search(line)) and labelled[1].strip(" |"):
            is_cut = labelled[1].rstrip().lower().endswith((" by", " por"))
            return [f"{labelled[1]} {below[0]}" if is_cut else labelled[1]]
    return []


def _status(lines: list[str]) -> tuple[str | None, Stage | None]:
    """The word of the furthest stage that these lines give, or else the first word of a single line."""
    found: dict[str | None, str] = {}
    for line in lines:
        words = re.sub(r"\A(?:[\W0-9_]|status:)*+", "", line, flags=re.IGNORECASE)
        if len({match.lastgroup for match in _STAGE.finditer(words)}) == 3 and re.search("[|/]", words):
            return None, None  # A template's list of choices.
        for clause in (words, *(() if _PARTLY.search(line) else _LATER_CLAUSE.findall(words))):
            match = _STAGE.match(clause)
            if match and not (match.lastgroup == "retired" and _PARTLY.search(line)):
                found.setdefault(match.lastgroup, re.sub("(?<=uper)ce+", "se", match[0]))
    for stage in _WORDS:
        if stage in found:
            return found[stage], stage
    if not lines or _RELATION.match(lines[0]) or "@" in lines[0]:
        return None, None
    first = re.match(r"\W*([^\W0-9]+)(?:\s|\Z|[(.,])", lines[0])
    return first[1] if first else None, None
