"""What counts as proof. The tables, the gate and the writer all ask a `Judge`.

Nothing is run or fetched, nothing outside the project is opened, and no file's modification time is used.
"""

from contextkit.evidence.judge import Judge

__all__ = ["Judge"]
