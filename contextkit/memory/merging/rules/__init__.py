"""How two versions of each authority combine. Pure functions on stored JSON."""
