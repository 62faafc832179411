"""The manifest: what became of every 3.x file and record, and all that resuming or undoing needs."""

from typing import Annotated, Any, Literal

from pydantic import AfterValidator

from contextkit.memory.models.base import Model, Positive, Status, Version1
from contextkit.memory.models.findings import Finding


def _inside_platform(path: str) -> str:
    parts = path.replace("\\", "/").split("/")
    if parts[0] != "contextkit" or len(parts) < 2 or {"", ".", ".."} & set(parts):
        raise ValueError("should be a path inside contextkit/")
    return path


MovedPath = Annotated[str, AfterValidator(_inside_platform)]


class ManifestPart(Model, validate_by_name=True):
    """A part of the manifest, which code builds by field name and files hold in camelCase."""


class MigratedRecord(ManifestPart):
    """A card or a JSON record, and the task that it became or joined."""

    source: str
    legacy_id: str
    disposition: Literal["migrated", "merged"]
    scope: str
    id: str
    title: str
    status: Status


class Original(ManifestPart):
    """A 3.x file. All are in the backup; ``fate`` says what else became of it."""

    checksum: str
    fate: Literal["converted", "copied", "backup-only"]
    copy_path: str | None = None


class NewScope(ManifestPart):
    """A folder that the migration makes."""

    id: str
    path: MovedPath
    tasks: int
    events: int
    files: dict[str, str]
    """The checksum of each file, by project-relative path."""


class Manifest(ManifestPart):
    """``manifest.json`` of one run."""

    schema_version: Version1
    run: Positive
    retired: tuple[MovedPath, ...]
    """The files and folders that move to the backup."""
    scopes: tuple[NewScope, ...]
    records: tuple[MigratedRecord, ...]
    originals: dict[str, Original]
    warnings: tuple[Finding, ...]

    def to_json(self) -> dict[str, Any]:
        """The content of the file."""
        return self.model_dump(mode="json", by_alias=True, exclude_none=True)
