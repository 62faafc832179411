"""The pages that a call makes, with their parameters and names. All is checked before any notebook runs."""

import hashlib
import re
from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass
from typing import Any

from pydantic import BaseModel, ValidationError

from contextkit.analysis.parameters import NAMES, Parameters
from contextkit.reporting.rendering.sources import Source
from contextkit.support.errors import UsageError

INDEX = "index"
VIEW = ("scope", "owner", "priority", "since", "until", "as_of", "ref")
"""The parameters that narrow a page or move it into the past, and so give it a file of its own."""
_LONGEST_PART = 100


class Address(BaseModel, frozen=True):
    """Which page this is. Its JSON file keeps this, so that later runs can list the page and link to it."""

    notebook: str
    label: str
    order: int
    scope: str | None = None
    """Set when the notebook runs once for each scope."""
    view: dict[str, str] = {}
    suffix: str = ""
    """Keeps apart two scopes whose ids differ only in case, as many file systems do not."""

    @classmethod
    def of(cls, about: Mapping[str, Any]) -> "Address | None":
        """The address in the ``report`` entry of a page's JSON file, if it has one."""
        with suppress(ValidationError):
            return cls.model_validate(about.get("page"))
        return None

    @property
    def name(self) -> str:
        """The stem of the page's files, such as ``flow--owner-OP-0001``."""
        scope = "" if self.scope is None else f"-{_in_a_name(self.scope)}{self.suffix}"
        view = "--".join(f"{name.replace('_', '-')}-{value}" for name, value in self.view.items())
        view = view and f"--{_in_a_name(view.replace(':', '').replace(',', '_'))}"
        return self.notebook + scope + view


@dataclass(frozen=True)
class Job:
    """One run of a notebook. ``name`` is the stem of the files that it makes."""

    name: str
    address: Address
    source: Source
    parameters: dict[str, object]


def checked_parameters(sources: Sequence[Source], given: Mapping[str, str]) -> Parameters:
    """The values that select a part of the project. A value that would go nowhere is refused."""
    if "root" in given:
        raise UsageError("give the project's root with --root")
    for name in sorted(given.keys() - {"now"}):
        # A notebook that runs for each scope takes an owner by running for that owner's scopes.
        lacking = [s for s in sources if name not in s.declared and not (s.settings.each and name == "owner")]
        # A notebook with our metadata omits what does not apply to it. Another would only look narrowed.
        plain = [source for source in lacking if name in NAMES and not source.settings.version]
        if plain or len(lacking) == len(sources):
            source = (plain or lacking)[0]
            known = ", ".join(source.declared) or "none"
            raise UsageError(f"unknown parameter {name!r}: the parameters of {source.name} are {known}")
    values: dict[str, object] = {name: given[name] for name in (*VIEW, "now", "timezone") if name in given}
    for source in sources:
        typed = source.typed(given)
        values |= {name: typed[name] for name in NAMES if name in typed and source.settings.version}
    return Parameters.checked(values)


def make_jobs(
    sources: Sequence[Source], given: Mapping[str, str], view: Mapping[str, str], scope_ids: Sequence[str]
) -> list[Job]:
    """A job for each notebook, or for each scope where the notebook asks for that."""
    jobs: list[Job] = []
    taken = {INDEX}
    for source in sources:
        settings = source.settings
        if settings.each and "scope" not in source.declared:
            raise UsageError(f"{source.path.name} runs for each scope, so it needs a parameter called scope")
        # The kernel runs in the project's root, so no path of this machine gets into a saved notebook.
        values = source.typed(given) | {"root": "."}
        # The clock reaches a notebook through the environment, even if it declares no such parameter.
        takes = {*source.declared, "now"} - ({"scope"} if settings.each else set())
        own = {name: value for name, value in view.items() if name in takes}
        label = settings.title or source.name
        # Without any scope, the notebook runs once and says that there is nothing to measure.
        scopes: Sequence[str | None] = scope_ids if settings.each and scope_ids else [None]
        for scope in scopes:
            address = Address(notebook=source.name, label=label, order=settings.order, scope=scope, view=own)
            if scope and address.name.casefold() in taken and address.name not in (job.name for job in jobs):
                address = address.model_copy(update={"suffix": f"-{len(jobs)}"})
            if (name := address.name).casefold() in taken:
                raise UsageError(f"two pages would be called {name}.html: rename {source.path.name}")
            taken.add(name.casefold())
            jobs.append(Job(name, address, source, values | ({"scope": scope} if scope else {})))
    return jobs


def _in_a_name(text: str) -> str:
    """Text that any file system takes. Where that loses something, a digest keeps two texts apart."""
    safe = re.sub(r"[^A-Za-z0-9_+-]+", "-", text)[-_LONGEST_PART:]
    return text if safe == text else f"{safe}-{hashlib.sha256(text.encode(errors='replace')).hexdigest()[:6]}"
