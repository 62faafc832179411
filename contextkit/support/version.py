"""The version of the package, which sign-offs record."""

__version__ = "0.2.1"
