"""The only code that changes a project: take the lock, compare the revision, write, and read back."""
