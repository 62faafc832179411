"""The process behind ``contextkit`` and ``python -m contextkit``."""

import atexit
import gc
import os
import sys
from contextlib import suppress

from contextkit.cli import OWN_VARIABLES

# Imports and records make many objects and almost no garbage, so frequent collections free nothing.
THRESHOLDS = (200_000, 50, 100)
_LIBRARY_SETTINGS = {
    "PYDANTIC_DISABLE_PLUGINS": "1",  # It would read the metadata of every installed package, to find them.
    "OPENBLAS_NUM_THREADS": "1",  # NumPy would start a spinning thread on each core, for work we never do.
}


def run() -> None:
    """Run the command line in a process of its own, which can skip some of Python's housekeeping."""
    exit_codes: list[int] = []
    atexit.register(_skip_teardown, exit_codes)  # Registered first, it runs after every other clean-up.
    gc.set_threshold(*THRESHOLDS)
    if sys.argv[1:2] not in (["lab"], ["report"]):  # These pass the environment on to users' own code.
        OWN_VARIABLES.update(_LIBRARY_SETTINGS.keys() - os.environ.keys())
        os.environ.update({name: _LIBRARY_SETTINGS[name] for name in OWN_VARIABLES})
    try:
        from contextkit.cli.app import main

        main()
    except KeyboardInterrupt:
        sys.exit(130)
    except SystemExit as leaving:
        if isinstance(leaving.code, int):
            exit_codes.append(leaving.code)
        raise


# CPython keeps frames in blocks of 16 KiB, and asks the system for a new block on each call that crosses the
# end of one. Nested imports can do that thousands of times, which is up to a fifth of a command's time.
# A frame this large gets one block of 512 KiB, and all later frames fit in the rest of it.
run.__code__ = run.__code__.replace(co_stacksize=40_000)


def _skip_teardown(exit_codes: list[int]) -> None:
    """End a finished command without freeing each module and object, which is 6% of a short one's time."""
    if exit_codes:
        with suppress(OSError):
            for stream in filter(None, (sys.stdout, sys.stderr)):  # One that was closed at the start is None.
                stream.flush()
            os._exit(exit_codes[0])


if __name__ == "__main__":
    run()
