"""DataFrames with fixed columns and dtypes, built from a snapshot when they are first asked for."""

from contextkit.analysis.tables.catalogue import TABLE_NAMES, Tables
from contextkit.analysis.tables.selection import Selection

__all__ = ["TABLE_NAMES", "Selection", "Tables"]
