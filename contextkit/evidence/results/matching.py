"""Compares the names of tests with criteria, with source code and with paths."""

import posixpath
import re
from collections import defaultdict
from collections.abc import Iterable, Sequence
from functools import cached_property, lru_cache
from unicodedata import combining, normalize

from contextkit.evidence.results import TestId
from contextkit.evidence.results.cases import is_source_file

_WORD = re.compile(r"[A-Z]+(?![^\W\d_A-Z])|[A-Z]?[^\W\d_A-Z]+|\d+")
_BETWEEN_WORDS = re.compile(r"[\W_]+")
_IDENTIFIER = re.compile(r"(\w+(?:(?:::|[.#])\w+)*)(?!\([^()]*\) [^\W\d])(?:[\[(].*|/\S*| with data set .*)?")
"""A function's name with its parameters. ``total() is zero`` is none: it is a group and a title."""
_NESTED = re.compile(" [>›»] ")
_ABOUT_TESTS = frozenset({"test", "tests", "spec", "specs"})
_STANDS_FOR_FOLDER = frozenset({"index", "mod", "lib", "main", "init"})
_COMMON = frozenset(
    """
    the and for are not its has can with that this when then than from into each any all one does should
    test tests spec src lib
    """.split()  # noqa: SIM905
)


@lru_cache(maxsize=2**14)
def words(text: str) -> tuple[str, ...]:
    """A text's words, whatever its case, underscores, camel case or accents."""
    return tuple(map(str.casefold, _WORD.findall(_without_accents(text).replace("'", "").replace("’", ""))))


def letters(text: str) -> str:
    """A text's `words` with nothing between them, which is much quicker to make."""
    return _BETWEEN_WORDS.sub("", _without_accents(text)).casefold()


def _without_accents(text: str) -> str:
    return text if text.isascii() else "".join(s for s in normalize("NFKD", text) if not combining(s))


def stems(text: str) -> set[str]:
    """The starts of the words that say something, so that ``rounds`` meets ``rounding``."""
    return {word.removesuffix("s")[:4] for word in words(text) if len(word) > 2 and word not in _COMMON}


def in_order(wanted: Sequence[str], text: Sequence[str]) -> bool:
    """Whether some words all stand in a text, in their order."""
    rest = iter(text)
    return all(word in rest for word in wanted)


def key(name: str) -> str:
    """What a test's name in source code has in common with its name in a result."""
    return " ".join(words(name))


@lru_cache(maxsize=2**12)
def keys(test: TestId) -> list[str]:
    """The keys under which source code may declare a test, likeliest first. Parameters are left out."""
    if identifier := _IDENTIFIER.fullmatch(test.name):
        parts = re.split(r"::|[.#]", identifier[1])
        return [key(parts[-2] if len(parts) > 1 and re.match(r"case_\d", parts[-1]) else parts[-1])]
    *groups, title = _NESTED.split(test.name.removeprefix(f"{test.suite} "))
    # Some runners join the titles of the groups and of the test with no more than a space.
    parts = [title] if groups else title.split()[-40:]
    return [key(" ".join(parts[start:])) for start in range(len(parts))] or [""]


class NewTests:
    """Tests that are new since some run. Any number of that run's tests can be looked for among them."""

    def __init__(self, tests: Iterable[TestId]) -> None:
        self.tests = set(tests)

    def has_replacement_for(self, lost: TestId) -> bool:
        """Whether one is a lost test, moved or with new parameters, or is of a suite that failed whole."""
        if not lost.is_whole_suite:
            return keys(lost)[0] in self._likeliest_keys
        # Some runners name a file only when it fails to load, and otherwise name the groups in it.
        is_unnamed = is_source_file(lost.suite) and self._has_unnamed_file
        return is_unnamed or any(is_part_of(test, lost.suite) for test in self.by_suite.values())

    @cached_property
    def by_suite(self) -> dict[str, TestId]:
        """One test of each suite."""
        return {test.suite: test for test in self.tests}

    @cached_property
    def keys(self) -> set[str]:
        """Every key under which source code may declare one."""
        return {each for test in self.tests for each in keys(test)}

    @cached_property
    def _likeliest_keys(self) -> set[str]:
        return {keys(test)[0] for test in self.tests}

    @cached_property
    def _has_unnamed_file(self) -> bool:
        return not all(is_source_file(suite.partition(" > ")[0]) for suite in self.by_suite)


def is_part_of(test: TestId, suite: str) -> bool:
    """Whether a test is in a suite, or in a class or group inside it."""
    return test.suite == suite or test.suite.startswith((f"{suite}.", f"{suite} > "))


@lru_cache(maxsize=2**12)
def topic(path: str) -> tuple[str, ...]:
    """What a file is about. ``src/cart.js``, ``cart/index.js`` and ``test_cart.py`` have one topic."""
    folder, name = posixpath.split(path.rstrip("/*"))
    found = tuple(word for word in words(name.partition(".")[0]) if word not in _ABOUT_TESTS)
    if found and not _STANDS_FOR_FOLDER.issuperset(found):
        return found
    return topic(folder) if folder.strip("/") and posixpath.basename(folder) != "src" else ()


def likely_file(test: TestId) -> str:
    """A test's suite as a path. ``tests.test_cart.TestSum`` gives ``tests/test_cart``."""
    if is_source_file(suite := test.suite.partition(" > ")[0]):
        return suite
    return re.sub(r"\.Test\w*$", "", suite).replace(".", "/")


def mentions_topic(test: TestId, path: str) -> bool:
    """Whether a test's suite, or the module in its name, bears the name of a file."""
    place = " ".join(words(f"{test.suite} {test.name.rpartition('::')[0]}"))
    return bool(topic(path)) and f" {' '.join(topic(path))} " in f" {place} "


def is_file_of(test: TestId, path: str) -> bool:
    """Whether a test's suite names a file, as a path, a module or a class."""
    module = posixpath.splitext(path)[0].replace("/", ".")
    if f"/{path}".endswith(f"/{test.suite.partition(' > ')[0]}"):
        return True
    parts = test.suite.split(".")
    return any(f".{module}".endswith("." + ".".join(parts[:end])) for end in range(1, len(parts) + 1))


class NameIndex:
    """Finds tests by a key or by words. It holds every test that was added, so filter what it finds."""

    def __init__(self) -> None:
        self._known: set[TestId] = set()
        self._by_key: defaultdict[str, list[TestId]] = defaultdict(list)
        self._tests: list[TestId] = []
        self._by_word: defaultdict[str, set[int]] = defaultdict(set)
        """Places in ``_tests``, since sets of numbers intersect faster than sets of tests."""

    def add(self, tests: Iterable[TestId]) -> None:
        """Index those of some tests that are new here."""
        for test in set(tests) - self._known:
            self._known.add(test)
            for each in keys(test):
                self._by_key[each].append(test)
            for word in {*words(test.suite), *words(test.name)}:
                self._by_word[word].add(len(self._tests))
            self._tests.append(test)

    def declared_as(self, name_key: str) -> list[TestId]:
        """The tests that source code may declare under a key."""
        return self._by_key.get(name_key, [])

    def saying(self, text: str) -> list[TestId]:
        """The tests in whose suite and name all the words of a text stand in order."""
        wanted = words(text)
        places = sorted((self._by_word.get(word, set()) for word in wanted), key=len)
        having = (self._tests[place] for place in set.intersection(*places)) if places else ()
        return [test for test in having if in_order(wanted, words(test.suite) + words(test.name))]
