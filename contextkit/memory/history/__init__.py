"""What git knows of a project: its files at any commit, and the commits that name its tasks."""
