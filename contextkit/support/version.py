"""The version of the package, which sign-offs record."""

__version__ = "0.3.0"
