"""What the readers of JSON formats share."""

from typing import Any

from pydantic import BaseModel, ConfigDict
from pydantic.alias_generators import to_camel

from contextkit.evidence.results.tally import OtherFormat

Time = float | str | None


class Shape(BaseModel):
    """The fields that we read from one object. The file may spell them in camel case."""

    model_config = ConfigDict(alias_generator=to_camel, validate_by_name=True, defer_build=True)


def keys(document: Any, *path: str) -> set[str]:
    """The keys of the object at a path, or none if there is no object."""
    for key in path:
        document = document.get(key) if isinstance(document, dict) else None
    return set(document) if isinstance(document, dict) else set()


def require(is_this_format: object) -> None:
    """Give up a document that only has the format's mark somewhere inside."""
    if not is_this_format:
        raise OtherFormat
