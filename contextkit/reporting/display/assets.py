"""The style sheet and scripts that pages and notebooks carry, so that neither needs a network."""

from functools import cache
from importlib.util import find_spec
from pathlib import Path

from contextkit.reporting.palette import COLOURS, DARK, GREY, INK, RULE


@cache
def style() -> str:
    """The one look of all reports, in a light and a dark scheme."""
    chips = (
        f'.ck .ck-chip[data-name="{name}"] {{ --chip: {colour}; }}\n' for name, colour in COLOURS.items()
    )
    return _read("contextkit", "reporting/display/static/style.css") + "".join(chips) + _chart_scheme()


@cache
def script(name: str) -> str:
    """One of our own scripts: ``page``, ``tables``, ``charts`` or ``find``."""
    return _read("contextkit", f"reporting/display/static/{name}.js")


@cache
def chart_library() -> str:
    """plotly.js."""
    return _read("plotly", "package_data/plotly.min.js")


def _chart_scheme() -> str:
    """Rules that repaint a chart's text, lines and background, since a figure holds one scheme only.

    Our charts are known by the colour of their text. Other figures keep their own colours.
    """
    ours = f'.js-plotly-plot:has(text[style*="{_rgb(INK)}"]) .main-svg'
    lines = ":is(.gridlayer, .zerolinelayer, .overlinesabove, .xlines-above, .ylines-above)"
    swaps = [
        ("fill", INK, "ink", ":not(.bartext-inside)"),
        ("fill", DARK, "soft", "text"),
        ("fill", "#FFFFFF", "paper", ":not(text)"),
        ("stroke", INK, "ink", ""),
        ("stroke", RULE, "rule", ""),
        ("stroke", GREY, "edge", lines),
        ("stroke", "#FFFFFF", "paper", ""),
    ]
    return f"{ours} {{ background: none !important; }}\n" + "".join(
        f'{ours} > :not(.hoverlayer) {part}[style*="{paint}: {_rgb(colour)}"] '
        f"{{ {paint}: var(--ck-{name}) !important; }}\n"
        for paint, colour, name, part in swaps
    )


def _rgb(colour: str) -> str:
    return f"rgb{tuple(bytes.fromhex(colour[1:]))}"


def _read(package: str, file: str) -> str:
    """A file of an installed package, without the cost of importing that package."""
    spec = find_spec(package)
    assert spec and spec.origin
    return (Path(spec.origin).parent / file).read_text(encoding="utf-8")
