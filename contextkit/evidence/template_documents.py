"""The documents that a new package starts with. Until someone fills one in, it proves nothing."""

import re

from contextkit.memory.projections.prose import prose_to_render

_DOCUMENTS = {
    "prd.md": (
        "PRD/PDR",
        "Problem",
        "Goals",
        "Users / Jobs",
        "Non-goals",
        "Success metrics",
        "Open questions",
    ),
    "spec.md": (
        "SPEC",
        "Executive summary",
        "Current architecture",
        "Proposed design",
        "Interfaces / contracts",
        "Data flow",
        "Impact analysis",
        "Test plan",
        "Development sequence",
    ),
}
SEEDED = (*_DOCUMENTS, "decisions.md")
_TABLE = "| Decision | Status | Relevance |\n| --- | --- | --- |\n"


def seeds(title: str) -> dict[str, bytes]:
    """The two documents that a person is to fill in."""
    return {
        name: (f"# {kind} — {title}\n\n" + "".join(f"## {heading}\n\n" for heading in headings)).encode()
        for name, (kind, *headings) in _DOCUMENTS.items()
    }


def decisions_seed(title: str, note: str) -> bytes:
    """``decisions.md``, with its fixed ``note`` and an empty table."""
    return f"# Decisions — {title}\n\n{note}\n{_TABLE}".encode()


def is_seed(name: str, text: str) -> bool:
    """Whether a package's document has only its seeded words below the title, however they are laid out."""
    title, _, body = text.lstrip().partition("\n")
    if name in _DOCUMENTS:
        fixed = [" ".join(_DOCUMENTS[name][1:])]
    else:
        note = prose_to_render(text, ["decisions-note"])["decisions-note"]
        fixed = [note, note + _TABLE]
    return title.startswith("# ") and _words(body) in map(_words, fixed)


def _words(text: str) -> list[str]:
    return re.findall(r"[^\W_]+", text)
