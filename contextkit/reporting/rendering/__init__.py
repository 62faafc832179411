"""Runs notebooks through papermill and turns them into pages. Start reading at `publishing.publish`."""
