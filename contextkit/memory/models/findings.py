"""What validation has to say about a file."""

from collections.abc import Iterable
from dataclasses import asdict, dataclass
from typing import Literal

from contextkit.support.errors import ContextKitError


@dataclass(frozen=True, slots=True)
class Finding:
    """One problem, with its place. ``path`` is relative to the project root."""

    severity: Literal["error", "warning"]
    code: str
    path: str
    message: str
    line: int | None = None
    field: str | None = None
    scope: str | None = None

    def __str__(self) -> str:
        place = f"{self.path}:{self.line}" if self.line else self.path
        return f"{place}: {self.field}: {self.message}" if self.field else f"{place}: {self.message}"

    def to_json(self) -> dict[str, object]:
        """The keys whose values are known."""
        return {key: value for key, value in asdict(self).items() if value is not None}


class InvalidAuthority(ContextKitError):
    """A file cannot be used. ``findings`` says where and why."""

    def __init__(self, findings: Iterable[Finding]) -> None:
        self.findings = tuple(findings)
        super().__init__(self.findings)

    def __str__(self) -> str:
        return "\n".join(map(str, self.findings))


def errors_in(findings: Iterable[Finding]) -> list[Finding]:
    """The findings that make a project invalid."""
    return [finding for finding in findings if finding.severity == "error"]
