"""The colour of each status, grade and state, in charts and on pages. They are from the Okabe-Ito set."""

BLUE, SKY, GREEN, ORANGE, RED = "#0072B2", "#56B4E9", "#009E73", "#E69F00", "#D55E00"
PURPLE, YELLOW = "#CC79A7", "#F0E442"
GREY, DARK, INK, RULE = "#B8BEC6", "#5A626B", "#1C2530", "#E4E8EC"

_NAMES = {
    GREEN: ("done", "verified", "current", "ready", "result", "holds", "passed"),
    BLUE: ("working", "in progress"),
    SKY: ("asserted", "stale", "file", "url", "statement"),
    ORANGE: ("testing", "reused", "missing", "warning", "old", "stuck", "skipped", "flaky"),
    RED: (
        "blocked",
        "broken",
        "edited",
        "error",
        "not ready",
        "failed",
        "changed since",
        "rejected",
        "unreadable",
        "failing-test",
        "dropped-test",
    ),
    YELLOW: ("in doubt",),
    PURPLE: ("unproven", "empty"),
    GREY: ("backlog", "migrated", "unknown", "waived"),
    DARK: ("cancelled",),
}
COLOURS = {name: colour for colour, names in _NAMES.items() for name in names}
