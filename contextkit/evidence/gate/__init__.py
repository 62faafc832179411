"""The checks that a CI job runs, and the forms of their result. Start at `checks`."""
