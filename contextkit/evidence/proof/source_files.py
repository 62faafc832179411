"""Tells tests from code and docs, and finds the tests that a source file declares.

A result seldom says where a test is written, and never who wrote it. These patterns know the usual forms of
Python, JavaScript, Go, Rust, Java, Kotlin, C#, Ruby, PHP, Swift, Dart and Elixir. A test in any other form is
not seen, and is then judged by the results alone.
"""

import re
from functools import lru_cache
from typing import NamedTuple

from contextkit.evidence.path_syntax import is_program
from contextkit.evidence.results.matching import key

_TEST_FILE = re.compile(
    r"(?:^|/)(?:(?:__)?(?:[Tt]ests?|specs?|snapshots|testdata|e2e)(?:__)?/|test_[^/]*$|conftest\.py$|tests?\.\w+$)"
    r"|(?:[._-](?:tests?|spec|cy)|[a-z0-9]Tests?|[a-z0-9]Spec)\.\w+$"
)
_DOCS = re.compile(
    r"(?i)\.(?:mdx?|markdown|rst|adoc|txt)$|(?:^|/)(?:docs?(?:/|$)|(?:readme|license|changelog)$)"
)
_DECLARATION = r"""(?mx)(?:^(?P<indent>[ \t]*)|(?<=[;{}])\ ?)(?:
      (?:async\ |public\ )?(?:def|func|function)\ (?P<function>[Tt]est\w*)
    | (?:[xf]?(?:it|test|specify)(?:[A-Z]\w*)?|\([^\n]{1,200}?\.skip\b[^\n)]{0,40}\)
      |(?:[xf]?(?:example|scenario)|skip|pending)(?=[^\n]{1,400}\ do\s))
      (?:\.\w+(?:\([^;]{0,2000}?\)(?=\(\s*['"`])|`[^`]{0,4000}`)?)*[(\ ]\s*
      (?P<quote>['"`])(?P<title>(?:\\.|(?!(?P=quote))[^\\\n]){1,300})(?P=quote)
    | (?:\#\[(?:\w+::)?(?:rs)?test\b|@(?:Parameterized)?Test\b|\[(?:Fact|Theory|Test|TestMethod)\b)
      (?:[^\n]*\n(?:[ \t]*[\#@\[/][^\n]*\n){0,40})??[^\n(]*?
      \b(?:fn|void|fun|Task)\ (?P<method>\$?\w+|`[^`\n]+`)
    )"""
COMMENT = re.compile(r"(?m)^[ \t]*(?://|/?\*|#(?![\[!])).*")
_CHECK = (
    r"\b(?:[Aa]ssert|(?:is_)?expect\w*[ (.]|should\b[.(]|raises\b|require\.|t\.(?:Error|Fatal))"
    r"|\.should(?:_not)? "
)
_MAY_CHECK = (
    r"(?i)assert|expect|should|must|refute|require|check|verif|ensure|valid|compare|equal|match|snapshot"
    r"|raise|throw|reject|panic|unwrap|fail|fatal|err|crash|smoke|\b(?:done|await|cy)\b"
    r"|\?[;.]|\(t[,)]|\bt\.(?!Log|Parallel)"
)
"""Any sign that a test can fail on purpose. It is generous, since a test without one is doubted."""
_MUST_ONLY_RUN = r"\b(?:no|not|never|without|doesnt|smoke|compiles|loads|imports|runs|renders)\b"
_HELPER = r"\b(?:def|fn|func|fun|function|void) (\w+)|\b(\w+) = (?:async )?(?:\(|function|\w+ =>)"
_LOOP = r"(?m)^\s*for\b|\.(?:forEach|for_each|each)\b"
_CASES_IN_A_LOOP = 3
_CONDITION = (
    r"(?i)(?:skip_?(?:if|unless)|runIf)(?!\(\s*(?:true|false|0|1)\s*[,)])"
    r"|importorskip|\bcfg(?:_attr)?\((?!test\))|\bassum(?:e|ing)|abled(?:On|If)"
    r"|\bif\b.*\n?.*\bskip\w*[(!]|\bignore\b.*\b(?:needs?|requires?|only|windows|linux|macos)\b"
    r"|(?:\n *(?:skip|pending)(?:[ (](['\"]).*\1\)?)? (?:if|unless)|, (?:if|unless|skip):)"
    r" (?!true|false)[!\w]"
)
_CHOSEN_SKIP = r"\?\s*\w+\s*:\s*\w+\.skip\b|\?\s*\w+\.skip\s*:"
_INLINE_TEST = re.compile(r"#\[(?:cfg\(test\)|(?:\w+::)?(?:rs)?test\b|ignore\b|should_panic\b)[^\n\]]*\]")
_BRACE = re.compile(r"""[{};]|"(?:\\.|[^"\\])*"|'[{};"]'|//.*""")


