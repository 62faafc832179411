"""Each table and view has the columns and types that its schema declares."""

import inspect

import pytest

import contextkit
from contextkit import sample

DECLARED = {
    name: function.schema
    for name, member in inspect.getmembers(contextkit.Project)
    if hasattr(function := getattr(member, "fget", member), "schema")
}
ARGUMENTS = {"find": ["a"], "qa_by": ["priority"], "coverage_by": ["priority"]}


@pytest.mark.parametrize("is_empty", [True, False])
def test_columns_and_types_are_as_declared(history, sample_root, is_empty):
    project = history.load() if is_empty else contextkit.load(sample_root, now=sample.NOW)
    assert {"tasks", "stuck"} <= set(DECLARED)
    for name, schema in DECLARED.items():
        member = getattr(project, name)
        table = member(*ARGUMENTS.get(name, ())) if callable(member) else member
        types = {column: str(table[column].dtype) for column in table}
        if name.endswith("_by") and "priority" not in schema:
            del types["priority"]
        assert list(types.items()) == [
            (column, str(kind([]).dtype)) for column, (kind, _) in schema.items()
        ], name
