"""Makes docs/commands.md from the help of the commands."""

import inspect
import re

from contextkit.cli.app import TOPICS, build

_INTRODUCTION = """# Commands

This page is generated from what `contextkit COMMAND --help` prints. Repeat an option to give a list. The
[README](../README.md#exit-codes) explains the exit codes.
"""
_SHARED = ("--root", "--json", "--wait")


def commands(command, *words):
    """Each command below this one that can be run, with the words that call it."""
    if not hasattr(command, "commands"):
        yield " ".join(words), command
    for name, inner in getattr(command, "commands", {}).items():
        yield from commands(inner, *words, name)


def page():
    root, parts = build(), [_INTRODUCTION]
    shared = {p.opts[0]: p for p in root.commands["task"].commands["move"].params if p.opts[0] in _SHARED}
    parts += ["Where a usage line shows one of these options, it means:\n", _table(shared.values())]
    for topic, names in TOPICS.items():
        parts.append(f"## {topic}\n")
        for words, command in (each for name in names for each in commands(root.commands[name], name)):
            common = [p for p in command.params if p.opts[0] in shared and p.help == shared[p.opts[0]].help]
            own = [p for p in command.params if p not in common and not getattr(p, "hidden", False)]
            usage = [_spelling(p) for p in own if p.required]
            usage += [f"[{_spelling(p)}]" for p in command.params if not p.required and p in common]
            usage += ["…"] if any(not p.required for p in own) else []
            text = _with_examples_as_code(inspect.cleandoc(command.help))
            parts += [f"### {words}\n", f"`{' '.join(('contextkit', words, *usage))}`\n", f"{text}\n"]
            parts += [_table(own)] if own else []
    return "\n".join(parts)


def _with_examples_as_code(text):
    return re.sub(r"(?m)^contextkit .*(\n.+)*", r"```sh\n\g<0>\n```", text.replace("\b\n", ""))


def _spelling(parameter):
    value = (parameter.metavar or parameter.opts[0].lstrip("-")).upper()
    if parameter.param_type_name == "argument":
        return value
    names = ", ".join(parameter.opts + parameter.secondary_opts)
    return names if parameter.is_flag else f"{names} {value}"


def _table(parameters):
    def meaning(p):
        has_default = p.default not in (None, "", [], ()) and p.default is not False
        notes = (p.help, has_default and f"Default: `{p.default}`.")
        return " ".join(filter(None, notes)).replace("|", r"\|")

    rows = (f"| `{_spelling(p)}` | {meaning(p)} |\n" for p in parameters if meaning(p))
    return "| Argument | Meaning |\n| --- | --- |\n" + "".join(rows)
