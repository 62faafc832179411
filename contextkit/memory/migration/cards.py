"""The text of a 3.x card. Its front matter is flat ``key: value`` lines, not YAML."""

import re
from dataclasses import dataclass

from contextkit.memory.loading.parsing import refuse, refuse_conflict
from contextkit.memory.models.base import trim

_FENCE = re.compile(r"^[ \t]*---[ \t]*$", re.MULTILINE)
_SECTION = re.compile(r"#{1,6} |\*\*[^*]+(:\*\*|\*\*:|\*\*$)")
_ACCEPTANCE = re.compile(r"[#* ]*acceptance(?: criteria)?(?:[:* ]*$|\**:\**(.*))", re.IGNORECASE)
_FEEDBACK = re.compile(r"^## QA Feedback \(([^)\n]*)\)[ \t]*$", re.MULTILINE)
_ITEM = re.compile(r"(?:[-*+]|[0-9]{1,3}[.)])(?:\s+\[[ xX]?\]|\s|$)(.*)")


@dataclass(frozen=True, slots=True)
class Card:
    """A card, or the ``index.md`` of a workflow, which has the same form."""

    head: str
    body: str
    fields: dict[str, str]
    """By lower-case key."""

    def word(self, key: str) -> str:
        """A one-word value, without the quotes that people add out of habit."""
        return trim(self.fields.get(key, "").strip("\"'"))

    def entries(self, *keys: str) -> list[str]:
        """The entries of comma-separated values, with or without brackets."""
        values = (self.fields.get(key, "") for key in keys)
        bare = (value[1:-1] if value[:1] == "[" and value[-1:] == "]" else value for value in values)
        return [entry for value in bare for part in value.split(",") if (entry := _unquoted(trim(part)))]

    def feedback(self) -> dict[str, str]:
        """What QA wrote on rejecting the card, by the time in its heading."""
        parts = _FEEDBACK.split(self.body)[1:]
        found = {}
        for time, section in zip(parts[::2], parts[1::2], strict=True):
            opening, _, rest = trim(section).partition("\n")
            is_fenced = opening.startswith("```")
            found[time] = trim(rest.partition("\n```")[0] if is_fenced else section.partition("\n## ")[0])
        return found

    def acceptance(self) -> list[str]:
        """The items under the heading for acceptance criteria, ticked or not."""
        items: list[list[str]] = []
        is_inside = is_fenced = is_wrapping = False
        for line in map(trim, self.body.split("\n")):
            was_wrapping, is_wrapping = is_wrapping, False
            if line.startswith(("```", "~~~")):
                is_fenced = not is_fenced
            elif is_fenced or not line:
                continue
            elif _SECTION.match(line) or (line.endswith(":") and _ACCEPTANCE.match(line)):
                heading = _ACCEPTANCE.match(line)
                is_inside = heading is not None
                items += [[heading[1]]] if heading and heading[1] else []
            elif is_inside and (item := _ITEM.match(line)):
                items.append([item[1]])
                is_wrapping = True
            elif was_wrapping:
                items[-1].append(line)
                is_wrapping = True
        return [text for parts in items if (text := trim(" ".join(map(trim, parts))))]


def parse_card(text: str, path: str) -> Card:
    """Split a text with LF line ends into front matter and body, or raise `InvalidAuthority`."""
    refuse_conflict(text, path)
    text = trim(text)
    if not (opening := _FENCE.match(text)):
        return Card("", text, {})
    if not (closing := _FENCE.search(text, opening.end())):
        refuse("invalid-card", path, "its front matter has no closing --- line (truncated?)", 1)
    head = text[opening.end() : closing.start()].strip("\n")
    fields: dict[str, str] = {}
    # A list typed as in YAML, one "- entry" a line, becomes the comma-separated value of its key.
    for line in re.sub(r"\n[ \t]*- ", ",", head).split("\n"):
        key, colon, value = line.partition(":")
        if colon:
            fields[trim(key).lower()] = trim(value)
    return Card(head, trim(text[closing.end() :]), fields)


def _unquoted(text: str) -> str:
    return trim(text[1:-1]) if len(text) > 1 and text[0] == text[-1] and text[0] in "\"'" else text
