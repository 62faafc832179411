"""Reads pipeline runs and workspace claims."""

import os
import posixpath
from datetime import datetime

from contextkit.memory.loading.reader import Filed, Reader
from contextkit.memory.models.activity import CLAIM_LIFETIME, Claim, RunState


def read_runs(reader: Reader) -> list[Filed[RunState]]:
    """The state of each folder under ``runs/`` that has one."""
    found = []
    for entry in reader.folders(reader.layout.memory / "runs"):
        file = os.path.join(entry, "state.json")
        if os.path.lexists(file) and (run := reader.model(file, RunState)):
            found.append(Filed(reader.layout.show(file), run))
    return found


def read_claims(reader: Reader, now: datetime) -> list[Filed[Claim]]:
    """Every session's record, active or stale."""
    found = [
        Filed(reader.layout.show(entry.path), claim)
        for entry in reader.entries(reader.layout.workspace)
        if entry.name.endswith(".json") and not entry.is_dir() and (claim := reader.model(entry.path, Claim))
    ]
    _check_overlaps(reader, [filed for filed in found if is_active(filed.record, now)])
    return found


def is_active(claim: Claim, now: datetime) -> bool:
    """Whether the session was heard from in the last hour."""
    return claim.last_heartbeat is not None and now - claim.last_heartbeat <= CLAIM_LIFETIME


def _check_overlaps(reader: Reader, claims: list[Filed[Claim]]) -> None:
    held = [(posixpath.normpath(item.path), filed) for filed in claims for item in filed.record.claims]
    holders = dict(reversed(held))
    for path, filed in held:
        steps = path.split("/", 64)
        for end in range(1, len(steps) + 1):
            other = holders.get("/".join(steps[:end]), filed)
            if other is not filed:
                message = f"{path} is also claimed by {other.record.session_id}"
                reader.warn("claim-overlap", filed.path, message)
                break
