"""What the readers of JSON formats share."""

from collections.abc import Iterator
from typing import Any, TypeVar

from pydantic import BaseModel, ConfigDict, ValidationError
from pydantic.alias_generators import to_camel

from contextkit.evidence.results.tally import CUT_SHORT, OtherFormat, Tally

Time = float | str | None
_Event = TypeVar("_Event", bound=BaseModel)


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


def events(lines: list[str], shape: type[_Event], tally: Tally) -> Iterator[tuple[int, _Event]]:
    """Each line that is an event, with its number. Other output may stand between them."""
    for number, line in enumerate(lines):
        if line.startswith("{"):
            try:
                yield number, shape.model_validate_json(line)
            except ValidationError:
                if number == len(lines) - 1 and not line.endswith("}"):
                    tally.fail(CUT_SHORT)
