"""How sure a share is, and whether chance explains a difference between groups."""

from functools import cache
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from contextkit.analysis.tables import columns as c

_Z = 1.959964
_SIGNIFICANCE_LEVEL = 0.05
STANDS_OUT = c.category(("worse", "better"))
INTERVAL: c.Schema = {
    "low": (c.number, "The lower end of the share's 95% Wilson interval."),
    "high": (c.number, "The upper end of that interval."),
}
UNCERTAINTY: c.Schema = {
    **INTERVAL,
    "stands_out": (STANDS_OUT, "How the group differs from all the rest; null if chance explains it."),
}


class Rate(NamedTuple):
    """A share with its counts and its uncertainty. With nothing to count, the last three are None.

    Attributes:
        part: How many cases fit.
        whole: How many cases there were.
        share: ``part / whole``.
        low: The lower end of the 95% Wilson interval.
        high: The upper end.

    Example:
        >>> rate = project.self_approval()
        >>> rate.low <= rate.share <= rate.high
        True
    """

    part: int
    whole: int
    share: float | None
    low: float | None
    high: float | None


def rate(part: int, whole: int) -> Rate:
    """One share with its interval."""
    if not whole:
        return Rate(0, 0, None, None, None)
    ends = interval(pd.Series([part]), pd.Series([whole]))
    return Rate(part, whole, part / whole, float(ends["low"][0]), float(ends["high"][0]))


def interval(parts: "pd.Series[int]", wholes: "pd.Series[int]") -> dict[str, Any]:
    """The columns ``low`` and ``high``. Wilson's interval holds for small groups, and at 0% and 100%."""
    n = wholes.where(wholes > 0)
    centre = (parts + _Z**2 / 2) / (n + _Z**2)
    margin = _Z * np.sqrt(parts * (n - parts) / n + _Z**2 / 4) / (n + _Z**2)
    low, high = (centre - margin).where(parts > 0, 0.0 * n), (centre + margin).where(parts < n, n / n)
    return {"low": low, "high": high}


def stands_out(failed: "pd.Series[int]", tried: "pd.Series[int]", all_failed: int, all_tried: int) -> Any:
    """For each group, ``worse`` or ``better`` if it fails more or less often than the rest, beyond chance.

    This is Fisher's exact test, with the 5% risk of a false alarm shared out among the groups.
    """
    logs, limit = _log_factorials(all_tried), _SIGNIFICANCE_LEVEL / 2 / max(1, int((tried > 0).sum()))

    @cache
    def judge(seen: int, size: int) -> str | None:
        k = np.arange(max(0, size + all_failed - all_tried), min(size, all_failed) + 1)
        ways = _log_choose(logs, all_failed, k) + _log_choose(logs, all_tried - all_failed, size - k)
        chances = np.exp(ways - _log_choose(logs, all_tried, size))
        if chances[k >= seen].sum() < limit:
            return "worse"
        return "better" if chances[k <= seen].sum() < limit else None

    return STANDS_OUT(list(map(judge, failed.tolist(), tried.tolist())))


def is_significant_lead(first: int, second: int) -> bool:
    """Whether the largest count is ahead of the next by more than chance explains: a two-sided sign test."""
    n = first + second
    chances = np.exp(_log_choose(_log_factorials(n), n, np.arange(first, n + 1)) - n * np.log(2))
    return bool(2 * chances.sum() < _SIGNIFICANCE_LEVEL)


def _log_factorials(most: int) -> Any:
    return np.append(0, np.log(np.arange(1, most + 1)).cumsum())


def _log_choose(logs: Any, n: int, k: Any) -> Any:
    return logs[n] - logs[k] - logs[n - k]
