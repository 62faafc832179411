"""Creates a workflow package, under the project lock so that no id is given out twice."""

import re
from collections.abc import Iterable, Mapping
from contextlib import suppress
from dataclasses import dataclass, replace
from datetime import datetime
from functools import partial

from contextkit.loading.cycles import find_cycles
from contextkit.loading.discovery import Place, find_places, owner_folders
from contextkit.loading.layout import Layout, StrPath, find_layout
from contextkit.loading.parsing import parse_model
from contextkit.loading.reader import Reader
from contextkit.models.findings import InvalidAuthority
from contextkit.models.workflows import WorkflowDefinition
from contextkit.projections.prose import OWN_PROSE, borrow_prose
from contextkit.writer import inputs, views
from contextkit.writer.commit import Writes, commit
from contextkit.writer.locks import WAIT_SECONDS, project_lock
from contextkit.writer.new_package import owner_field, package_files, planned_waves
from contextkit.writer.owners import find_owner
from contextkit.writer.refusals import Refused
from contextkit.writer.result import Result
from contextkit.writer.serialise import Document
from contextkit.writer.task_rules import waiting_for

_NUMBER = re.compile(r"(?:WF-|(?=[0-9]{4}-))([0-9]{4,})(?:-|$)")
"""A 3.x folder has no prefix, and keeps its number when it is migrated."""


@dataclass(frozen=True)
class _Known:
    """What an existing package takes up. Its folder's name counts even if nothing in it can be read."""

    place: Place
    definition: WorkflowDefinition | None

    @property
    def numbers(self) -> set[int]:
        names = (self.place.name, self.definition.id if self.definition else "")
        return {int(match[1]) for name in names if (match := _NUMBER.match(name))}

    @property
    def slug(self) -> str:
        return self.definition.slug if self.definition else self.place.name.split("-", 2)[-1]


def create_workflow(
    root: StrPath | None,
    slug: str,
    *,
    id: str | None = None,
    title: str | None = None,
    objective: str | None = None,
    owner: str | None = None,
    included: Iterable[str] = (),
    excluded: Iterable[str] = (),
    acceptance: Iterable[str] = (),
    dependencies: Iterable[str] = (),
    waves: Iterable[str | Mapping[str, object]] = (),
    now: datetime | None = None,
    wait: float = WAIT_SECONDS,
) -> Result:
    """Create a workflow. It is neutral unless ``owner`` names an existing business or operation.

    The title defaults to the slug, and the objective to the title. The new id is the result's ``scope``.
    """
    slug = inputs.slug(slug)
    if id is not None and not re.fullmatch(r"WF-[0-9]{4,90}", inputs.text("id", id)):
        inputs.invalid("id", f"should look like WF-0007, not {id!r:.60}")
    title = slug if title is None else inputs.line("title", title)
    fields: Document = {
        "id": id,
        "slug": slug,
        "title": title,
        "objective": title if objective is None else inputs.text("objective", objective),
        "scope": {
            "included": inputs.distinct("included", included, inputs.line),
            "excluded": inputs.distinct("excluded", excluded, inputs.line),
        },
        "acceptance": inputs.distinct("acceptance", acceptance, inputs.line),
        "dependencies": inputs.distinct("dependencies", dependencies, inputs.line),
        "structure": {"mode": "workflow", "waves": planned_waves(waves)},
    }
    layout = find_layout(root)
    result = commit(layout, project_lock(layout), partial(_decide, layout, fields, owner, now), wait)
    return replace(result, warnings=(*result.warnings, *_rivals(layout, result)))


def _decide(
    layout: Layout, fields: Document, owner: str | None, now: datetime | None, writes: Writes
) -> Result:
    reader = Reader(layout)
    places = find_places(reader, owner_folders(reader))
    known = [_Known(place, _definition(layout, place)) for place in places if place.kind == "workflow"]
    if hidden := [finding for finding in reader.findings if finding.code == "unreadable-folder"]:
        raise InvalidAuthority(hidden)  # Any id could be taken in there.
    name = fields["id"] or f"WF-{max((n for other in known for n in other.numbers), default=0) + 1:04}"
    for other in known:
        if int(name[3:]) in other.numbers or other.slug == fields["slug"]:
            taken = f"slug {other.slug}" if other.slug == fields["slug"] else f"id {name}"
            raise Refused("duplicate", f"the {taken} is taken by {layout.show(other.place.folder)}")
    active, done = layout.memory / "workflows", layout.memory / "workflows" / "done"
    if owner is not None:
        owner, home = find_owner(layout, owner, "BIZ", "OP")
        active, done = home / "workflows", home / "done"
    prose = {
        **OWN_PROSE,
        **views.lender(layout)(),
        **borrow_prose(layout, "decisions.md", ["decisions-note"]),
    }
    try:
        chosen = fields | {"id": name, "owner": owner_field(owner)}
        definition, files = package_files(chosen, inputs.moment(now), prose)
    except InvalidAuthority as problem:
        raise Refused("invalid_input", str(problem)) from None
    links = {other.definition.id: other.definition.dependencies for other in known if other.definition}
    if waiting_for(links, name).intersection(definition.dependencies):
        raise Refused("bad_dependency", f"dependencies: {name} would wait for itself, in a cycle")
    if cycles := find_cycles({wave.id: wave.depends_on for wave in definition.structure.waves}):
        raise Refused("bad_dependency", f"waves: {', '.join(cycles[0])} would wait for each other in a cycle")
    folder = active / f"{name}-{definition.slug}"
    writes.folders += [active, done]
    writes.new_folders[folder] = files
    unknown = [
        f"the dependency {d!r} is not the id of a workflow" for d in definition.dependencies if d not in links
    ]
    return Result(
        name, layout.show(folder), 0, True, "backlog", "intake", written=tuple(files), warnings=tuple(unknown)
    )


def _definition(layout: Layout, place: Place) -> WorkflowDefinition | None:
    for folder in (place.folder, place.twin, place.folder):
        with suppress(InvalidAuthority):
            return parse_model(layout.read_bytes(f"{folder}/workflow.json"), WorkflowDefinition, "")
    return None


def _rivals(layout: Layout, created: Result) -> list[str]:
    """The Node program creates without a lock, so it may have taken the same id meanwhile."""
    reader, own_name = Reader(layout), created.path.rpartition("/")[2]
    return [
        f"another program gave the id {created.scope} to {layout.show(place.folder)} at the same time"
        for place in find_places(reader, owner_folders(reader))
        if place.name.startswith(f"{created.scope}-") and place.name != own_name
    ]
