"""The one way to change a file: take the lock, compare the revision, write, and finish a cut-off write."""
