"""Renders the three projections of a scope, byte for byte as the Node program does."""

import unicodedata
from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from functools import lru_cache

from contextkit.memory.models.base import Status, trim
from contextkit.memory.models.tasks import Task, TaskStore
from contextkit.memory.models.workflows import ContextManifest, WorkflowDefinition, WorkflowState
from contextkit.memory.projections.prose import Prose

INDEX = "index.md"
PROMPT = "CONTINUATION-PROMPT.md"
# The lines of each that come from ``workflow-state.json``.
INDEX_STATE = ("Status", "Phase", "Revision", "Blockers", "Last report")
PROMPT_STATE = ("Status / phase", "Workflow revision", "Active tasks", "Blockers", "QA", "Last report")
_LIST_COLUMNS = ("Dependencies", "Acceptance", "Evidence", "Last report")
_ORDER = " _-,;:!?.'\"()[]{}@*/\\&#%`^+<=>|~$0123456789abcdefghijklmnopqrstuvwxyz"
_RANKS = str.maketrans(_ORDER, "".join(map(chr, range(len(_ORDER)))))


def render_tasks(scope_ref: str, revision: int, tasks: Sequence[Task]) -> str:
    """``tasks.md``, beside every store."""
    return (
        "# Tasks\n\n"
        "> Generated projection. Do not edit; `pipeline/tasks.json` is authoritative.\n\n"
        f"Scope: {scope_ref}\n\n"
        f"Revision: {revision}\n\n"
        + table_head("Done", "ID", "Title", "Status", "Priority", *_LIST_COLUMNS)
        + ("".join(map(_task_row, tasks)) or table_row("-", "-", "_No tasks_", *"------"))
    )


def status_counts(tasks: Iterable[Task]) -> Counter[Status]:
    """What ``index.md`` shows of the tasks."""
    return Counter(task.status for task in tasks)


def render_index(
    definition: WorkflowDefinition,
    state: WorkflowState,
    counts: Mapping[Status, int],
    earlier: Mapping[str, str] | None = None,
) -> str:
    """A package's ``index.md``. ``earlier`` replaces the values of some of its lines."""
    tally = " · ".join(f"{status}: {count}" for status, count in sorted(counts.items()) if count)
    facts = {
        "ID": definition.id,
        "Owner": _owner(definition),
        "Status": state.status,
        "Phase": state.phase,
        "Revision": state.revision,
        "Tasks": tally or "none",
        "Blockers": "<br>".join(map(_one_line, state.blockers)) or "none",
        "Last report": _one_line(state.last_report_ref or "none"),
    }
    return (
        f"# Workflow — {_one_line(definition.title)}\n\n"
        "> Generated projection. Authorities: `workflow.json`, `workflow-state.json`, "
        f"and `pipeline/tasks.json`.\n\n{_fact_lines(facts, earlier)}"
    )


def render_prompt(
    definition: WorkflowDefinition,
    state: WorkflowState,
    manifest: ContextManifest,
    store: TaskStore,
    prose: Prose,
    earlier: Mapping[str, str] | None = None,
) -> str:
    """A package's ``CONTINUATION-PROMPT.md``, with the given fixed paragraphs. ``earlier`` is as above."""
    facts = {
        "Workflow": f"{definition.id} ({definition.slug})",
        "Owner": _owner(definition),
        "Status / phase": f"{state.status} / {state.phase}",
        "Workflow revision": state.revision,
        "Task-store revision": store.revision,
        "Active tasks": ", ".join(state.active_task_ids) or "none",
        "Blockers": "; ".join(state.blockers) or "none",
        "QA": f"{state.qa.status}; evidence: {', '.join(state.qa.evidence_refs) or 'none'}",
        "Last report": state.last_report_ref or "none",
    }
    return (
        f"# Continue {definition.id} — {definition.title}\n\n{prose['continuation-banner']}"
        f"> Regenerate with: `node cdx.mjs workflow render {definition.id}`.\n\n"
        f"## Objective\n\n{definition.objective}\n\n"
        f"## Canonical preflight\n\n{prose['preflight-intro']}\n"
        f"    node cdx.mjs workflow validate {definition.id}\n"
        f"    node cdx.mjs workflow load {definition.id}\n\n"
        f"{prose['checkout-intro']}\n"
        "    git rev-parse --show-toplevel\n"
        "    git branch --show-current\n"
        "    git rev-parse HEAD\n"
        "    git status --short\n\n"
        f"## Identity and lifecycle\n\n{_fact_lines(facts, earlier)}\n"
        f"## Scope\n\n### Included\n\n{_bullets(definition.scope.included)}\n"
        f"### Excluded\n\n{_bullets(definition.scope.excluded)}\n"
        f"## Acceptance\n\n{_bullets(definition.acceptance)}\n"
        f"## Workflow dependencies\n\n{_bullets(definition.dependencies)}\n"
        f"## Canonical task ledger\n\n{_ledger(store.tasks)}\n"
        f"## Required context\n\n{_bullets([f'`{entry}`' for entry in manifest.required])}\n"
        f"## Resume rules\n\n{prose['resume-rules']}\n"
        f"## Stop conditions\n\n{prose['stop-conditions']}\n"
        f"## Prohibitions\n\n{prose['prohibitions']}"
    )


