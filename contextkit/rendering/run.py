"""One call of ``contextkit report``, from its names to its pages."""

import sys
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from datetime import UTC, datetime
from pathlib import Path
from typing import TYPE_CHECKING

from contextkit.analysis.moments import parse_moment, parse_zone
from contextkit.errors import UsageError
from contextkit.parameters import NAMES, Parameters
from contextkit.rendering import folder, jobs
from contextkit.rendering.kernel import SKIP_SLOW_IMPORT, Kernel

if TYPE_CHECKING:
    from contextkit.loading import Snapshot


@dataclass(frozen=True)
class Outcome:
    """What a run made, and what went wrong. The pages are complete only if there are no ``problems``."""

    pages: list[str]
    problems: list[str]


def render(root: Path, names: Sequence[str], given: Mapping[str, str], out: Path) -> Outcome:
    """Run the named notebooks on the project at ``root``, and write their pages into ``out``."""
    sources = jobs.find_sources(names)
    parameters = _checked(sources, given)
    now = parse_moment(parameters.now, "now") if parameters.now else datetime.now(UTC)
    kernel = Kernel(root, now.isoformat())
    try:
        from contextkit.loading import load_snapshot

        is_one_scope = not parameters.owner and all(s.is_built_in and s.name != "flow" for s in sources)
        snapshot = load_snapshot(root, scope=parameters.scope if is_one_scope else None, now=now)
        has_closeout = any(source.is_built_in and source.name == "closeout" for source in sources)
        scope_ids = _scopes_in_view(snapshot, parameters)
        planned = jobs.make_jobs(sources, given, now.isoformat(), scope_ids if has_closeout else [])
        folder.refuse_overwrites(out, planned)
        made_at = f"{now.astimezone(parse_zone(parameters.timezone)):%Y-%m-%d %H:%M} {parameters.timezone}"
        snapshot = replace(snapshot, scopes=())  # Only its findings are needed from here on.
        return _run(planned, kernel, snapshot, made_at, out)
    finally:
        kernel.close()


def _checked(sources: Sequence[jobs.Source], given: Mapping[str, str]) -> Parameters:
    if "root" in given:
        raise UsageError("give the project's root with --root")
    picks_scopes = any(source.is_built_in and source.name == "closeout" for source in sources)
    jobs.refuse_unused(sources, {k: v for k, v in given.items() if not (k == "owner" and picks_scopes)})
    values: dict[str, object] = {
        name: text for name, text in given.items() if name in NAMES and name not in ("days", "seed")
    }
    for source in sources:
        typed = jobs.typed_parameters(source, given)
        values |= typed if source.is_built_in else {}
    return Parameters.checked(values)


def _scopes_in_view(snapshot: "Snapshot", parameters: Parameters) -> list[str]:
    """The scopes that get a closeout. This also refuses an unknown scope or owner."""
    from contextkit.analysis.past import wind_back
    from contextkit.loading.lookup import pick_scope

    scopes = snapshot.scopes
    named = None if parameters.scope is None else pick_scope(snapshot.layout, scopes, parameters.scope)
    if parameters.owner or parameters.priority or parameters.since:
        from contextkit.opening import narrowed
        from contextkit.project import Project

        scopes = narrowed(Project(snapshot), replace(parameters, until=None)).whole_scopes
    elif parameters.as_of and not named:
        scopes = wind_back(snapshot, parse_moment(parameters.as_of, "as_of")).scopes
    return [named.id] if named else [scope.id for scope in scopes]


def _run(planned: list[jobs.Job], kernel: Kernel, snapshot: "Snapshot", made_at: str, out: Path) -> Outcome:
    sys.modules.setdefault(SKIP_SLOW_IMPORT, None)  # type: ignore[arg-type]
    from tqdm import tqdm

    from contextkit.rendering.execution import NotebookFailed, execute
    from contextkit.rendering.publishing import Publisher

    publisher = Publisher(out, snapshot, made_at, share=len(planned) > 1)
    problems = [str(finding) for finding in snapshot.findings if finding.severity == "error"]
    failed: dict[str, str] = {}
    is_clean = True
    # In a CI log, a line now and then is enough.
    pace = 0.1 if sys.stderr.isatty() else 5
    for job in tqdm(
        planned, "Reports", unit="page", disable=len(planned) == 1, leave=False, mininterval=pace, delay=pace
    ):
        if not is_clean:
            kernel.restart()
        # A user's notebook may leave anything behind, such as pandas options; so may one that failed.
        is_clean = job.source.is_built_in
        try:
            publisher.publish(job, execute(job, kernel))
        except NotebookFailed as error:
            folder.replace_report(out, job.name, {})
            failed[job.name], is_clean = error.cause, False
            problems.append(str(error))
    publisher.publish_index(failed)
    if not problems:
        problems += [
            f"{name} found errors in the project; its page lists them"
            for name, figures in publisher.made.items()
            if figures["report"]["errors"]
        ]
    return Outcome(list(publisher.made), problems)
