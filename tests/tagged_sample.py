"""A small repository with two releases, whose commits have the same ids each time."""

from datetime import date
from unittest.mock import patch

from repositories import Git

from contextkit import writer
from contextkit.testing import History, junit


def build(root):
    """Write it into a new folder. ``v1.1`` is checked out, and has something for each part of the page."""
    history, git, suite = History(root), Git.init(root), []
    (root / "src").mkdir()
    (root / "tests").mkdir()

    def code(file, message):
        (root / "src" / file).write_bytes(f"PURPOSE = {message!r}\n".encode())
        git.commit(message, at=history.tick())

    def finish(task, file, passed=(), evidence=None):
        task.move("working")
        if passed:
            tests = "".join(f"def {name}():\n    assert works()\n" for name in passed)
            (root / f"tests/test_{file}").write_bytes(tests.encode())
        code(file, f"{task.scope.id} {task.id}: write {file}")
        if not evidence:
            suite.extend(f"tests/test_{file}::{name}" for name in passed)
            evidence = task.scope.report(f"{task.id}-{file[:-3]}.xml", junit(suite, at=history.tick()))
        task.move("testing").move("done", evidence=[evidence], actor="qa")
        git.commit(f"Close {task.scope.id} {task.id}", at=history.tick())

    checkout, search = history.workflow("Guest checkout"), history.workflow("Order search")
    basket = checkout.task("Keep the basket", acceptance=["The basket survives a restart"])
    postcodes = checkout.task("Validate postcodes", acceptance=["A short postcode is refused"])
    receipt = checkout.task("Send the receipt", acceptance=["It lists each item", "It shows the tax"])
    index, email, paging, export = map(
        search.task, ["Build the index", "Search by email", "Page the results", "Export results"]
    )
    git.commit("Plan the quarter", at=history.tick())
    finish(basket, "basket.py", ["test_the_basket_survives_a_restart"])
    finish(index, "index.py", ["test_indexes_an_order"])
    git("tag", "v1.0")

    finish(postcodes, "postcodes.py", ["test_a_short_postcode_is_refused"])
    finish(receipt, "receipt.py", ["test_it_lists_each_item"])
    basket.reject("The basket is lost after a login")
    finish(basket, "login.py", ["test_a_login_keeps_the_basket"])
    checkout.complete()
    git.commit("Complete guest checkout", at=history.tick())
    with patch("contextkit.evidence.signoff.__version__", "1.0"):
        writer.sign_off(root, checkout.id, actor="lead", now=history.tick())
    finish(email, "email.py", evidence="pytest: 12 passed")
    finish(paging, "paging.py", evidence="reports/paging.xml")
    terms = {"reason": "The build server lost the file", "actor": "lead", "until": date(2026, 2, 1)}
    writer.waive(root, search.id, "broken-evidence", task_id=paging.id, now=history.tick(), **terms)
    index.reject("Refunded orders are not found")
    export.move("working")
    code("export.py", f"{search.id} {export.id}: start on the export")
    code("settings.py", "Raise the time limit")
    git("tag", "v1.1")
    return root