def render_stub(definition: WorkflowDefinition, prose: Prose) -> str:
    """The short prompt that releases before 4.0.3 gave to some packages."""
    return f"# Continue {definition.id} — {definition.title}\n\n{prose['continuation-stub']}"


def table_head(*titles: str) -> str:
    """The first two lines of a Markdown table."""
    return table_row(*titles) + table_row(*["---"] * len(titles))


def table_row(*cells: str) -> str:
    """One line of a Markdown table. Cells are not escaped."""
    return f"| {' | '.join(cells)} |\n"


@lru_cache(maxsize=4096)
def collation_key(text: str) -> tuple[str, str, str]:
    """The Node program's order of ids, in any locale: base letters, then accents, then lower case first."""
    folded = unicodedata.normalize("NFKD", text).lower()
    base = folded if folded.isascii() else "".join(c for c in folded if not unicodedata.combining(c))
    return base.translate(_RANKS), folded, text.swapcase()


def _task_row(task: Task) -> str:
    mark = "[x]" if task.status == "done" else "[ ]"
    lists = (task.depends_on, task.acceptance, task.evidence_refs, task.report_refs[-1:])
    cells = [_br("<br>".join(entries)) if entries else "-" for entries in lists]
    return table_row(mark, _br(task.id), _br(task.title), task.status, task.priority, *cells)


def _ledger(tasks: Sequence[Task]) -> str:
    ordered = sorted(tasks, key=lambda task: collation_key(task.id))
    done = {task.id for task in tasks if task.status == "done"}
    ready = [task.id for task in ordered if task.status == "backlog" and done.issuperset(task.depends_on)]
    rows = []
    for task in ordered:
        needs = "<br>".join(map(_one_line, task.depends_on)) if task.depends_on else "—"
        rows.append(table_row(_one_line(task.id), task.status, task.priority, needs, _one_line(task.title)))
    return (
        "> Task status and evidence are authoritative only in `pipeline/tasks.json`.\n\n"
        + table_head("ID", "Status", "Priority", "Depends on", "Title")
        + ("".join(rows) or table_row(*"————", "No tasks declared"))
        + f"\n- **Dependency-ready backlog candidates:** {', '.join(ready) or 'none'}\n"
    )


def _fact_lines(facts: Mapping[str, object], earlier: Mapping[str, str] | None) -> str:
    return "".join(f"- **{label}:** {value}\n" for label, value in {**facts, **(earlier or {})}.items())


def _bullets(entries: Sequence[str]) -> str:
    return "".join(f"- {entry}\n" for entry in entries or ["None declared."])


def _owner(definition: WorkflowDefinition) -> str:
    return f"{definition.owner.kind}:{definition.owner.id}" if definition.owner.id else "none"


def _br(text: str) -> str:
    return text.replace("|", "\\|").replace("\r\n", "<br>").replace("\n", "<br>")


def _one_line(text: str) -> str:
    return trim(text.replace("\r\n", " ").replace("\n", " ").replace("|", "\\|"))
