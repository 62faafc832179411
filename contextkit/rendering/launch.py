"""What a report's kernel process runs: ipykernel, with the package imported and less work for each cell."""

import gc

from ipykernel.iostream import OutStream
from ipykernel.kernelapp import launch_new_instance

import contextkit.notebook  # noqa: F401


class QuietStream(OutStream):
    """A flush waits for another thread, several times a cell. Until something is printed, none is needed."""

    _is_used = False

    def write(self, string: str) -> int | None:  # type: ignore[override]
        self._is_used = True
        return super().write(string)

    def flush(self) -> None:
        if self._is_used:
            super().flush()


def main() -> None:
    """Serve notebooks until the process is ended. The collector was paused for the imports."""
    gc.freeze()
    gc.set_threshold(50_000)
    gc.enable()
    launch_new_instance(outstream_class=f"{__name__}.QuietStream")
