"""Creates a workflow package, under the project lock so that no id is given out twice."""

from collections.abc import Iterable, Mapping
from contextlib import suppress
from dataclasses import replace
from datetime import datetime
from functools import partial

from contextkit.evidence.template_documents import decisions_seed, seeds
from contextkit.memory import ids
from contextkit.memory.loading.cycles import find_cycles
from contextkit.memory.loading.discovery import Place, find_places
from contextkit.memory.loading.layout import Layout, StrPath, find_layout
from contextkit.memory.loading.parsing import parse_model
from contextkit.memory.loading.reader import Reader
from contextkit.memory.models.findings import InvalidAuthority
from contextkit.memory.models.times import format_instant
from contextkit.memory.models.workflows import WorkflowDefinition
from contextkit.memory.new_scopes import owner_field, package_files
from contextkit.memory.projections import updates
from contextkit.memory.projections.prose import BLOCKS, OWN_PROSE, PROMPT_BLOCKS, find_project_prose
from contextkit.memory.serialise import Document
from contextkit.support.refusals import Refused
from contextkit.writer import inputs
from contextkit.writer.core.locks import WAIT_SECONDS, project_lock
from contextkit.writer.owners import find_owner
from contextkit.writer.result import Result, Writes, commit_writes
from contextkit.writer.rules.tasks import dependants_of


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
    """Create a workflow package, in phase `intake` and with no tasks.

    Args:
        root: The project's folder, or None for the nearest one.
        slug: A short name of a-z, 0-9 and hyphens, which no other workflow has.
        id: A free id such as `WF-0007`. By default, the one after the highest.
        title: By default, the slug.
        objective: By default, the title.
        owner: The id or slug of a business or an operation. By default the workflow is neutral.
        included: What is in scope.
        excluded: What is left out.
        acceptance: The workflow's acceptance criteria.
        dependencies: The ids of workflows that it waits for.
        waves: Its stages: titles, which follow each other, or objects as `workflow.json` stores them.
        now: The time of the change, with a time zone. By default, the present.
        wait: How many seconds to wait for a busy lock.

    Returns:
        A `Result` with the new `id` and `path`.

    Example:
        >>> writer.create_workflow(root, "gift-cards", title="Gift cards").path
        'contextkit/memory/workflows/WF-...-gift-cards'
    """
    slug = inputs.slug(slug)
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
        "structure": {"mode": "workflow", "waves": _waves(waves)},
    }
    layout = find_layout(root)
    result = commit_writes(layout, project_lock(layout), partial(_plan, layout, fields, owner, now), wait)
    return replace(result, warnings=(*result.warnings, *_id_clashes(layout, result)))


def _plan(layout: Layout, fields: Document, owner: str | None, now: datetime | None) -> Writes:
    reader = Reader(layout)
    places = [place for place in find_places(reader) if place.kind == "workflow"]
    known = {place: _definition(layout, place) for place in places}
    links = {other.id: other.dependencies for other in known.values() if other}
    name = ids.allocate(layout, "WF", fields["id"], links)  # A walk may miss a package that is moving.
    for place, other in known.items():
        if fields["slug"] == (other.slug if other else place.name.split("-", 2)[-1]):
            raise Refused("duplicate", f"the slug {fields['slug']} is taken by {layout.show(place.folder)}")
    active, done = layout.memory / "workflows", layout.memory / "workflows" / "done"
    if owner is not None:
        owner, home = find_owner(layout, owner, "business", "operation")
        active, done = home / "workflows", home / "done"
    prose = {**OWN_PROSE, **find_project_prose(layout, *BLOCKS)}
    at = format_instant(inputs.moment(now))
    store = {"scopeRef": name, "revision": 0, "tasks": [], "events": []}
    try:
        chosen = fields | {"id": name, "owner": owner_field(owner), "createdAt": at, "updatedAt": at}
        definition, files = package_files(chosen, {"updatedAt": at}, store, prose)
    except InvalidAuthority as problem:
        raise Refused("invalid_input", str(problem)) from None
    if dependants_of(links, name).intersection(definition.dependencies):
        raise Refused("bad_dependency", f"dependencies: {name} would wait for itself, in a cycle")
    if cycles := find_cycles({wave.id: wave.depends_on for wave in definition.structure.waves}):
        raise Refused("bad_dependency", f"waves: {', '.join(cycles[0])} would wait for each other in a cycle")
    files["decisions.md"] = decisions_seed(fields["title"], prose["decisions-note"])
    files |= seeds(fields["title"]) | {"reports/.gitkeep": b""}
    folder = active / f"{name}-{definition.slug}"
    result = Result(name, layout.show(folder), status="backlog", phase="intake", owner=owner)
    writes = Writes(result, folders=[active, done], new_folders={folder: files})
    for needed in definition.dependencies:
        if needed not in links:
            writes.warn(f"the dependency {needed!r} is not the id of a workflow")
    if any(prose[block] == OWN_PROSE[block] for block in PROMPT_BLOCKS):
        writes.warn(updates.render_hint(name))
    return writes


def _definition(layout: Layout, place: Place) -> WorkflowDefinition | None:
    for folder in (place.folder, place.other_folder, place.folder):
        with suppress(InvalidAuthority):
            return parse_model(layout.read_bytes(f"{folder}/workflow.json"), WorkflowDefinition, "")
    return None


def _id_clashes(layout: Layout, created: Result) -> list[str]:
    """The Node program creates without a lock, so it may have taken the same id meanwhile."""
    reader, own_name = Reader(layout), created.path.rpartition("/")[2]
    return [
        f"another program gave the id {created.scope} to {layout.show(place.folder)} at the same time"
        for place in find_places(reader)
        if place.name.startswith(f"{created.scope}-") and place.name != own_name
    ]


def _waves(waves: Iterable[str | Mapping[str, object]]) -> list[Document]:
    """Waves as they are stored. A bare title becomes a wave that follows the one before."""
    if isinstance(waves, str | Mapping) or not isinstance(waves, Iterable):
        inputs.invalid("waves", "should be a list of titles or of objects")
    planned: list[Document] = []
    for number, wave in enumerate(waves, 1):
        if isinstance(wave, Mapping):
            planned.append(dict(wave))
        else:
            title, after = inputs.line(f"waves[{number - 1}]", wave), [w.get("id") for w in planned[-1:]]
            planned.append({"id": f"W{number}", "title": title, "gate": f"G-W{number}", "dependsOn": after})
    return planned
