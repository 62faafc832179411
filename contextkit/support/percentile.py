"""The one definition of a percentile."""

from typing import Any


def nearest_rank(ascending: Any, level: int) -> Any:
    """The value at position ceil(level × n / 100) of a sorted list or array."""
    return ascending[max(0, -(-level * len(ascending) // 100) - 1)]
