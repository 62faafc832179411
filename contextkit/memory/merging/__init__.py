"""Merges two branches' memory, and mends workflows that took one id. ``rules/`` touches no file."""
