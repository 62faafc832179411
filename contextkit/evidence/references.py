"""Tells what kind of thing a free-text reference is, and says what was read from it."""

import codecs
import os
import re
from collections.abc import Callable, Iterator
from itertools import chain, islice
from typing import Any, Literal, NamedTuple, TypeVar, cast, get_args

from contextkit.evidence import path_syntax
from contextkit.evidence.files import Entry, Files, is_lfs_pointer
from contextkit.evidence.results import MAX_BYTES, Outcome, read_result
from contextkit.evidence.results.cases import PASSES, tests_named
from contextkit.evidence.template_documents import SEEDED, is_seed
from contextkit.memory.loading.layout import SPARSE
from contextkit.memory.models.base import trim
from contextkit.memory.models.findings import InvalidAuthority
from contextkit.memory.models.tasks import MIGRATION_MARKER
from contextkit.support.text import as_text, truncate

Kind = Literal["result", "file", "url", "statement", "migrated", "empty", "missing", "failed"]
KINDS: tuple[Kind, ...] = get_args(Kind)
RECORDS = os.path.join("", "reports", "records")

T = TypeVar("T")
_URLS = ("http://", "https://")
_WORDS_IN_A_PATH = 12
_WORDS_IN_A_NAME = 30
_PLACEHOLDER_PATH = "a/b.c"
LFS_POINTER = "is a Git LFS pointer, not the file itself. Fetch it with `git lfs pull`"


class Reference(NamedTuple):
    """One piece of evidence, and what was made of it."""

    ref: str
    kind: Kind
    cause: str | None = None
    """What was read, or why it is not graded. None where there is nothing to add to the text itself."""
    path: str | None = None
    """The file or folder that it names, from the project's root."""
    file: str | None = None
    """The same, as an absolute path."""
    outcome: Outcome | None = None
    written: str | None = None
    """The path as the text gives it, less decorations, whether or not it names anything."""
    near_miss: str | None = None
    """A path that exists, and differs only in letter case."""
    says_pass: bool = False
    counts: bool = True
    old: bool = False
    rewritten: bool = False
    """Whether it would be old, had git not shown a change. A squash merge can erase that sign."""

    @property
    def fresh(self) -> bool:
        """Whether it counts and is not old. Only fresh references are graded."""
        return self.counts and not self.old

    @property
    def breaks(self) -> bool:
        """Whether it makes a done task ``broken``."""
        return self.kind in ("failed", "missing") and self.fresh

    @property
    def proves_nothing(self) -> bool:
        """Whether it is empty, or is from before the work that it should prove."""
        return self.kind == "empty" or self.old

    @property
    def short_cause(self) -> str | None:
        """The cause, for where the reference is shown beside it: it does not name the file again."""
        name, _, rest = (self.cause or "").partition(": ")
        return rest if rest and (self.path or self.ref).endswith(name) and name in self.ref else self.cause

    @property
    def is_runner_file(self) -> bool:
        """Whether it names a test runner's own file, whatever that records."""
        return self.outcome is not None and self.outcome.format not in ("markdown", "log", "unread")


_Content = tuple[Kind, str | None, Outcome | None]
"""The kind, cause and outcome of a file or folder."""
Parsed = dict[tuple[str, str, int], Outcome | None]
"""What was read from files, by their folder's name, their own and a hash of their bytes."""


