"""Creates a workflow package, under the project lock so that no id is given out twice."""

import os
import re
from collections.abc import Iterable, Mapping
from contextlib import suppress
from dataclasses import dataclass, replace
from datetime import datetime
from pathlib import Path

from contextkit.loading.cycles import find_cycles
from contextkit.loading.discovery import Place, find_places, owner_folders, owner_id
from contextkit.loading.layout import Layout, StrPath, find_layout
from contextkit.loading.parsing import parse_model
from contextkit.loading.reader import Reader
from contextkit.models.findings import InvalidAuthority
from contextkit.models.workflows import WorkflowDefinition
from contextkit.projections.prose import OWN_PROSE, borrow_prose
from contextkit.writer import inputs, views
from contextkit.writer.commit import Writes, commit
from contextkit.writer.locks import WAIT_SECONDS, project_lock
from contextkit.writer.new_package import package_files, planned_waves
from contextkit.writer.refusals import Refused
from contextkit.writer.result import Result
from contextkit.writer.task_rules import Document, leads_to

_NUMBER = re.compile(r"WF-([0-9]{4,})(?:-|$)")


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
    """Create a workflow. It is neutral unless ``owner`` is the id of an existing business or operation.

    The title defaults to the slug, and the objective to the title. The new id is the result's ``scope``.
    """
    if not re.fullmatch(r"[a-z0-9][a-z0-9-]{0,60}", inputs.text("slug", slug)):
        inputs.invalid("slug", f"should be up to 61 of a-z, 0-9 and inner hyphens, not {slug!r:.80}")
    if id is not None and not re.fullmatch(r"WF-[0-9]{4,90}", inputs.text("id", id)):
        inputs.invalid("id", f"should look like WF-0007, not {id!r:.60}")
    if owner is not None and owner_id(inputs.text("owner", owner)) != owner:
        inputs.invalid("owner", f"should look like BIZ-0001 or OP-0001, not {owner!r:.60}")
    title = slug if title is None else inputs.line("title", title)
    kind = "none" if owner is None else "business" if owner.startswith("BIZ") else "operation"
    fields: Document = {
        "id": id,
        "slug": slug,
        "title": title,
        "objective": title if objective is None else inputs.text("objective", objective),
        "owner": {"id": owner, "kind": kind},
        "scope": {
            "included": inputs.distinct("included", included, inputs.line),
            "excluded": inputs.distinct("excluded", excluded, inputs.line),
        },
        "acceptance": inputs.distinct("acceptance", acceptance, inputs.line),
        "dependencies": inputs.distinct("dependencies", dependencies, inputs.line),
        "structure": {"mode": "workflow", "waves": planned_waves(waves)},
    }
    layout = find_layout(root)
    result = commit(layout, project_lock(layout), lambda writes: _decide(layout, fields, now, writes), wait)
    return replace(result, warnings=(*result.warnings, *_rivals(layout, result)))


def _decide(layout: Layout, fields: Document, now: datetime | None, writes: Writes) -> Result:
    reader = Reader(layout)
    owners = owner_folders(reader)
    known = [_Known(p, _definition(layout, p)) for p in find_places(reader, owners) if p.kind == "workflow"]
    if hidden := [finding for finding in reader.findings if finding.code == "unreadable-folder"]:
        raise InvalidAuthority(hidden)  # Any id could be taken in there.
    name = fields["id"] or f"WF-{max((n for other in known for n in other.numbers), default=0) + 1:04}"
    for other in known:
        if int(name[3:]) in other.numbers or other.slug == fields["slug"]:
            taken = f"slug {other.slug}" if other.slug == fields["slug"] else f"id {name}"
            raise Refused("duplicate", f"the {taken} is taken by {layout.show(other.place.folder)}")
    active, done = _roots(layout, owners, fields["owner"]["id"])
    prose = {
        **OWN_PROSE,
        **views.lender(layout)(),
        **borrow_prose(layout, "decisions.md", ["decisions-note"]),
    }
    try:
        definition, files = package_files(fields | {"id": name}, inputs.moment(now), prose)
    except InvalidAuthority as problem:
        raise Refused("invalid_input", str(problem)) from None
    links = {other.definition.id: other.definition.dependencies for other in known if other.definition}
    if leads_to(links, definition.dependencies, name):
        raise Refused("bad_dependency", f"dependencies: {name} would wait for itself, in a cycle")
    if cycles := find_cycles({wave.id: wave.depends_on for wave in definition.structure.waves}):
        raise Refused("bad_dependency", f"waves: {', '.join(cycles[0])} would wait for each other in a cycle")
    folder = active / f"{name}-{definition.slug}"
    writes.folders += [active, done]
    writes.new_folders[folder] = files
    unknown = [f"the dependency {d!r} names no workflow" for d in definition.dependencies if d not in links]
    return Result(
        name, layout.show(folder), 0, True, "backlog", "intake", written=tuple(files), warnings=tuple(unknown)
    )


def _definition(layout: Layout, place: Place) -> WorkflowDefinition | None:
    for folder in (place.folder, place.twin, place.folder):
        with suppress(InvalidAuthority):
            return parse_model(layout.read_bytes(f"{folder}/workflow.json"), WorkflowDefinition, "")
    return None


def _roots(layout: Layout, owners: list[os.DirEntry[str]], owner: str | None) -> tuple[Path, Path]:
    if owner is None:
        return layout.memory / "workflows", layout.memory / "workflows" / "done"
    area = layout.memory / ("business" if owner.startswith("BIZ") else "operations")
    for folder in map(Path, owners):
        if folder.parent == area and owner_id(folder.name) == owner:
            return folder / "workflows", folder / "done"
    message = f"owner: there is no {owner} in {layout.show(area)}. Create it first, or leave the owner out"
    raise Refused("not_found", message)


def _rivals(layout: Layout, created: Result) -> list[str]:
    """The Node program creates without a lock, so it may have taken the same id meanwhile."""
    reader, own_name = Reader(layout), created.path.rpartition("/")[2]
    return [
        f"another program gave the id {created.scope} to {layout.show(place.folder)} at the same time"
        for place in find_places(reader, owner_folders(reader))
        if place.name.startswith(f"{created.scope}-") and place.name != own_name
    ]
