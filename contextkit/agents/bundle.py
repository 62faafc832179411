"""The context bundle: what someone needs to read before working on one workflow. Never writes."""

import os
from collections.abc import Iterator, Sequence
from dataclasses import asdict, dataclass
from typing import Any

from contextkit.memory.loading import Scope, Snapshot, load_snapshot
from contextkit.memory.loading.decisions import read_decisions
from contextkit.memory.loading.discovery import find_places
from contextkit.memory.loading.governance import Governance
from contextkit.memory.loading.layout import StrPath
from contextkit.memory.loading.owners import folders_of, read_owners
from contextkit.memory.loading.parsing import parse_json
from contextkit.memory.loading.preferences import GUIDANCE, read_preferences
from contextkit.memory.loading.reader import Filed, Reader
from contextkit.memory.loading.scopes import read_scope
from contextkit.memory.models.base import CLOSED
from contextkit.memory.models.findings import Finding, InvalidAuthority, errors_in
from contextkit.memory.models.owners import Business, Operation
from contextkit.memory.models.tasks import MIGRATED_REPORTS
from contextkit.memory.projections.drift import scope_drift
from contextkit.memory.projections.package import PROMPT
from contextkit.support.errors import UsageError

Json = dict[str, Any]
_Owner = Filed[Business | Operation]

_AUTHORITIES = ("workflow.json", "workflow-state.json", "pipeline/tasks.json", "context-manifest.json")
_DOCUMENTS = {"prd.md": "prd", "spec.md": "spec", "decisions.md": "decisions", PROMPT: "continuation"}


@dataclass(frozen=True, repr=False)
class Bundle:
    """A validated package with its surroundings, as plain JSON values. Paths are project-relative.

    Example:
        >>> from contextkit.bundle import load_bundle
        >>> list(load_bundle(root, "WF-0001").documents)
        ['prd', 'spec', 'decisions', 'continuation']
    """

    dir: str
    definition: Json
    state: Json
    tasks: Json
    manifest: Json
    documents: dict[str, str | None]
    reports: list[Json]
    diagnostics: list[Json]
    historical: bool
    """Whether the workflow itself is finished or inactive."""
    owner: Json | None
    business: Json | None
    """The business that an owning operation is confirmed for. A suggestion does not count."""
    decisions: list[Json]
    dependencies: list[Json]
    preferences: Json
    omitted: list[str]
    """The historical items that were left out."""
    unreadable: list[str]
    """Files that may bear on the work but could not be read. The bundle is incomplete if there are any."""

    def to_json(self) -> Json:
        """What ``workflow load --json`` prints.

        Returns:
            A dict with the bundle's attributes as keys.

        Example:
            >>> from contextkit.bundle import load_bundle
            >>> list(load_bundle(root, "WF-0001").to_json())[:3]
            ['dir', 'definition', 'state']
        """
        return asdict(self)


def load_bundle(
    root: StrPath | None, workflow: StrPath, *, history: bool = False, all_reports: bool = False
) -> Bundle:
    """Gather what someone has to read before working on a workflow.

    Args:
        root: The project's folder; None for the nearest one from the working directory upward.
        workflow: The workflow's id, slug or folder.
        history: Add superseded decisions, finished dependencies and migration records, marked as historical.
        all_reports: Give the text of every report file, not only the last.

    Returns:
        The bundle. An invalid package or owner, or a missing required file, raises `ContextKitError`.

    Example:
        >>> from contextkit.bundle import load_bundle
        >>> load_bundle(root, "WF-0001").definition["id"]
        'WF-0001'
    """
    return bundle_of(load_snapshot(root, scope=workflow), history=history, all_reports=all_reports)


