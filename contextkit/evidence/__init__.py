"""What counts as proof. The tables, the gate and the writer all ask a `Judge`.

It only reads the contents of the project's own files: no command, network or modification time.
"""

from contextkit.evidence.judge import Judge

__all__ = ["Judge"]
