"""Tells tests from code and docs, and finds the tests that a source file declares.

A result seldom says where a test is written, and never who wrote it. These patterns know the usual forms of
Python, JavaScript, Go, Rust, Java, Kotlin, C#, Ruby, PHP, Swift, Dart and Elixir. A test in any other form is
not seen, and is then judged by the results alone.
"""

import re
from typing import NamedTuple

from contextkit.evidence.proof.names import key
from contextkit.evidence.spelling import is_program

_TEST_FILE = re.compile(
    r"(?:^|/)(?:(?:__)?(?:[Tt]ests?|specs?|snapshots|testdata|e2e)(?:__)?/|test_[^/]*$|conftest\.py$|tests?\.\w+$)"
    r"|(?:[._-](?:tests?|spec|cy)|[a-z0-9]Tests?|[a-z0-9]Spec)\.\w+$"
)
_DOCS = re.compile(
    r"(?i)\.(?:mdx?|markdown|rst|adoc|txt)$|(?:^|/)(?:docs?(?:/|$)|(?:readme|license|changelog)$)"
)
_DECLARATION = re.compile(
    r"""(?mx)(?:^(?P<indent>[ \t]*)|(?<=[;{])\ ?)(?:
      (?:async\ |public\ )?(?:def|func|function)\ (?P<function>[Tt]est\w*)
    | [xf]?(?:it|test|specify|testWidgets)(?:\.\w+(?:\([^\n]*?\)(?=\())?)*[(\ ]\s*
      (?P<quote>['"`])(?P<title>(?:\\.|(?!(?P=quote))[^\\\n]){1,300})(?P=quote)
    | (?:\#\[(?:\w+::)?(?:rs)?test\b|@(?:Parameterized)?Test\b|\[(?:Fact|Theory|Test|TestMethod)\b)
      (?:[^\n]*\n(?:[ \t]*[\#@\[/][^\n]*\n){0,40})??[^\n(]*?\b(?:fn|void|fun|Task)\ (?P<method>\w+|`[^`\n]+`)
    )"""
)
_COMMENT = re.compile(r"(?m)^[ \t]*(?://|#).*")
_CHECK = re.compile(r"\b(?:[Aa]ssert|expect\w*[ (.]|should\b[.(]|raises\b|require\.|t\.(?:Error|Fatal))")
_CONDITION = re.compile(
    r"(?i)skip_?(?:if|unless)|runIf|importorskip|cfg_attr|\bassum(?:e|ing)|abled(?:On|If)|platform\b.{0,3}[=!]=|GOOS"
    r"|\bif\b[^\n]*\n?[^\n]*\bskip"
)
_INLINE_TESTS = re.compile(r"(?ms)^#\[cfg\(test\)\]\s*(?:pub )?mod \w+ \{.*?^\}")


class Declaration(NamedTuple):
    """One test as its source file has it.

    Attributes:
        key: Its name, as `names.key` gives it.
        path: Its file, from the project's root.
        checks: How many assertions it makes.
        is_conditional: Whether it is skipped only where a condition holds, as on another platform.
        body: A hash of its text, to tell whether it changed.
    """

    key: str
    path: str
    checks: int
    is_conditional: bool
    body: int


def is_test_file(path: str) -> bool:
    """Whether a file belongs to the tests, going by its path."""
    return _TEST_FILE.search(path) is not None


def is_docs(path: str) -> bool:
    """Whether a file is documentation."""
    return _DOCS.search(path) is not None


def is_code(path: str) -> bool:
    """Whether a file is source code, and no test."""
    return "." in path.rpartition("/")[2][1:] and is_program(path) and not is_test_file(path)


def has_inline_tests(path: str) -> bool:
    """Whether a file's language keeps tests beside the code."""
    return path.endswith(".rs")


def may_declare_tests(path: str) -> bool:
    """Whether it is worth reading a file for its tests."""
    return has_inline_tests(path) or (is_test_file(path) and is_program(path))


def without_tests(text: str) -> str:
    """A source file less the tests inside it."""
    return _INLINE_TESTS.sub("", text).strip()


def declarations(path: str, text: str) -> dict[str, Declaration]:
    """The tests that a file declares, by key. Two of one name count as one."""
    found: dict[str, Declaration] = {}
    matches, previous_end = list(_DECLARATION.finditer(text)), 0
    for match, following in zip(matches, [*(each.start() for each in matches[1:]), len(text)], strict=False):
        # A test ends at the first line that is indented no deeper than its start.
        outdent = re.compile(rf"\n[ \t]{{0,{len(match['indent'] or '')}}}[^\s)]").search(
            text, match.end(), following
        )
        end = outdent.start() if outdent else following
        body = text[match.start() : end].rstrip()
        marks = text[previous_end : match.start()].rpartition("\n\n")[2][-400:]
        name_key = key(match["function"] or match["title"] or match["method"])
        checks, is_conditional = (
            len(_CHECK.findall(_COMMENT.sub("", body))),
            _CONDITION.search(marks + body) is not None,
        )
        if twin := found.get(name_key):
            checks, body = checks + twin.checks, f"{twin.body}{body}"
        found[name_key], previous_end = Declaration(name_key, path, checks, is_conditional, hash(body)), end
    return found
