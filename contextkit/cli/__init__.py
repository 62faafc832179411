"""The command line: thin commands that call the library and import it only when they run."""
