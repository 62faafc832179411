"""``SESSIONS.md`` and ``DELIBERATIONS.md``."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

from contextkit.memory.loading.notes import read_deliberations, read_sessions
from contextkit.memory.loading.reader import Filed, Reader
from contextkit.memory.models.notes import Deliberation, Note
from contextkit.memory.projections.comparing import EITHER_SIDE, Comparison, is_same
from contextkit.memory.projections.normalised_markdown import normalise_line
from contextkit.memory.projections.package import table_head, table_row
from contextkit.memory.projections.prose import Prose, prose_to_compare, prose_to_render

_BADGES = {"resolved": "\u2705 resolved", "unresolved": "\u2696\ufe0f unresolved"}
_NO_BADGE = "· —"


def index_head(heading: str, note: str) -> str:
    """The first six lines of a Markdown index, around its fixed note."""
    return f"# {heading}\n\n> \u26a0\ufe0f  **AUTO-GENERATED FILE — DO NOT EDIT BY HAND**.\n{note}\n"


@dataclass(frozen=True)
class NoteIndex:
    """The format of one of the two lists."""

    folder: str
    heading: str
    hint: str
    verb: str
    columns: tuple[str, ...]
    read: Callable[[Reader], Sequence[Filed[Note]]]

    def render(self, notes: Sequence[Note], existing: str) -> str:
        """The file as the Node program would write it."""
        rows = [self._row(note, note.index_title, _badge(note)) for note in _newest_first(notes)]
        return self._page(rows, prose_to_render(existing, [f"{self.folder}-note"]))

    def compare(self, notes: Sequence[Note], text: str) -> Comparison:
        """Stale when it only lacks notes or shows an earlier status; edited on any other difference."""
        lines, rows, behind = set(map(normalise_line, text.split("\n"))), [], 0
        for note in _newest_first(notes):
            badges = [_badge(note), *_BADGES.values(), _NO_BADGE]
            titles = (note.index_title, note.title)
            forms = ((badge, self._row(note, title, badge)) for badge in badges for title in titles)
            badge, row = next((form for form in forms if normalise_line(form[1]) in lines), (None, ""))
            rows += [row] if row else []
            behind += badge != _badge(note)
        if not is_same(text, self._page(rows, prose_to_compare(text, [f"{self.folder}-note"]))):
            return Comparison("edited", EITHER_SIDE, self.render(notes, text))
        if behind:
            return Comparison("stale", f"is behind on {behind} of {len(notes)} notes")
        return Comparison("current")

    def _row(self, note: Note, title: str, badge: str) -> str:
        status = [badge] if "Status" in self.columns else []
        link = f"[{note.id}.md]({self.folder}/{note.id}.md)"
        return table_row(f"{note.number:02d}", note.date, *status, title, link)

    def _page(self, rows: list[str], prose: Prose) -> str:
        head = f"{index_head(self.heading, prose[f'{self.folder}-note'])}{self.hint}\n\n"
        if not rows:
            return f"{head}_(No {self.folder} {self.verb} yet.)_\n"
        total = f"Total {self.verb} {self.folder}: **{len(rows)}** (newest first).\n\n"
        return head + total + table_head(*self.columns) + "".join(rows)


_SESSIONS = NoteIndex(
    "sessions",
    "Session History",
    "Register a new session with `/log-session`.",
    "registered",
    ("#", "Date", "Title", "File"),
    read_sessions,
)
_DELIBERATIONS = NoteIndex(
    "deliberations",
    "Deliberation History",
    "Open a new deliberation with `/debate <question>`.",
    "recorded",
    ("#", "Date", "Status", "Question", "File"),
    read_deliberations,
)
NOTE_INDEXES = {"SESSIONS.md": _SESSIONS, "DELIBERATIONS.md": _DELIBERATIONS}


def _newest_first(notes: Sequence[Note]) -> list[Note]:
    return sorted(notes, key=lambda note: (note.number, note.date), reverse=True)


def _badge(note: Note) -> str:
    return _BADGES.get(note.status, _NO_BADGE) if isinstance(note, Deliberation) else _NO_BADGE
