"""What coding agents read before they work: the context bundle and intake."""
