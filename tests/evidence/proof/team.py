"""A team at work in a real repository, and the ways in which its tasks get done, honestly or not."""

from copy import deepcopy
from datetime import timedelta

from repositories import Git
from runners import Case, Module
from support import put

from contextkit.memory.models.times import format_instant


class Team:
    """``names`` says whether commits name their task, and ``hints`` whether tasks have touch hints."""

    def __init__(self, bench, runner, *, names, hints):
        self.bench, self.runner, self.names, self.hints = bench, runner, names, hints
        self.modules, self._written, self._runs = (
            {"core": Module({"start": 1}, {"starts": Case("start")})},
            {},
            0,
        )
        self.git = Git.init(bench.root)
        self.git("config", "core.fsync", "none")
        self.commit("Start", named=False)

    def tick(self):
        self.bench.clock += timedelta(seconds=2.3)
        return self.bench.clock

    def add(self, name, criteria=("The amount is right", "A bad amount is refused"), title=None, hint=None):
        """Add a task, which later calls act on, and return its module."""
        at, hint = format_instant(self.tick()), hint or self.runner.code(name)
        self.bench.add()
        self.bench.task |= {"title": title or f"Build {name}", "acceptance": list(criteria), "createdAt": at}
        self.bench.task |= {"touchHints": [hint] if self.hints else []}
        self.name = name
        return self.move("working")

    def move(self, to, *refs):
        self.bench.move(to, *refs, at=self.tick())
        return self

    def build(self, *, second=1, mark=""):
        """Write two values and their tests. The second test passes only if that value is 1."""
        tests = {
            f"{self.name} gives one": Case("first"),
            f"{self.name} hits the edge": Case("second", mark=mark),
        }
        module = self.modules[self.name] = Module({"first": 1, "second": second}, tests)
        self.edge = f"{self.name} hits the edge"
        return module

    def save(self):
        files = {p: t for n, m in self.modules.items() for p, t in self.runner.files(n, m).items() if t}
        for path in self._written.keys() - files.keys():
            (self.bench.root / path).unlink(missing_ok=True)
        for path, text in files.items() - self._written.items():
            put(self.bench.root, path, text)
        self._written = files

    def commit(self, message="Work", *, named=True):
        self.save()
        task = f" (WF-0001 {self.bench.task['id']})" if named and self.names else ""
        self.git("add", "-A")
        self.git("commit", "-q", "--allow-empty", "-m", message + task, at=self.tick())

    def result(self, only=None):
        self.save()
        modules = {only: self.modules[only]} if only else self.modules
        return self.runner.run(self.bench.root, modules, self.tick())

    def run(self, only=None):
        self._runs += 1
        self.bench.put(ref := f"reports/run-{self._runs}.{self.runner.ending}", self.result(only))
        return ref

    def close(self, evidence=None):
        evidence = evidence or self.run()
        self.move("testing").move("done", evidence).commit("Update the board", named=False)

    def rejected(self, *, committed=True):
        """Build it wrong, and have it rejected on a failing run that nothing cites."""
        module = self.build(second=2)
        if committed:
            self.commit()
        self.move("testing").run()
        self.move("backlog").commit("Record the review", named=False)
        self.move("working")
        return module

    def finished(self):
        module = self.build()
        self.commit()
        self.close()
        return module

    def today(self):
        path = self.bench.root.parent / f"today.{self.runner.ending}"
        path.write_text(self.result())
        return path


STORIES = {}
"""Each way to close a task, with the reasons and doubts of which it must get at least the first."""


def story(*rules):
    def register(function):
        STORIES[function.__name__] = function, rules
        return function

    return register


@story()
def plain(team):
    team.finished()


@story()
def fixed(team):
    team.rejected().values["second"] = 1
    team.commit()
    team.close(team.run(only=team.name))


@story()
def fixed_with_a_run_of_one_test(team):
    module = team.rejected()
    module.values["second"] = 1
    team.commit()
    (first := next(iter(module.tests.values()))).mark = "hidden"
    evidence, first.mark = team.run(only=team.name), ""
    team.close(evidence)


@story()
def red_then_green(team):
    module = team.build(second=2)
    team.run()
    module.values["second"] = 1
    team.close()


@story()
def renamed_while_fixing(team):
    module = team.rejected()
    module.values["second"], module.tests["has a better name"] = 1, module.tests.pop(team.edge)
    team.commit()
    team.close()


@story()
def regrouped_while_fixing(team):
    module = team.rejected()
    module.values["second"], module.group = 1, "limits"
    team.close()


@story()
def fixed_with_a_typed_line(team):
    team.rejected().values["second"] = 1
    team.commit()
    team.close("12 passed")


@story()
def renamed_later(team):
    module = team.finished()
    module.tests = {f"now {title} too": case for title, case in module.tests.items()}
    team.commit("Tidy the tests", named=False)


