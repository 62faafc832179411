"""Renders the generated files from the authorities, and tells how those on disk differ. Never writes."""
