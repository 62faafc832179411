"""The single tests of a result: what names one across runs, and a compact list of them."""

import re
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from functools import cache, lru_cache
from itertools import compress
from typing import Literal, NamedTuple, get_args

TestOutcome = Literal["passed", "failed", "skipped", "flaky"]
"""An expected failure is ``skipped``. A test that passed on a retry is ``flaky``."""

OUTCOMES: tuple[TestOutcome, ...] = get_args(TestOutcome)
PASSES: tuple[TestOutcome, ...] = ("passed", "flaky")
COLOUR = re.compile(r"\x1b\[[0-9;?]*[A-Za-z]")

_SOURCE_FILE = re.compile(r"[^:>]*(?::[\\/][^:>]*)?\.(?:[cm]?[jt]sx?|py|rb|php|dart|robot|feature|bats|sh|t)")
_ABSOLUTE = re.compile(r"[\\/]|[A-Za-z]:[\\/]")
_ADDRESS = re.compile(r"(?<= at 0x)[0-9a-fA-F]{6,16}\b|(?<=[\w;]@)[0-9a-f]{6,8}\b(?!\.)")


class TestId(NamedTuple):
    """What makes a test the same in two runs. Make one with ``identify``."""

    suite: str
    name: str

    @property
    def is_whole_suite(self) -> bool:
        """Whether it stands for a whole file, class or package, as when that did not load or build."""
        return self.suite == self.name

    def __str__(self) -> str:
        return self.name if not self.suite or self.is_whole_suite else f"{self.suite}::{self.name}"


@lru_cache(maxsize=2**19)
def identify(suite: str, name: str) -> TestId:
    """A test's identity, without what differs between machines. Results share the object, to save memory.

    No result says where its checkout was, so an absolute path keeps only the file's name.

    Example:
        >>> from contextkit.evidence.results import identify
        >>> identify("/home/ana/shop/cart.test.js", "sums")
        TestId(suite='cart.test.js', name='sums')
    """
    return TestId(_portable(suite), _portable(name) or "(unnamed)")


def is_source_file(text: str) -> bool:
    """Whether a title is the path of a test file, and no sentence that ends in one."""
    return bool((" " not in text or _ABSOLUTE.match(text)) and _SOURCE_FILE.fullmatch(text))


def _portable(text: str) -> str:
    text = _ADDRESS.sub("", COLOUR.sub("", text)).strip()
    if ("/" in text or "\\" in text) and is_source_file(text):
        path = text.replace("\\", "/").removeprefix("./")
        text = path.rpartition("/")[2] if _ABSOLUTE.match(path) else path
    return text if text.isprintable() else "".join(c if c.isprintable() else ascii(c)[1:-1] for c in text)


class Test(NamedTuple):
    """One test in one result.

    Attributes:
        id: Its suite and name.
        outcome: How it ended.
        file: Its file as the runner wrote it, with forward slashes. It may be absolute.
        message: The first lines of its failure.
    """

    id: TestId
    outcome: TestOutcome
    file: str | None = None
    message: str = ""


@dataclass(frozen=True, slots=True, repr=False)
class TestList:
    """The tests of one result in its order, held as columns. Iterating gives each as a ``Test``.

    An identity that failed stands once. Any other may repeat, as when two tests have one title.

    Attributes:
        ids: Each test's identity.
        outcomes: A byte for each test: the place of its outcome in ``OUTCOMES``.
        files: Each test's file, or nothing at all if the result names none.
        messages: The first lines of each failure.
    """

    ids: tuple[TestId, ...] = ()
    outcomes: bytes = b""
    files: tuple[str | None, ...] = ()
    messages: Mapping[TestId, str] = field(default_factory=dict, hash=False)

    def __len__(self) -> int:
        return len(self.ids)

    def __iter__(self) -> Iterator[Test]:
        for id, code, file in zip(self.ids, self.outcomes, self.files or [None] * len(self), strict=True):
            yield Test(id, OUTCOMES[code], file, self.messages.get(id, ""))

    def __repr__(self) -> str:
        return f"<TestList of {len(self):,}>"

    def having(self, *outcomes: TestOutcome) -> set[TestId]:
        """The tests with any of these outcomes. The set is large and quick to make, so do not keep many."""
        chosen = self.outcomes.translate(_one_for(outcomes))
        return set(compress(self.ids, chosen)) if 1 in chosen else set()


@cache
def _one_for(outcomes: tuple[TestOutcome, ...]) -> bytes:
    """The table that turns the bytes of some outcomes into 1, and all others into 0."""
    return bytes(outcome in outcomes for outcome in OUTCOMES).ljust(256, b"\0")


def tests_named(name: str, tests: set[TestId]) -> list[TestId]:
    """The tests of that very name, or else those whose suite and name end so, whatever their parameters."""
    if exact := [test for test in tests if name in (test.name, str(test))]:
        return sorted(exact)

    def words(text: str) -> str:
        return " " + " ".join(re.findall(r"\w+", re.sub(r"\.py\b", "", text)))

    wanted = words(name)
    return sorted(
        t for t in tests if any(words(s).endswith(wanted) for s in (str(t), str(t).partition("[")[0]))
    )
