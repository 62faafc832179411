"""Works out which projections of a scope to write, and keeps the hand edits that they would replace."""

from pathlib import Path

from contextkit.memory.changes import FileChanges, edited_copy, present_bytes, still_to_create
from contextkit.memory.loading.layout import Layout
from contextkit.memory.loading.scopes import Scope
from contextkit.memory.projections import package
from contextkit.memory.projections.prose import (
    OWN_PROSE,
    PROMPT_BLOCKS,
    Prose,
    ProseFinder,
    extract_prose,
    find_project_prose,
)
from contextkit.support.text import as_text


def render(scope: Scope, prose: Prose) -> dict[str, bytes]:
    """Each projection by its path in the scope. The board is last, so it is stale while any other is."""
    definition, state, manifest, store = scope.definition, scope.state, scope.manifest, scope.store
    texts = {}
    if definition and state and manifest and store:
        texts[package.INDEX] = package.render_index(definition, state, package.status_counts(store.tasks))
        if _has_prompt(scope):
            texts[package.PROMPT] = package.render_prompt(definition, state, manifest, store, prose)
    if store:
        texts[scope.board_file] = package.render_tasks(store.scope_ref, store.revision, store.tasks)
    return {name: text.encode() for name, text in texts.items()}


def outdated(layout: Layout, scope: Scope, find_prose: ProseFinder | None = None) -> dict[Path, bytes]:
    """The projections to write. Without ``find_prose``, an intact prompt saves the search."""
    folder, prose = Path(scope.place.folder), {**OWN_PROSE, **(find_prose() if find_prose else {})}
    prompt = present_bytes(layout, folder / package.PROMPT) if _has_prompt(scope) else None
    text = as_text(prompt or b"")
    if prompt is not None and not all(prose[name] in text for name in PROMPT_BLOCKS):
        kept = extract_prose(text, PROMPT_BLOCKS)
        if not (find_prose or all(name in kept or OWN_PROSE[name] in text for name in PROMPT_BLOCKS)):
            prose |= find_project_prose(layout, package.PROMPT)
        prose |= kept
    return {
        folder / name: data
        for name, data in render(scope, prose).items()
        if data != (prompt if name == package.PROMPT else present_bytes(layout, folder / name))
    }


def refresh(layout: Layout, before: Scope, writes: FileChanges, fresh: dict[Path, bytes]) -> None:
    """Add a scope's ``fresh`` projections to the writes, with a copy of each one that may have been edited.

    Unless an authority changes, a current file stays as a formatter or a checkout has saved it.
    """
    changes_authority, drifts = bool(writes.files), {}
    # Most often each file is just as the last write left it, and then none needs a closer look.
    if fresh and (not changes_authority or outdated(layout, before)):
        from contextkit.memory.projections.drift import scope_drift  # 4 ms, which most moves save.

        drifts = {drift.path: drift for drift in scope_drift(layout, before)}
    for path, data in fresh.items():
        drift, is_prompt = drifts.get(layout.show(path)), path.name == package.PROMPT
        texts = (present_bytes(layout, path), data) if is_prompt else (b"", b"")
        was_own, is_own = ({n for n in PROMPT_BLOCKS if OWN_PROSE[n] in as_text(text)} for text in texts)
        if drift and drift.state == "current" and not changes_authority and not was_own - is_own:
            continue
        writes.files[path] = data
        if drift and drift.needs_copy:
            keep_copy(layout, path, writes)
        if is_own - was_own:
            writes.warn(render_hint(before.id))


def keep_copy(layout: Layout, path: Path, writes: FileChanges) -> None:
    """Save a generated file beside itself before it is replaced, and say where it ends up."""
    data = present_bytes(layout, path)
    copy = edited_copy(path, data)
    writes.new_files |= still_to_create(layout, {copy: data})
    moved = (new / copy.relative_to(old) for old, new in writes.moves.items() if copy.is_relative_to(old))
    where = layout.show(next(moved, copy))
    writes.warn(f"{path.name} did not match its sources, and was rebuilt. Its text is kept in {where}")


def render_hint(workflow_id: str) -> str:
    """What to tell a user whose prompt we wrote in our own wording."""
    return (
        f"{package.PROMPT} is in our own wording, which the Node program's validator rejects. "
        f"If you use that program, run `node cdx.mjs workflow render {workflow_id}`"
    )


def is_behind(layout: Layout, scope: Scope, revision: int, *, of_state: bool) -> bool:
    """Whether the last write of the state, or else of the store, was cut off before its projections.

    For the store only the board tells: the Node program leaves the other two stale after a task write.
    """
    labels = {package.INDEX: "**Revision:**"} if of_state else {scope.board_file: "\nRevision:"}
    if of_state and _has_prompt(scope):
        labels[package.PROMPT] = "**Workflow revision:**"
    return any(
        f"{label} {revision}\n" not in as_text(present_bytes(layout, Path(scope.place.folder, name)))
        for name, label in labels.items()
    )


def _has_prompt(scope: Scope) -> bool:
    """Before 4.0.3 the prompt was optional, and was never generated again."""
    return scope.manifest is not None and scope.manifest.schema_version > 1
