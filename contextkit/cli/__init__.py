"""The command line: thin commands that call the library and import it only when they run."""

OWN_VARIABLES: set[str] = set()
"""The environment variables that this process has set for itself. A user's command does not get them."""