def bundle_of(snapshot: Snapshot, *, history: bool, all_reports: bool) -> Bundle:
    """`load_bundle` for a snapshot of one scope, which may be from a commit."""
    layout, scope = snapshot.layout, snapshot.scopes[0]
    if scope.kind != "workflow":
        raise UsageError(f"{scope.id} is a batch, and only a workflow has a context bundle")
    if errors := errors_in(snapshot.findings):
        raise InvalidAuthority(errors)
    assert scope.definition and scope.state

    reader = Reader(layout, list(snapshot.findings))
    definition, state, tasks, manifest = (
        parse_json(layout.read_bytes(os.path.join(scope.folder(), name)), f"{scope.path}/{name}")
        for name in _AUTHORITIES
    )
    documents = _documents(reader, scope)
    owners = _owners(reader, snapshot)
    groups = (
        _reports(reader, scope, all_reports, history),
        _decisions(reader, scope, owners, documents["decisions"] or ""),
        _dependencies(reader, scope.definition.dependencies),
    )
    reports, decisions, dependencies = ([i for i in g if history or not i["historical"]] for g in groups)
    owner, business, *_ = (*(_owner_json(filed) for filed in owners), None, None)
    preferences = _preferences(reader)
    for drift in scope_drift(layout, scope):
        if drift.state != "current":
            reader.warn("projection-drift", drift.path, f"is {drift.state}. `contextkit sync` rebuilds it")
    return Bundle(
        scope.path,
        definition,
        state,
        tasks,
        manifest,
        documents,
        reports,
        diagnostics=[finding.to_json() for finding in reader.findings],
        historical=_is_over(scope),
        owner=owner,
        business=business,
        decisions=decisions,
        dependencies=dependencies,
        preferences=preferences,
        omitted=[] if history else [i.get("id") or i["ref"] for g in groups for i in g if i["historical"]],
        unreadable=sorted(set(reader.unreadable)),
    )


def _is_over(scope: Scope) -> bool:
    return scope.status in CLOSED or not scope.active


def _documents(reader: Reader, scope: Scope) -> dict[str, str | None]:
    """The text of each file that the manifest declares, other than authorities and reports."""
    assert scope.manifest
    documents: dict[str, str | None] = dict.fromkeys(_DOCUMENTS.values())
    problems: list[Finding] = []
    required = scope.manifest.required
    for name in dict.fromkeys((*required, *scope.manifest.optional)):
        path = os.path.join(scope.folder(), name)
        if name in _AUTHORITIES or os.path.isdir(path) or not (name in required or os.path.lexists(path)):
            continue
        try:
            documents[_DOCUMENTS.get(name, name)] = reader.layout.read_text(path)
        except InvalidAuthority as problem:
            cause = problem.findings[0]
            hint = ". `contextkit sync` rebuilds it" if name == PROMPT else ""
            message = f"{cause.message} (the manifest lists it){hint}"
            problems.append(Finding("error", cause.code, cause.path, message, cause.line))
    if problems:
        raise InvalidAuthority(problems)
    return documents


def _reports(reader: Reader, scope: Scope, all_reports: bool, history: bool) -> list[Json]:
    """Every report by name, and the text of those asked for. A file that is not text has none."""
    assert scope.state
    last = (scope.state.last_report_ref or "").replace("\\", "/")
    cited = {ref.replace("\\", "/"): task for task in scope.tasks for ref in task.report_refs}
    reports = []
    for ref in _files(reader, scope.folder(), "reports"):
        is_live = ref == last or (ref in cited and cited[ref].status not in CLOSED)
        historical = ref.startswith(MIGRATED_REPORTS) and not is_live
        content = None
        if ref == last or (all_reports and (history or not historical)):
            try:
                content = reader.layout.read_text(os.path.join(scope.folder(), ref))
            except InvalidAuthority as problem:
                cause = problem.findings[0]
                if cause.code != "invalid-encoding":
                    reader.record(problem)
                else:
                    reader.warn("binary-report", cause.path, "is not UTF-8 text, and is only listed")
        reports.append({"ref": ref, "content": content, "historical": historical})
    for ref in sorted({last, *cited} - {"", *(report["ref"] for report in reports)}):
        reader.warn("missing-report", scope.path, f"names the report {ref!r}, which is not there")
    return reports


