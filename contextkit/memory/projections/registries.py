"""The two JSON registries. Like the Node program's, they list invalid records too."""

import json
import re
from contextlib import suppress
from pathlib import Path
from typing import Any

from contextkit.memory.loading.decisions import PLAIN_NAME, decision_files
from contextkit.memory.loading.layout import Layout
from contextkit.memory.loading.markdown import first_heading, meta_bullet, parse_front_matter
from contextkit.memory.loading.parsing import decode, parse_json
from contextkit.memory.loading.reader import Reader
from contextkit.memory.models.findings import InvalidAuthority
from contextkit.memory.projections.comparing import Comparison
from contextkit.memory.projections.package import collation_key

Registry = dict[str, Any]


def work_registry(layout: Layout) -> Registry:
    """The content of ``work-context-registry.json``."""
    rows = []
    for folder in Reader(layout).owner_folders:
        path = Path(folder).relative_to(layout.memory).as_posix()
        if not (match := re.match(r"business/(BIZ-[0-9]{4})-|operations/(OP-[0-9]{4})-", path)):
            continue
        kind, owner = "business" if match[1] else "operation", {}
        with suppress(InvalidAuthority):
            owner = _as_dict(parse_json(layout.read_bytes(f"{folder.path}/{kind}.json"), path, repeats=True))
        row = {"id": match[1] or match[2], "path": path, "type": kind}
        rows.append(row | {"status": owner.get("status"), "title": owner.get("title")})
    rows.sort(key=lambda row: str(row["id"]))
    return {"contexts": rows, "generator": "registry/work-context.mjs", "schemaVersion": 1}


def decision_registry(layout: Layout) -> Registry:
    """The content of ``decision-registry.json``."""
    rows = []
    for entry in decision_files(Reader(layout)):
        path = Path(entry).relative_to(layout.memory).as_posix()
        with suppress(InvalidAuthority):
            text = decode(layout.read_bytes(entry.path), path)
            head = parse_front_matter(text, path)[0] or {}
            if head.get("schemaVersion") == 2:
                intents = head.get("valueIntents")
                own = {"format": "new", "valueIntents": intents if isinstance(intents, dict | list) else None}
                rows.append(_decision_row(path, head) | own)
            elif name := PLAIN_NAME.fullmatch(entry.name):
                rows.append(_plain_row(path, name[1], text))
    rows.sort(key=lambda row: (collation_key(str(row["id"])), collation_key(str(row["path"]))))
    return {"decisions": rows, "generator": "registry/decision.mjs", "schemaVersion": 1}


REGISTRIES = {"work-context-registry.json": work_registry, "decision-registry.json": decision_registry}


def render_registry(registry: Registry, existing: str = "") -> str:
    """A registry's text. It has no fixed paragraph to keep from the ``existing`` one."""
    text = json.dumps(registry, indent=2, ensure_ascii=False, sort_keys=True)
    return text.encode(errors="replace").decode() + "\n"


def compare_registry(registry: Registry, text: str) -> Comparison:
    """Nothing refreshes a registry when a record changes, so a well-formed one that differs is stale."""
    stored = {}
    with suppress(InvalidAuthority):
        stored = _as_dict(parse_json(text.encode(), ""))
    if stored == registry:
        return Comparison("current")
    if stored.keys() == registry.keys() and stored["generator"] == registry["generator"]:
        is_unverified = not _rows_without_status(stored) <= _rows_without_status(registry)
        return Comparison("stale", "does not match the present records", is_unverified=is_unverified)
    return Comparison("edited", "is not a well-formed registry", render_registry(registry))


def _rows_without_status(registry: Registry) -> set[str]:
    rows = registry.get("contexts", registry.get("decisions"))
    blanked = dict.fromkeys(("status", "legacyStatus", "supersededBy"))
    return {
        json.dumps(_as_dict(row) | blanked, sort_keys=True)
        for row in (rows if isinstance(rows, list) else [rows])
    }


def _decision_row(path: str, head: dict[str, Any]) -> dict[str, Any]:
    copied = (
        "contextType",
        "decisionKind",
        "decisionScope",
        "governs",
        "id",
        "primaryContext",
        "status",
        "supersededBy",
    )
    product = _as_dict(head.get("product"))
    return {
        **{key: head.get(key) for key in copied},
        **{key: head[key] if isinstance(head.get(key), list) else [] for key in ("supersedes", "tags")},
        "capability": product.get("capability"),
        "path": path,
        "product": product.get("productId"),
        "title": head["title"] if isinstance(head.get("title"), str) else None,
    }


def _plain_row(path: str, number: str, text: str) -> dict[str, Any]:
    """The Node program knows only one form of title and status, and its registry must be matched."""
    title = re.sub(r"^ADR-[0-9]{4}\s*[:—-]\s*", "", first_heading(text) or "", flags=re.IGNORECASE)
    status = re.split(r"[\s(<]", meta_bullet(text, "Status") or "", maxsplit=1)[0]
    head = {"id": f"ADR-{number}", "title": title or None, "status": "legacy", "contextType": "legacy"}
    return _decision_row(path, head) | {"format": "legacy", "legacyStatus": status or None}


def _as_dict(value: object) -> dict[str, Any]:
    return value if isinstance(value, dict) else {}
