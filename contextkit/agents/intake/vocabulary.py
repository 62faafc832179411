"""Load the word lists under ``words/``.

Each file maps a name to phrases separated by commas, in the notation of `phrases`. Lists of one name are
joined across files and languages, because people mix English and Portuguese in one request.
"""

import tomllib
from collections import defaultdict
from functools import cache
from importlib.resources import files


@cache
def sources() -> dict[str, list[str]]:
    """Return the phrases of every list, as written."""
    lists: dict[str, list[str]] = defaultdict(list)
    for file in sorted(files(__package__).joinpath("words").iterdir(), key=lambda file: file.name):
        if file.name.endswith(".toml"):
            for name, text in tomllib.loads(file.read_text(encoding="utf-8")).items():
                lists[name] += [phrase.strip() for phrase in text.split(",") if phrase.strip()]
    return dict(lists)


@cache
def pairs(name: str) -> dict[str, tuple[str, ...]]:
    """Return a list of ``word|word = replacement`` entries as a mapping."""
    entries = (entry.partition("=") for entry in sources()[name])
    return {word: tuple(new.split()) for old, _, new in entries for word in old.strip().split("|")}
