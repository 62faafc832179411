"""Names, parameters and links, which need no kernel."""

import pytest
from support import editing, write_notebook

from contextkit.reporting.display import blocks
from contextkit.reporting.rendering.links import Links, PageAddress, without_dead_links
from contextkit.reporting.rendering.notebook_files import find_notebooks, read_notebook
from contextkit.reporting.rendering.pages import with_contents
from contextkit.reporting.rendering.planning import make_jobs
from contextkit.support.errors import UsageError


def page(notebook, scope=None, **view):
    return PageAddress(notebook=notebook, label=notebook, order=1, scope=scope, view=view)


def test_each_view_has_a_name_of_its_own_that_is_safe_as_a_file():
    refs = ["a/b", "a-b", "../a/b", "é", "è", "x" * 300 + "1", "y" + "x" * 300 + "1"]
    names = [page("flow", ref=ref).name for ref in refs]
    assert len(set(names)) == len(refs) and all(name.isascii() and len(name) < 150 for name in names)
    assert not any(sign in name for name in names for sign in "/\\.:")
    assert (
        page("closeout", "WF-0003", as_of="2026-09-15T12:00Z").name
        == "closeout-WF-0003--as-of-2026-09-15T1200Z"
    )


def test_a_notebook_is_named_only_for_what_it_takes():
    view = {"scope": "WF-0001", "priority": "P0"}
    jobs = make_jobs(find_notebooks(["closeout", "flow", "projection-drift"]), view, view, ["WF-0001"])
    assert [job.name for job in jobs] == [
        "closeout-WF-0001",
        "flow--scope-WF-0001--priority-P0",
        "projection-drift--scope-WF-0001",
    ]


def test_parameters_are_found_in_the_forms_that_people_write(tmp_path):
    cell = (
        "limit: int | None = None\nquery = 'a == b'  # x=1\ncolour = '#fff'\nlevels = [\n  1,\n]\nshare = 0.5"
    )
    declared = read_notebook(write_notebook(tmp_path / "mine.ipynb", cell)).declared
    assert declared == {"limit": "int", "query": "str", "colour": "str", "levels": "list", "share": "float"}


def test_wrong_metadata_is_named(tmp_path):
    with editing(mine := write_notebook(tmp_path / "mine.ipynb", "")) as notebook:
        notebook["metadata"]["contextkit"] = {"each": "task"}
    with pytest.raises(UsageError, match=r"mine\.ipynb: metadata\.contextkit\.each"):
        read_notebook(mine)


@pytest.mark.parametrize(
    ("view", "target"),
    [
        ({}, "closeout-WF-1.html#task-T%201"),
        ({"owner": "OP-1"}, "closeout-WF-1.html#task-T%201"),
        ({"as_of": "2026"}, "closeout-WF-1--as-of-2026.html#task-T%201"),
        ({"as_of": "2025"}, None),
    ],
)
def test_a_task_leads_to_its_story_at_the_pages_own_moment(view, target):
    here, mark = page("flow", **view), blocks.mark("WF-1", "T 1")
    links = Links([here], [page("closeout", "WF-1"), page("closeout", "WF-1", as_of="2026")])
    assert links.resolve(mark, here) == (f'<a data-page href="{target}">T 1</a>' if target else mark)


def test_a_link_to_a_missing_file_becomes_text():
    html = '<a data-page href="a%20b.html#x">A</a><a data-page href="gone.html#x">B</a>'
    assert without_dead_links(html, {"a b.html"}) == html.replace(' href="gone.html#x"', "")


def test_contents_show_headings_as_text():
    html = with_contents("<h1>Top</h1>" + "\n".join(blocks.heading(w, 2).html for w in ("<b>", "B", "B")))
    assert html.startswith("<h1>Top</h1><nav") and '<a href="#section-1">&lt;b&gt;</a>' in html
    assert '<h2 id="section-3">B</h2>' in html


def test_scopes_that_differ_only_in_case_get_two_files():
    jobs = make_jobs(find_notebooks(["closeout"]), {}, {}, ["BATCH-a", "BATCH-A"])
    assert len({job.name.casefold() for job in jobs}) == 2
