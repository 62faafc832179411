"""The process behind ``contextkit`` and ``python -m contextkit``."""

import gc
import os
import sys

from contextkit.cli import OWN_VARIABLES

# Imports and records make many objects and almost no garbage, so frequent collections free nothing.
THRESHOLDS = (200_000, 50, 100)


def run() -> None:
    """Run the command line in a process of its own, which can skip some of Python's housekeeping."""
    gc.set_threshold(*THRESHOLDS)
    # pydantic would otherwise read the metadata of every installed package, in search of plugins.
    if sys.argv[1:2] not in (["lab"], ["report"]):  # These pass the environment on to users' own code.
        OWN_VARIABLES.update({"PYDANTIC_DISABLE_PLUGINS"} - os.environ.keys())
        os.environ.setdefault("PYDANTIC_DISABLE_PLUGINS", "1")
    try:
        from contextkit.cli.app import main

        main()
    except KeyboardInterrupt:
        sys.exit(130)
    finally:
        gc.freeze()  # Spares the last collection, at exit.


if __name__ == "__main__":
    run()
