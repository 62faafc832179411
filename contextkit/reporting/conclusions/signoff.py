"""Whether a scope is signed off, and whether that still holds."""

from typing import NamedTuple

from contextkit.analysis.project import Project
from contextkit.evidence.signoff import doubts_since, unreadable_signoffs, verify
from contextkit.memory.loading import Scope
from contextkit.memory.models.times import clock
from contextkit.support.text import plural


class SignoffState(NamedTuple):
    """``word`` is "none", "holds", "changed since", "unreadable", or "signed" in a view of the past."""

    word: str
    sentence: str
    changes: tuple[str, ...] = ()


def signoff_state(project: Project, scope: Scope) -> SignoffState:
    """The state of the scope's latest sign-off."""
    records = project.judge.records(scope)
    if not records.signoffs:
        if lost := tuple(map(str, unreadable_signoffs(project.judge, scope))):
            return SignoffState("unreadable", "A sign-off could not be read", lost)
        return SignoffState("none", "Not signed off")
    signoff = records.signoffs[-1].record
    when = clock(signoff.at, project.timezone)
    sentence = f"Signed off by {signoff.predicate.actor} on {when}{signoff.commit_words}"
    if project.snapshot.as_of or not (found := verify(project.judge, scope, project.now)):
        return SignoffState("signed", f"{sentence}. Whether it still held at that time is not known")
    if found.holds:
        since = len(doubts_since(project.judge, scope, signoff, project.now))
        later = f", but {plural(since, 'doubt')} came since" if since else ""
        return SignoffState("holds", f"{sentence}, and that still holds{later}")
    return SignoffState("changed since", f"{sentence}, but that no longer holds", found.changes)