class Classifier:
    """Reads references. ``folder`` is always that of the scope that cites them."""

    def __init__(self, files: Files, parsed: Parsed | None = None) -> None:
        self._files, self._parsed = files, {} if parsed is None else parsed
        self._contents: dict[str, _Content] = {}
        self._last_folder = ""
        self._answers: dict[tuple[str, str], Any] = {}

    def classify(self, folder: str, ref: str) -> Reference:
        """The first kind that fits: migrated, url, failed, result, empty, file, missing, statement."""
        return self._once(self._classify, folder, ref)

    def _once(self, work: Callable[[str, str], T], folder: str, text: str) -> T:
        """Kept while one scope is judged, since its references and their words come up again and again."""
        if folder != self._last_folder:
            self._last_folder, self._answers = folder, {}
        if (key := (work.__name__, text)) not in self._answers:
            self._answers[key] = work(folder, text)
        return cast(T, self._answers[key])

    def _classify(self, folder: str, ref: str) -> Reference:
        text = trim(ref)
        if text.startswith(MIGRATION_MARKER):
            return Reference(ref, "migrated", "carried over from 3.x, with no proof of its own")
        if text.startswith(_URLS):
            return Reference(ref, "url")
        entry, written, rest = self._once(self._named, folder, text)
        named = [] if entry else [self._absent(folder, ref, written)]
        named += [each for _, each in self._once(self._all_named, folder, ref)]
        found = named[0]
        for each in named:
            for same in (each, *self.namesakes(folder, each)):
                if same.kind == "failed":
                    return same if same is each else same._replace(cause=_also_fits(same))
        if "::" in text and found.outcome and (name := _unlisted_test(text, found.outcome)):
            return Reference(
                ref, "missing", f"lists no test '{truncate(name, 80)}' that passed", written=written
            )
        if found.kind != "missing" and rest:
            unread = (each for each in named if LFS_POINTER in (each.cause or ""))  # It may hide a failure.
            found = next(chain(unread, self._absent_in_words(folder, ref, rest)), found)
        if entry and not rest and _is_more_than_a_word(written):
            return found
        return _with_receipt(found, text, rest)

    def named_files(self, folder: str, ref: str) -> list[Reference]:
        """Each file that any word of a reference names, judged by itself."""
        named = self._once(self._all_named, folder, ref)
        return [found for entry, found in named if found.file and entry.kind == "file"]

    def _all_named(self, folder: str, ref: str) -> list[tuple[Entry, Reference]]:
        """What a reference starts with and what its other words name, each with what was read from it."""
        if (text := trim(ref)).startswith((MIGRATION_MARKER, *_URLS)):
            return []
        return [(entry, self._at(ref, entry, written)) for entry, written in self._paths(folder, text)]

    def _paths(self, folder: str, text: str) -> list[tuple[Entry, str | None]]:
        """The same with each path as it is written. No file is read for it."""
        entry, written, rest = self._once(self._named, folder, text)
        named = [(entry, written)] if entry else []
        for word in rest:
            if mentioned := self._once(self._mentioned, folder, word):
                named.append((mentioned, path_syntax.bare(word.rpartition("=")[2])))
        return named

    def entries(self, folder: str, ref: str) -> list[Entry]:
        """All on disk that `classify` would look at for a reference. No file is read for it."""
        if (text := trim(ref)).startswith((MIGRATION_MARKER, *_URLS)):
            return []
        found: list[Entry | None] = []
        for entry, written in self._paths(folder, text):
            found += [entry, *(self._matches(folder, written) if written else ())]
        *_, rest = self._once(self._named, folder, text)
        found += [
            self._ending_in(folder, rest, word) for word in path_syntax.pointed_to(text) if word in rest
        ]
        return list(filter(None, found))

    def namesakes(self, folder: str, found: Reference) -> Iterator[Reference]:
        """What else the path of a reference fits, in the places that are tried after the first."""
        if not (found.file and found.written) or len(self._files.bases(folder, found.written)) < 2:
            return
        for entry in self._matches(folder, found.written):
            if entry.kind != "refused" and entry.path != found.file:
                yield self._at(found.ref, entry, found.written)

    def identity(self, folder: str, ref: str) -> str:
        """What two spellings of one reference have in common. No file is read for it."""
        entry, written, _ = self._once(self._named, folder, text := trim(ref))
        return entry.path if entry else written or text

    def _named(self, folder: str, text: str) -> tuple[Entry | None, str | None, list[str]]:
        """What a reference starts with, that path as it is written, and the words after it."""
        if entry := self._find(folder, text):
            # Signs such as "#" may be part of the name.
            is_literal = text.endswith(os.path.basename(entry.path)) and not text.startswith("file:")
            return entry, path_syntax.plain(text) if is_literal else path_syntax.bare(text), []
        words = path_syntax.split_words(text) or [text]
        for end in range(min(len(words) - 1, _WORDS_IN_A_PATH), 1, -1):
            if "." in words[end - 1][:-1] and (entry := self._find(folder, start := " ".join(words[:end]))):
                return entry, path_syntax.bare(start), words[end:]
        first = path_syntax.bare(words[0])
        is_alone = len(words) == 1 or (text.startswith(("[", "![")) and text.endswith(")") and "](" in text)
        entry = None if words[0] == text else self._find(folder, words[0])
        # In "build passed", the first word is no path just because a folder has that name.
        if entry and (is_alone or entry.kind == "file" or not first.isalpha()):
            return entry, first, words[1:]
        if path_syntax.is_written_as_path(first, is_alone=is_alone):
            whole = path_syntax.bare(text)
            is_spaced = not path_syntax.has_extension(first) and path_syntax.has_extension(whole)
            return None, whole if is_spaced else first, words[1:]
        return None, None, words

    def _absent_in_words(self, folder: str, ref: str, rest: list[str]) -> Iterator[Reference]:
        """The files that a sentence sends its reader to, and that are not there."""
        for word in path_syntax.pointed_to(trim(ref)):
            entry, path = self._once(self._mentioned, folder, word), path_syntax.bare(word)
            if word not in rest or (entry and entry.kind != "refused"):
                continue
            if not self._ending_in(folder, rest, word):
                absent = self._at(ref, entry, path) if entry else self._absent(folder, ref, path)
                yield absent._replace(cause=f"points to {path}: {absent.cause}")

    def _ending_in(self, folder: str, words: list[str], word: str) -> Entry | None:
        """What has a name with spaces in it, whose end is one of some words."""
        end = words.index(word) + 1
        starts = range(max(end - _WORDS_IN_A_PATH, 0), end - 1)
        return next(filter(None, (self._find(folder, " ".join(words[start:end])) for start in starts)), None)

    def _mentioned(self, folder: str, word: str) -> Entry | None:
        """What one word of a sentence names."""
        # Every scope has a folder of that name, and in a sentence it is an everyday word.
        found = None if word.strip(".,;:") == "reports" else self._find(folder, word)
        return self._find(folder, word.rpartition("=")[2]) if found is None and "=" in word else found

    def _find(self, folder: str, text: str, *, any_case: bool = False) -> Entry | None:
        matches = self._matches(folder, text, any_case=any_case)
        return min(matches, key=_is_refused) if matches else None

    def _matches(self, folder: str, text: str, *, any_case: bool = False) -> list[Entry]:
        """What the most literal spelling that fits names from the scope's folder, the root and the memory."""
        found: list[Entry] = []
        for path in path_syntax.spellings(text) if len(text) <= path_syntax.LONGEST_PATH else ():
            for base in self._files.bases(folder, path, any_case=any_case):
                if entry := self._files.find(base, path, any_case=any_case):
                    found.append(entry)
            if not all(map(_is_refused, found)):
                break
        return found

    def _at(self, ref: str, entry: Entry, written: str | None) -> Reference:
        kind, cause, outcome = self._content(entry)
        if kind == "missing":
            return Reference(ref, kind, cause, written=written)
        return Reference(ref, kind, cause, self._files.layout.show(entry.path), entry.path, outcome, written)

    def _absent(self, folder: str, ref: str, written: str | None) -> Reference:
        if written is None:
            return Reference(ref, "statement")
        if near := self._find(folder, written, any_case=True):
            inside = near.path.removeprefix(folder + os.sep)
            shown = self._files.layout.show(near.path) if inside == near.path else inside.replace(os.sep, "/")
            cause = f"no such file, but {shown} differs only in letter case"
            return Reference(ref, "missing", cause, written=written, near_miss=shown)
        whole = os.path.normpath(os.path.join(folder, written))
        places = (f"{base}/{written}" for base in (folder, self._files.root))
        if any(map(self._files.layout.sparse_excluded, places)):
            return Reference(ref, "missing", SPARSE, written=written)
        is_outside = written[1:3] == ":/" or not self._files.layout.contains(whole)
        cause = "lies outside the project, and is not read" if is_outside else "no such file"
        return Reference(ref, "missing", cause, written=written)

    def _content(self, entry: Entry) -> _Content:
        if entry.kind == "refused":
            return "missing", entry.refusal, None
        if entry.path not in self._contents:
            kind, cause, outcome = (self._file if entry.kind == "file" else self._folder)(entry.path)
            name = os.path.basename(entry.path).encode(errors="replace").decode()
            joint = ": " if entry.kind == "file" or kind != "failed" else "/"
            self._contents[entry.path] = kind, cause and name + joint + cause, outcome
        return self._contents[entry.path]

    def _file(self, path: str) -> _Content:
        try:
            data = self._files.read(path, MAX_BYTES)
        except InvalidAuthority as problem:
            if problem.findings[0].code != "too-large":
                return "missing", problem.findings[0].message, None
            data = bytes(MAX_BYTES + 1)  # Its name alone decides.
        if not data.removeprefix(codecs.BOM_UTF8).strip():
            return "empty", "the file is blank", None
        if is_lfs_pointer(data):
            return "missing", LFS_POINTER, None
        folder, name = os.path.split(path)
        if name in SEEDED and self._files.find(folder, "workflow.json") and is_seed(name, as_text(data)):
            return "empty", "nothing was written in it since the package was created", None
        if (key := (os.path.basename(folder), name, hash(data))) not in self._parsed:
            self._parsed[key] = read_result(path, data)
        outcome = self._parsed[key]
        return (outcome.kind, outcome.cause or None, outcome) if outcome else ("file", None, None)

    def _folder(self, path: str) -> _Content:
        own = [
            self._at(name, entry, None) for name, entry in self._files.children(path) if entry.kind == "file"
        ]
        if failed := next((each for each in own if each.kind == "failed" and each.is_runner_file), None):
            return "failed", failed.cause, failed.outcome
        first = [
            self._at(name, entry, None) for name, entry in islice(self._files.under(path, skip=RECORDS), 1)
        ]
        if unread := next((each for each in own + first if LFS_POINTER in (each.cause or "")), None):
            return "missing", unread.cause, None
        if first:
            return "file", None, None
        if path in self._files.unlisted:
            return "missing", "the folder cannot be listed", None
        return "empty", "the folder is empty", None


