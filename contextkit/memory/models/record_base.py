"""What every kind of record is built from. `records` lists the kinds."""

from datetime import UTC, datetime
from typing import TYPE_CHECKING, Annotated, ClassVar

from pydantic import AfterValidator, AwareDatetime, PlainSerializer, StringConstraints

from contextkit.memory.models.base import Model
from contextkit.memory.models.times import format_instant

FOLDER = "reports/records"


def _in_utc(moment: datetime) -> datetime:
    if not 1970 <= moment.year <= 9000:
        raise ValueError("should be a time such as 2026-01-05T09:00:00.000Z")
    return moment.astimezone(UTC).replace(microsecond=moment.microsecond // 1000 * 1000)


Instant = Annotated[AwareDatetime, AfterValidator(_in_utc), PlainSerializer(format_instant, when_used="json")]
Sha256 = Annotated[str, StringConstraints(pattern=r"^[0-9a-f]{64}$")]
SortedKeys = AfterValidator(lambda values: dict(sorted(values.items())))
"""For a dict, so that a record has the same hash whatever order a formatter has given its keys."""


class Part(Model, validate_by_name=True):
    """Built in Python by field name, and stored with camelCase keys."""


class Record(Part):
    """A file of its own, named ``KIND-TIME-HASH.json``."""

    folder: ClassVar[str] = FOLDER
    """Where records of this kind lie, from the scope's folder."""

    if TYPE_CHECKING:

        @property
        def at(self) -> datetime:
            """When it was written."""

    @property
    def time_in_name(self) -> datetime | None:
        """The time that its file's name shows, if any."""
        return self.at
