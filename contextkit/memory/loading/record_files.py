"""Parses one record, and refuses it if it was edited or is of a later version."""

import re
from collections.abc import Sequence
from contextlib import suppress
from typing import Any

from pydantic import ValidationError

from contextkit.memory.loading.parsing import parse_json, parse_model, refuse
from contextkit.memory.models.findings import Finding, InvalidAuthority
from contextkit.memory.models.records import R, is_as_written, matches_name


def parse_record(data: bytes, model: type[R], path: str) -> R:
    """The record in a file, or `InvalidAuthority`."""
    if is_as_written(data, path):  # Then it repeats no key, and the search for one is most of the cost.
        with suppress(ValidationError):
            return model.model_validate_json(data)
    try:
        record = parse_model(data, model, path)
    except InvalidAuthority as problem:
        if _has_later_version(parse_json(data, path), problem.findings):
            refuse("later-version", path, "was written by a later version of contextkit; upgrade to read it")
        raise
    if not matches_name(record, path):
        refuse("record-altered", path, "was changed after it was written, or renamed, so it does not count")
    return record


def _has_later_version(content: Any, errors: Sequence[Finding]) -> bool:
    """Whether a record's version is among its errors, and is a number above 1."""
    stated = (str(content.get(e.field)) for e in errors if e.field in ("schemaVersion", "predicateType"))
    return any(re.fullmatch(r"(urn:contextkit:signoff:v)?([2-9]|[1-9][0-9]+)(\.0)?", each) for each in stated)
