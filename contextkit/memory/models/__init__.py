"""Typed, validated forms of every authority. Nothing here touches the disk."""
