"""The order in which the Node program sorts ids, fixed here so that it never depends on the locale."""

import unicodedata
from functools import lru_cache

_ORDER = " _-,;:!?.'\"()[]{}@*/\\&#%`^+<=>|~$0123456789abcdefghijklmnopqrstuvwxyz"
_RANKS = str.maketrans(_ORDER, "".join(map(chr, range(len(_ORDER)))))


@lru_cache(maxsize=4096)
def collation_key(text: str) -> tuple[str, str, str]:
    """Base letters first, then accents, then case with lower case ahead."""
    folded = unicodedata.normalize("NFKD", text).lower()
    base = folded if folded.isascii() else "".join(c for c in folded if not unicodedata.combining(c))
    return base.translate(_RANKS), folded, text.swapcase()
