"""Intake: classifies a request before any work starts. Deterministic, offline and never stored."""
