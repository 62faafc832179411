"""One small product in several languages: its source, and what each test runner says of it.

A module has values, and a test expects one of them. The sources really run, which the sweep checks for cargo.
"""

import json
import subprocess
from dataclasses import dataclass, field
from xml.sax.saxutils import quoteattr


@dataclass
class Case:
    reads: str
    expects: int = 1
    mark: str = ""
    """``skip``, ``elsewhere`` for another platform, or ``hidden`` if the runner is told to leave it out."""


@dataclass
class Module:
    values: dict[str, int] = field(default_factory=dict)
    tests: dict[str, Case] = field(default_factory=dict)
    group: str = "rules"

    def outcomes(self):
        for name, case in self.tests.items():
            ran = "passed" if self.values.get(case.reads) == case.expects else "failed"
            if case.mark != "hidden":
                yield name, "skipped" if case.mark else ran


def snake(name):
    return name.replace(" ", "_")


def junit_case(classname, name, outcome):
    inside = {"passed": "", "failed": '<failure message="wrong value"/>', "skipped": "<skipped/>"}[outcome]
    return f"<testcase classname={quoteattr(classname)} name={quoteattr(name)}>{inside}</testcase>"


class Pytest:
    ending = "xml"

    def code(self, name):
        return f"shop/{name}.py"

    def files(self, name, module):
        marks = {
            "skip": "@pytest.mark.skip\n",
            "elsewhere": '@pytest.mark.skipif(os.name != "nt", reason="")\n',
        }
        tests = "".join(
            f"\n\n{marks.get(case.mark, '')}def test_{snake(title)}():\n"
            f"    assert {name}.{case.reads}() == {case.expects}\n"
            for title, case in module.tests.items()
        )
        code = "\n\n".join(f"def {key}():\n    return {value}\n" for key, value in module.values.items())
        head = f"import os\n\nimport pytest\n\nfrom shop import {name}\n"
        return {self.code(name): code, f"tests/test_{name}.py": tests and head + tests}

    def run(self, root, modules, at):
        cases = (
            junit_case(f"tests.test_{name}", f"test_{snake(title)}", outcome)
            for name, module in modules.items()
            for title, outcome in module.outcomes()
        )
        return f'<testsuite name="pytest" timestamp="{at.isoformat()}">{"".join(cases)}</testsuite>'


class Jest:
    ending = "json"

    def code(self, name):
        return f"src/{name}.js"

    def files(self, name, module):
        marks = {"skip": "it.skip", "elsewhere": "(process.platform === 'win32' ? it : it.skip)"}
        tests = "".join(
            f"  {marks.get(case.mark, 'it')}('{title}', () => {{\n"
            f"    expect({name}.{case.reads}()).toBe({case.expects});\n  }});\n\n"
            for title, case in module.tests.items()
        )
        code = "".join(f"exports.{key} = () => {value};\n" for key, value in module.values.items())
        head = f"const {name} = require('./{name}');\n\ndescribe('{name} {module.group}', () => {{\n"
        return {self.code(name): code, f"src/{name}.test.js": tests and f"{head}{tests}}});\n"}

    def run(self, root, modules, at):
        files = [
            {
                "name": f"/checkout/src/{name}.test.js",
                "assertionResults": [
                    {"ancestorTitles": [f"{name} {module.group}"], "title": title, "status": outcome}
                    for title, outcome in module.outcomes()
                ],
            }
            for name, module in modules.items()
        ]
        return json.dumps({"numTotalTests": 1, "startTime": at.timestamp() * 1000, "testResults": files})


class JestJunit(Jest):
    """It names no file, joins the titles with a space, and gives a time with no offset."""

    ending = "xml"

    def run(self, root, modules, at):
        suites = []
        for name, module in modules.items():
            group = f"{name} {module.group}"
            cases = "".join(junit_case(*[f"{group} {title}"] * 2, each) for title, each in module.outcomes())
            suites.append(f'<testsuite name="{group}" timestamp="{at:%Y-%m-%dT%H:%M:%S}">{cases}</testsuite>')
        return f"<testsuites>{''.join(suites)}</testsuites>"


class Cargo:
    """It gives no time and names no file, and the tests lie in the source files."""

    ending = "log"

    def code(self, name):
        return f"src/{name}.rs"

    def files(self, name, module):
        marks = {"skip": "#[ignore]", "elsewhere": "#[cfg_attr(not(windows), ignore)]"}
        tests = "".join(
            f"\n    #[test]\n{f'    {marks[case.mark]}{chr(10)}' if case.mark in marks else ''}"
            f"    fn {snake(title)}() {{\n        assert_eq!({case.reads}(), {case.expects});\n    }}\n"
            for title, case in module.tests.items()
        )
        code = "".join(
            f"pub fn {key}() -> i32 {{\n    {value}\n}}\n\n" for key, value in module.values.items()
        )
        inline = tests and f"#[cfg(test)]\nmod {module.group} {{\n    use super::*;\n{tests}}}\n"
        return {self.code(name): code + inline}

    def run(self, root, modules, at):
        words = {"passed": "ok", "failed": "FAILED", "skipped": "ignored"}
        tests = [(f"{n}::{m.group}::{snake(t)}", o) for n, m in modules.items() for t, o in m.outcomes()]
        passed, failed, skipped = ([o for _, o in tests].count(outcome) for outcome in words)
        lines = ["     Running unittests src/lib.rs (target/debug/deps/shop-0123456789abcdef)", ""]
        lines += [f"running {len(tests)} tests", *(f"test {name} ... {words[o]}" for name, o in tests), ""]
        verdict = "FAILED" if failed else "ok"
        return "\n".join(
            [*lines, f"test result: {verdict}. {passed} passed; {failed} failed; {skipped} ignored\n"]
        )


class RealCargo(Cargo):
    def run(self, root, modules, at):
        crate = root.parent / "crate"
        crate.mkdir(exist_ok=True)
        (crate / "Cargo.toml").write_text(
            '[package]\nname = "shop"\nversion = "0.1.0"\n[lib]\npath = "lib.rs"\n'
        )
        (crate / "lib.rs").write_text(
            "".join(f'#[path = "{root}/src/{n}.rs"]\npub mod {n};\n' for n in modules)
        )
        hidden = [
            f"{n}::{m.group}::{snake(t)}"
            for n, m in modules.items()
            for t in m.tests
            if m.tests[t].mark == "hidden"
        ]
        command = ["cargo", "test", "--offline", "--lib", "--", *(f"--skip={name}" for name in hidden)]
        done = subprocess.run(command, cwd=crate, stdout=subprocess.PIPE, stderr=subprocess.STDOUT, text=True)
        return done.stdout
