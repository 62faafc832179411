"""Tables, the figures computed from them, and `Project`, which binds the two."""
