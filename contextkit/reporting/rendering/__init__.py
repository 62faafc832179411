"""Runs notebooks through papermill and turns them into pages. A notebook's metadata says how it runs.

The notebook stack takes a second to import, so `run` starts a kernel first and imports the rest meanwhile.
"""
