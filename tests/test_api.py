"""Each public name has help with an example that works, and the reference is made from that help."""

import ast
import doctest
import inspect
import re
import shutil
from collections import Counter

import pytest
import tagged_sample
from api_reference import page, parameters, public
from support import TOP

import contextkit
from contextkit import charts, conclusions, migration, notebook, writer
from contextkit.testing import History, sample

PUBLIC = {name: thing for _, name, thing in public()}
CALLED = {
    name: thing
    for name, thing in PUBLIC.items()
    if not (inspect.isclass(thing) and issubclass(thing, Exception))
}


@pytest.fixture(scope="module")
def project(sample_root):
    return contextkit.load(sample_root, now=sample.NOW)


@pytest.mark.parametrize("name", CALLED)
def test_the_help_names_each_parameter_and_its_example_runs(
    name, project, sample_root, tmp_path, monkeypatch
):
    thing, text = CALLED[name], inspect.getdoc(CALLED[name]) or ""
    assert [p.name for p in parameters(name, thing) if f"{p.name}:" not in text] == []
    assert not re.search("Tables|View", str(parameters(name, thing)))
    root = shutil.copytree(sample_root, tmp_path / "project") if "root" in text else None
    monkeypatch.chdir(tmp_path)
    names = {
        module.__name__.rpartition(".")[2]: module
        for module in (contextkit, charts, conclusions, migration, notebook, writer)
    }
    names |= {"tagged": tagged_sample.build(tmp_path / "tagged")} if "(tagged" in text else {}
    test = doctest.DocTestParser().get_doctest(
        text, names | {"root": root, "project": project, "History": History}, name, None, 0
    )
    assert name == "notebook.setup" or any(each.want for each in test.examples), "the example shows no output"
    report = []
    runner = doctest.DocTestRunner(optionflags=doctest.ELLIPSIS | doctest.NORMALIZE_WHITESPACE)
    outcome = runner.run(test, out=report.append)
    assert outcome.attempted and not outcome.failed, "".join(report) or "no example"


def test_the_reference_is_current():
    assert (TOP / "docs/api.md").read_text("utf-8") == page(), "run: python tests/refresh.py"


def test_no_two_types_share_a_name():
    trees = (ast.parse(path.read_bytes()) for path in (TOP / "contextkit").rglob("*.py"))
    names = Counter(node.name for tree in trees for node in tree.body if isinstance(node, ast.ClassDef))
    assert [name for name, times in names.items() if times > 1 and not name.startswith("_")] == []
