"""Makes docs/api.md from the docstrings of the public names."""

import inspect
import re
from functools import cached_property

import contextkit
from contextkit import charts, conclusions, migration, notebook, testing, writer

_INTRODUCTION = """# API reference

This page is generated from the docstrings, which `help()` and JupyterLab show too. Tests run each example
with `root` naming a copy of the sample, `project = contextkit.load(root)`, and these imports:

```python
import contextkit
from contextkit import charts, conclusions, notebook
from contextkit import writer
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


def page():
    parts, seen = [], []
    for section, name, thing in public():
        if section not in seen:
            seen.append(section)
            parts.append(f"## {section}\n")
        shown = [p.replace(annotation=p.empty) for p in parameters(name, thing)]
        call = str(inspect.Signature(shown)) if inspect.isfunction(thing) else ""
        parts += [
            f"### {name}\n",
            *([f"`{name}{call}`\n"] if call else []),
            _markdown(inspect.getdoc(thing) or ""),
        ]
    contents = ", ".join(f"[{section}](#{section.lower().replace('.', '')})" for section in seen)
    return "\n".join([_INTRODUCTION, f"Sections: {contents}.\n", *parts])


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
