"""Each table and view has the columns and types that its schema declares."""

import inspect

import pytest
import tables_page

import contextkit
from contextkit.testing import sample

DECLARED = {
    name: function.schema
    for name, member in inspect.getmembers(contextkit.Project)
    if hasattr(function := getattr(member, "fget", member), "schema")
}
ARGUMENTS = {"find": ["a"], "qa_by": ["priority"], "tasks_by": ["priority"], "coverage_by": ["priority"]}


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


def test_the_tables_page_is_current():
    """`python tests/analysis/tables_page.py` rewrites it."""
    assert tables_page.PAGE.read_text(encoding="utf-8") == tables_page.page()


def test_every_column_has_a_meaning_in_its_docstring():
    for name, schema in DECLARED.items():
        words = inspect.getdoc(getattr(contextkit.Project, name))
        assert all(meaning.endswith(".") and meaning in words for _, meaning in schema.values()), name