def _is_refused(entry: Entry) -> bool:
    return entry.kind == "refused"


def _unlisted_test(text: str, outcome: Outcome) -> str | None:
    """The test that ``FILE::test`` names, if the result lists tests and does not pass that one."""
    if not (outcome.tests and (named := re.match(r"[^:]*\.\w+::(.+)", text))):
        return None
    passed, words = outcome.tests.having(*PASSES), named[1].split()
    # Words may follow the name, which may have spaces itself.
    starts = (" ".join(words[:end]).rstrip(".,;:") for end in range(min(len(words), _WORDS_IN_A_NAME), 0, -1))
    return None if any(tests_named(start, passed) for start in starts) else named[1]


def _also_fits(other: Reference) -> str:
    return f"the path also fits {other.path} from the project's root, which fails: {other.short_cause}"


def _is_more_than_a_word(written: str | None) -> bool:
    """A file may be called ``TODO``, and that is still a placeholder."""
    return written is not None and ("/" in written or "." in written)


def _with_receipt(found: Reference, text: str, rest: list[str]) -> Reference:
    """Weigh what the text says. The words of a path that exists are no receipt."""
    from contextkit.evidence.receipts import read_receipt  # 10 ms, which most moves save.

    hides_path = found.path is not None and _is_more_than_a_word(found.written)
    receipt = read_receipt(" ".join([_PLACEHOLDER_PATH, *rest]) if hides_path else text)
    words = truncate(receipt.words.replace(_PLACEHOLDER_PATH, found.written or ""), 80)
    if receipt.says == "fail":
        return found._replace(kind="failed", cause=f"the receipt says '{words}'")
    if receipt.says == "empty" and found.kind != "result":
        cause = f"'{words or truncate(text, 80)}' says that nothing was tested"
        return found._replace(kind="empty", cause=cause)
    return found._replace(says_pass=True) if receipt.says == "pass" else found
