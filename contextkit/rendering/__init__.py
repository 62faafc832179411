"""Runs notebooks through papermill and turns them into pages.

The notebook stack takes a second to import, so `run` starts a kernel first and imports the rest meanwhile.
"""
