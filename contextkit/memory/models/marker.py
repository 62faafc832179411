"""The marker with which the Node program's migrator redirects the memory folder."""

from typing import Annotated, Literal

from pydantic import StringConstraints

from contextkit.memory.models.base import Model, Positive, Text, Version1

Digest = Annotated[str, StringConstraints(pattern=r"^sha256:[0-9a-fA-F]{64}$")]


class AuthorityMarker(Model):
    """``contextkit/.contextdevkit-authority.json``."""

    schema_version: Version1
    kind: Literal["contextdevkit-authority"]
    authority: Literal["v4"]
    old_writer_fence: Literal[True]
    revision: Positive
    generation_root: Text
    manifest_hash: Digest
    generation_digest: Digest
