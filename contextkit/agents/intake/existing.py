"""Find the work that a request continues, by cited id or by a similar title."""

from dataclasses import replace

from contextkit.agents.intake.envelope import Decided, ExistingWork, WorkItem, because
from contextkit.agents.intake.project_lookup import KnownWork
from contextkit.agents.intake.request import ParsedText
from contextkit.agents.intake.text import topic_words

_NARROWEST_FIRST = ("task", "workflow", "batch", "operation", "business")
_SIMILAR = 0.34
_MOST_SHOWN = 5


def find_existing_work(request: ParsedText, records: KnownWork) -> Decided[ExistingWork]:
    """Return the state of existing work. An incomplete lookup is marked and never allows new work."""
    if not records.found:
        return because(ExistingWork("none"), records.gap)
    verdict = _by_id(request, records) or _by_title(request, records) or _new_or_none(request, records)
    return records.qualify(verdict._replace(value=replace(verdict.value, degraded=bool(records.gap))))


def label(item: WorkItem) -> str:
    """Return the id of an item, with its scope if it is a task."""
    return f"{item.scope}/{item.id}" if item.scope else item.id


def _by_id(request: ParsedText, records: KnownWork) -> Decided[ExistingWork] | None:
    ids = [id for id in request.ids if not id.startswith("ADR-")]
    if not ids:
        return None
    scopes = {id for id in ids if not id.startswith("T-")}
    named = (item for item in records.items if item.id in ids)
    cited = [item for item in named if not item.scope or not scopes or item.scope in scopes]
    known = {item.id for item in cited}
    unknown = tuple(id for id in ids if id not in known)
    if not cited:
        return because(ExistingWork("none", unknown_ids=unknown), f"{', '.join(unknown)} not found", *ids)
    kind = min((item.kind for item in cited), key=_NARROWEST_FIRST.index)
    items = tuple(item for item in cited if item.kind == kind)
    if len(items) > 1:
        work = ExistingWork("ambiguous", items[:_MOST_SHOWN], unknown)
        return because(work, f"the cited ids fit {len(items)} items", *ids)
    item = items[0]
    reopened = item.status != "cancelled" and request.orders("reopen")
    readable = item.status is not None or item.kind == "batch"
    work = ExistingWork(
        "explicit",
        items,
        unknown,
        can_resume=readable and not unknown and (not item.done or reopened),
        requires_explicit_reopen=item.done and not reopened,
    )
    return because(work, f"the request cites {label(item)}" + (f", which is {item.status}" * item.done), *ids)


def _by_title(request: ParsedText, records: KnownWork) -> Decided[ExistingWork] | None:
    scores = {title: _similarity(request.topic, title) for title in {item.title for item in records.items}}
    similar = [item for item in records.items if scores[item.title] >= _SIMILAR]
    if not similar:
        return None
    similar.sort(key=lambda item: (-scores[item.title], item.done))
    items = tuple(similar[:_MOST_SHOWN])
    titles = [item.title for item in items]
    if len(items) == 1:
        work = ExistingWork("inferred", items, requires_explicit_reopen=items[0].done)
        return because(work, f"the title of {label(items[0])} is similar", *titles)
    return because(ExistingWork("ambiguous", items), f"{len(similar)} titles are similar", *titles)


def _similarity(topic: frozenset[str], title: str) -> float:
    """Return the Jaccard index of the subject words. A title quoted whole counts in a request of any size."""
    stems = topic_words(title)
    shared = len(stems & topic)
    if shared < 2 and not (shared and stems == topic):
        return 0
    jaccard = shared / len(stems | topic)
    return max(jaccard, _SIMILAR) if shared == len(stems) else jaccard


def _new_or_none(request: ParsedText, records: KnownWork) -> Decided[ExistingWork]:
    if request.orders("new_work") and not records.gap:
        work = ExistingWork("new", can_create=True)
        return because(work, "something new is ordered and no title is similar")
    return because(ExistingWork("none"), "no id is cited and no title that was read is similar")