class Declaration(NamedTuple):
    """One test as its source file has it.

    Attributes:
        key: Its name, as `matching.key` gives it.
        path: Its file, from the project's root.
        checks: How many assertions it makes. One in a loop counts for several.
        is_conditional: Whether it is meant to run only on another platform, or where some service is.
        body: A hash of its text, to tell whether it changed.
        asserts_nothing: Whether it has no sign of a check, and calls no helper in its file that may have one.
    """

    key: str
    path: str
    checks: int
    is_conditional: bool
    body: int
    asserts_nothing: bool


def is_test_file(path: str) -> bool:
    """Whether a file belongs to the tests, going by its path."""
    return _TEST_FILE.search(path) is not None


def is_docs(path: str) -> bool:
    """Whether a file is documentation."""
    return _DOCS.search(path) is not None


def is_beyond_tests(path: str) -> bool:
    """Whether a file is neither a test nor documentation, so that a change to it may fix a failure."""
    return not (is_test_file(path) or is_docs(path))


def is_code(path: str) -> bool:
    """Whether a file is source code, and no test."""
    return "." in path.rpartition("/")[2][1:] and is_program(path) and not is_test_file(path)


def has_inline_tests(path: str) -> bool:
    """Whether a file's language keeps tests beside the code."""
    return path.endswith(".rs")


def may_declare_tests(path: str) -> bool:
    """Whether it is worth reading a file for its tests."""
    return has_inline_tests(path) or (is_program(path) and is_test_file(path))


def without_tests(text: str) -> str:
    """A source file less the tests inside it, and less its white space."""
    kept, place = [], 0
    while start := _INLINE_TEST.search(text, place):
        kept.append(text[place : start.start()])
        depth, place = 0, len(text)
        for sign in _BRACE.finditer(text, start.end()):
            depth += {"{": 1, "}": -1}.get(sign[0], 0)
            if depth <= 0 and sign[0] in "};":
                place = sign.end()
                break
    return "".join("".join([*kept, text[place:]]).split())


def declarations(path: str, text: str) -> dict[str, Declaration]:
    """The tests that a file declares, by key. Two of one name count as one."""
    found: dict[str, Declaration] = {}
    matches, previous_end = list(re.finditer(_DECLARATION, text)), 0
    may_choose = bool(re.search(_CHOSEN_SKIP, text))  # As in `const itOnLinux = isLinux ? it : it.skip`.
    helpers = {a or b for a, b in re.findall(_HELPER, text)} if matches else set()
    for match, following in zip(matches, [*(each.start() for each in matches[1:]), len(text)], strict=False):
        # A test ends at the first line that is indented no deeper than its start.
        outdent = re.compile(rf"\n[ \t]{{0,{len(match['indent'] or '')}}}[^\s)]")
        last = outdent.search(text, match.end(), following)
        end = last.start() if last else following
        body, marks = text[match.start() : end].rstrip(), text[previous_end : match.start()][-400:]
        marks = marks.rpartition("\n\n")[2]
        checks, is_conditional = _read_test(body, marks, may_choose)
        name_key = key((match["function"] or match["title"] or match["method"]).replace("\\'", "'"))
        is_empty = not (checks or re.search(_MUST_ONLY_RUN, name_key)) and _asserts_nothing(
            marks + match[0].replace(match["function"] or match["title"] or match["method"], ""),
            text[match.end() : following],
            helpers,
        )
        if twin := found.get(name_key):
            checks, body = checks + twin.checks, f"{twin.body}{body}"
            is_empty = is_empty and twin.asserts_nothing
        found[name_key] = Declaration(name_key, path, checks, is_conditional, hash(body), is_empty)
        previous_end = end
    return found


def _asserts_nothing(marks: str, rest: str, helpers: set[str]) -> bool:
    """``rest`` runs to the next test, so that nothing is missed in a body whose end was mistaken."""
    code = COMMENT.sub("", rest)
    return not re.search(_MAY_CHECK, marks + code) and helpers.isdisjoint(re.findall(r"\w+", code))


@lru_cache(maxsize=2**14)
def _read_test(body: str, marks: str, may_choose: bool) -> tuple[int, bool]:
    """A test's assertions, and whether it is conditional. Most tests outlast a commit, hence the cache."""
    code = COMMENT.sub("", body)
    checks = len(re.findall(_CHECK, code)) * (_CASES_IN_A_LOOP if re.search(_LOOP, code) else 1)
    is_chosen = may_choose and not re.match(r"\s*(?:x|\w+\.(?:skip|todo))", body)
    return checks, is_chosen or re.search(_CONDITION, marks + body) is not None