def _files(reader: Reader, package: str, folder: str) -> Iterator[str]:
    pending = [(folder, True)]
    while pending:
        ref, is_folder = pending.pop()
        if is_folder:
            entries = reversed(reader.entries(os.path.join(package, ref)))
            pending += [(f"{ref}/{entry.name}", entry.is_dir(follow_symlinks=False)) for entry in entries]
        else:
            yield ref


def _owners(reader: Reader, snapshot: Snapshot) -> list[_Owner]:
    """The owner, and then the business that it is confirmed for."""
    owners: list[_Owner] = [*snapshot.operations[:1], *snapshot.businesses[:1]]
    if snapshot.operations and (linked := snapshot.operations[0].record.confirmed_business):
        folders = folders_of(reader.layout, linked)
        owners += read_owners(reader, folders)[0][:1]
        if not folders:
            message = f"is confirmed for the unknown business {linked}"
            reader.cannot_read("unknown-owner", f"{owners[0].path}/operation.json", message)
    return owners


def _owner_json(filed: _Owner) -> Json:
    return {
        "id": filed.record.id,
        "kind": "business" if isinstance(filed.record, Business) else "operation",
        "path": filed.path,
        "historical": filed.record.status in ("closed", "rejected"),
        "record": filed.record.model_dump(mode="json", by_alias=True, exclude_unset=True),
    }


def _decisions(reader: Reader, scope: Scope, owners: Sequence[_Owner], register: str) -> list[Json]:
    """The ADRs that belong to the work, govern it or are cited by it, and those that replace them."""
    own = Reader(reader.layout)
    records = read_decisions(own)
    governance = Governance([filed.record for filed in records])
    wanted = governance.bearing_on(scope, [filed.record for filed in owners], register)
    chosen = [filed for filed in records if filed.record.id in wanted]
    paths = {*own.unreadable, *(filed.path for filed in chosen)}
    reader.findings += [finding for finding in own.findings if finding.path in paths]
    reader.unreadable += own.unreadable
    for missing in sorted(wanted - {filed.record.id for filed in chosen}):
        reader.warn("unknown-decision", scope.path, f"relies on {missing}, which was not found")
    found = []
    for path, record in chosen:
        standing = governance.standing(record)
        summary = {"id": record.id, "title": record.title, "status": record.status, "standing": standing}
        content = None if standing == "open" else record.text
        found.append({**summary, "historical": standing == "historical", "path": path, "content": content})
    return found


def _dependencies(reader: Reader, ids: Sequence[str]) -> list[Json]:
    """The workflows that this one waits for."""
    listing, found = Reader(reader.layout), []
    for wanted in ids:
        named = [p for p in find_places(listing, wanted) if p.name.startswith(f"{wanted}-")]
        for place in named:
            reader.layout.prepare(os.path.join(place.folder, "pipeline"))
        scopes = [read_scope(reader.layout, place) for place in named]
        if not any(scopes):
            reader.warn("unknown-dependency", reader.layout.show(reader.layout.memory), f"has no {wanted}")
        for scope in filter(None, scopes):
            reader.findings += [finding for finding in scope.findings if finding.path in scope.unreadable]
            reader.unreadable += scope.unreadable
            title = scope.definition.title if scope.definition else None
            summary = {"id": scope.id, "title": title, "status": scope.status, "path": scope.path}
            found.append({**summary, "historical": _is_over(scope)})
    return found


def _preferences(reader: Reader) -> Json:
    layout, before = reader.layout, len(reader.unreadable)
    store = read_preferences(reader).store
    entries = store.model_dump(mode="json", by_alias=True)["preferences"] if store else []
    if store is None and len(reader.unreadable) > before:
        entries = None  # Unknown, which is not the same as none.
    guidance, path = None, layout.preferences / GUIDANCE
    if os.path.lexists(path):
        with reader.recording_errors():
            guidance = layout.read_text(path)
    return {"authority": "recommendation-only", "entries": entries, "guidance": guidance}
