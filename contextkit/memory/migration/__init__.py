"""Converts a 3.x project to version 4. `contextkit.migration` lists the public names."""