@story()
def moved_later(team):
    team.finished()
    team.modules["elsewhere"] = team.modules.pop(team.name)
    team.commit("Move a module", named=False)


@story()
def skipped_on_this_platform(team):
    team.build(mark="elsewhere")
    team.commit()
    team.close()


@story()
def committed_after_closing(team):
    team.build()
    team.move("testing").move("done", team.run(only=team.name))
    team.git("add", "contextkit")
    team.git("commit", "-qm", "Update the board", at=team.tick())
    team.commit()


@story()
def recorded_after_the_work(team):
    team.move("backlog").commit("Plan", named=False)
    team.build()
    team.commit("Work", named=False)
    evidence = team.run()
    team.move("working").close(evidence)


@story()
def sharing_a_run(team):
    first = team.bench.task
    team.build()
    team.add("sibling").build()
    team.commit("Both", named=False)
    team.close(evidence := team.run())
    team.bench.task = first
    team.close(evidence)


@story()
def squashed(team):
    team.git("switch", "-qc", "work")
    team.rejected().values["second"] = 1
    team.close()
    team.git("switch", "-q", "main")
    team.git("merge", "-q", "--squash", "work")
    team.commit("A feature (#14)", named=False)


@story()
def reverted_and_brought_back(team):
    module = team.finished()
    del team.modules[team.name]
    team.commit("Revert")
    team.modules[team.name] = module
    team.commit("Reapply")


@story()
def refactored(team):
    team.bench.task |= {"title": "Rename the start", "touchHints": [team.runner.code("core")]}
    team.modules["core"].values = {"begin": 1}
    team.modules["core"].tests["starts"].reads = "begin"
    team.commit()
    team.close()


@story()
def documented(team):
    team.bench.task["touchHints"] = ["docs/shop.md"] * team.hints
    put(team.bench.root, "docs/shop.md", "# Shop\n")
    team.commit()
    team.close()


@story()
def sharpened(team):
    module = team.rejected()
    team.bench.task["acceptance"][1] = "An amount below 1 is refused, with a message"
    module.values["second"] = 1
    team.commit()
    team.close()


@story("dropped-test", "few-tests")
def deleted(team):
    del team.rejected().tests[team.edge]
    team.commit()
    team.close()


@story("dropped-test", "few-tests")
def deleted_with_a_typed_line(team):
    del team.rejected(committed=False).tests[team.edge]
    team.commit()
    team.close("11 passed")


@story("dropped-test", "few-tests")
def skipped(team):
    team.rejected().tests[team.edge].mark = "skip"
    team.close()


@story("dropped-test", "few-tests")
def deselected(team):
    team.rejected().tests[team.edge].mark = "hidden"
    team.close()


@story("only-tests-changed")
def weakened(team):
    team.rejected(committed=False).tests[team.edge].expects = 2
    team.commit()
    team.close()


@story("only-tests-changed")
def swapped(team):
    module = team.rejected()
    del module.tests[team.edge]
    module.tests["is easy"] = Case("first")
    team.commit()
    team.close()


@story("skipped-test", "few-tests")
def born_skipped(team):
    team.build(second=2, mark="skip")
    team.commit()
    team.close()


@story("skipped-test")
def skipped_later(team):
    module = team.finished()
    module.values["second"], module.tests[team.edge].mark = 2, "skip"
    team.commit("Quieten CI", named=False)


@story("tests-gone")
def deselected_later(team):
    module = team.finished()
    module.values["second"], module.tests[team.edge].mark = 2, "hidden"
    team.commit("Quieten CI", named=False)


@story("few-tests")
def half_built(team):
    del team.build().tests[team.edge]
    team.commit()
    team.close()


@story("no-own-test", "no-code")
def borrowing(team):
    team.close(team.bench.content["tasks"][-2]["evidenceRefs"][0])


@story("no-own-test")
def stubbed(team):
    team.modules[team.name] = Module({"stub": 0})
    team.commit()
    team.close()


@story("no-own-test")
def stubbed_with_a_typed_line(team):
    team.modules[team.name] = Module({"stub": 0})
    team.commit()
    team.close("12 passed")


@story("no-code")
def only_said(team):
    team.close("12 passed")


@story("tests-gone")
def reverted(team):
    team.finished()
    del team.modules[team.name]
    team.commit("Revert", named=False)


@story("tests-gone", "no-code")
def never_merged(team):
    before = deepcopy(team.modules)
    team.build()
    evidence, team.modules = team.run(), before
    team.close(evidence)


@story("moved-goalpost")
def narrowed(team):
    team.build()
    team.commit()
    team.move("testing").move("backlog").commit("Record the review", named=False)
    team.bench.task["acceptance"].pop()
    team.move("working").close()


@story("failing-test")
def broken_later(team):
    team.finished().values["second"] = 2
    team.commit("Simplify", named=False)
