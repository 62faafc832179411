"""Makes docs/api.md from the docstrings of the public names."""

import fnmatch
import inspect
import re
from functools import cached_property

import contextkit
from contextkit import charts, conclusions, migration, notebook, testing, writer

_INTRODUCTION = """# API reference

This page is generated from the docstrings, which `help()` and JupyterLab show too. Tests run each example
with `root` naming a copy of the sample, `project = contextkit.load(root)`, `tagged` naming a small git
repository with the tags `v1.0` and `v1.1`, and these imports:

```python
import contextkit
from contextkit import charts, conclusions, notebook
from contextkit import migration, writer
from contextkit.testing import History
```
"""
_MODULES = (contextkit, charts, conclusions, notebook, writer, testing, migration)
_WITH_MEMBERS = (
    contextkit.Project,
    contextkit.Workflow,
    contextkit.Projects,
    testing.History,
    testing.ScopeBuilder,
    testing.TaskBuilder,
)
# A pattern without a dot names a member of Project.
_TOPICS = {
    "Start here": "contextkit.load tasks events where as_of attention verdict story contextkit.Project",
    "What needs me": "at_risk progress old_debts digest activity changes summary find stories",
    "Evidence and closeout": (
        "evidence grades tests criteria doubts coverage_by evidence_worklist shared_results task_results "
        "without_acceptance flaky_tests "
        "verdicts obstacles reports last_report amendments waivers signoffs commits"
    ),
    "QA": ("cycles rejections escapes* qa_by tasks_by yield_* worst_tasks time_lost self_approval"),
    "Flow and forecasts": (
        "stuck ageing stays cumulative_flow *throughput weekly_pace cycle_time* *time_in_status time_blocked "
        "*flow_efficiency forecast_* left_out_tasks"
    ),
    "Dependencies": "ready critical_path bottlenecks dependencies dependency_graph awaited_workflows waves",
    "Workflows and owners": (
        "scopes workflows workflow contextkit.Workflow Workflow.* businesses business_changes operations "
        "portfolio traceability"
    ),
    "Other records": "decisions deliberations sessions runs claims preferences preference_audit",
    "Validity and drift": "validate errors findings unreadable projections misplaced",
    "Several projects": "contextkit.load_many contextkit.Projects Projects.*",
    "Charts": "charts.*",
    "In a notebook": "notebook.*",
    "Changing a project": "writer.[a-z]* writer.* contextkit.ContextKitError contextkit.RevisionConflict",
    "Intake and migration": "contextkit.intake migration.[a-z]* migration.*",
    "Test histories": "testing.History History.* testing.ScopeBuilder ScopeBuilder.* testing.* TaskBuilder.*",
    "Parts of the built-in reports": (
        "conclusions.* *_figures *_counts *_scope scope whole_scopes owner_titles table filters unnarrowed "
        "left_out not_known now ref timezone"
    ),
}


def public():
    """Each public function, class and member, by its section and name."""
    for module in _MODULES:
        names = {name: getattr(module, name) for name in module.__all__}
        prefix = module.__name__.rpartition(".")[2]
        yield from ((module.__name__, f"{prefix}.{name}", thing) for name, thing in names.items())
        for owner in (thing for thing in names.values() if thing in _WITH_MEMBERS):
            for name, member in inspect.getmembers(owner):
                is_ours = inspect.isfunction(member) or isinstance(member, property | cached_property)
                if is_ours and not name.startswith("_"):
                    yield owner.__name__, f"{owner.__name__}.{name}", member


def parameters(name, thing):
    """What a caller passes to a function."""
    found = list(inspect.signature(thing).parameters.values()) if inspect.isfunction(thing) else []
    return found[1:] if name[0].isupper() else found


def by_topic():
    """The public names under each heading. A name goes to the first topic that has a pattern for it."""
    left, topics = {name: thing for _, name, thing in public()}, {}
    for topic, patterns in _TOPICS.items():
        for pattern in patterns.split():
            names = fnmatch.filter(left, pattern if "." in pattern else f"Project.{pattern}")
            assert names, f"no public name is left for {pattern}"
            topics.setdefault(topic, {}).update({name: left.pop(name) for name in names})
    assert not left, f"give these a topic in tests/api_reference.py: {list(left)}"
    return topics


def page():
    parts, contents = [], ["| Topic | Names |", "| --- | --- |"]
    for topic, names in by_topic().items():
        links = (f"[{name.removeprefix('Project.')}](#{name.lower().replace('.', '')})" for name in names)
        contents.append(f"| {topic} | {', '.join(links)} |")
        parts.append(f"## {topic}\n")
        for name, thing in names.items():
            shown = [p.replace(annotation=p.empty) for p in parameters(name, thing)]
            call = [f"`{name}{inspect.Signature(shown)}`\n"] if inspect.isfunction(thing) else []
            parts += [f"### {name}\n", *call, _markdown(_linking_columns(name, inspect.getdoc(thing) or ""))]
    return "\n".join([_INTRODUCTION, *contents, "", *parts])


def _linking_columns(name, docstring):
    """The docstring with a link to docs/tables.md in place of its list of columns."""
    link = f" See [its columns](tables.md#{name.removeprefix('Project.')})."
    return re.sub(r" Its columns are:\n(\n +- .*)+", link, docstring)


def _markdown(docstring):
    summary, *rest = re.split(r"(?m)^(Args|Returns|Raises|Attributes|Example):\n", docstring)
    parts = [summary.strip()]
    for heading, body in zip(rest[::2], map(inspect.cleandoc, ("\n" + b for b in rest[1::2])), strict=True):
        if heading == "Example":
            parts.append(f"```pycon\n{body}\n```")
        else:
            entries = re.sub(r"(?m)^ *([*\w]+): ", r"- `\1`: ", body)
            parts.append(f"{heading.replace('Args', 'Parameters')}:\n\n{re.sub(r'(?m)^ +', '  ', entries)}")
    return "\n\n".join(parts).replace("```", "\0").replace("``", "`").replace("\0", "```") + "\n"
