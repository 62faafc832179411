"""The style sheet and scripts that pages and notebooks carry, so that neither needs a network."""

import re
from functools import cache
from importlib.util import find_spec
from pathlib import Path

from contextkit.palette import COLOURS


@cache
def style() -> str:
    """The one look of all reports."""
    chips = (
        f'.ck .ck-chip[data-name="{name}"] {{ --chip: {colour}; }}\n' for name, colour in COLOURS.items()
    )
    return _read("contextkit", "display/static/style.css") + "".join(chips)


@cache
def table_style() -> str:
    """What sortable tables need besides."""
    return _read("itables", "html/dt_bundle.css")


@cache
def table_script() -> str:
    """The library inside itables, and our call of it.

    The library is a module, which a browser will not load from a file, so its exports become a global.
    """

    def as_global(exports: re.Match[str]) -> str:
        return "window.itables={" + re.sub(r"([\w$]+) as ([\w$]+)", r"\2:\1", exports[1]) + "}"

    library = re.sub(r"export\s*\{([^}]*)\}", as_global, _read("itables", "html/dt_bundle.js"))
    return f'(()=>{{"use strict";{library}\n}})();\n{_read("contextkit", "display/static/tables.js")}'


@cache
def chart_script() -> str:
    """plotly.js."""
    return _read("plotly", "package_data/plotly.min.js")


def _read(package: str, file: str) -> str:
    """A file of an installed package, without the cost of importing that package."""
    spec = find_spec(package)
    assert spec and spec.origin
    return (Path(spec.origin).parent / file).read_text(encoding="utf-8")
