"""Figures computed from the tables. The notebooks, the command line and CI all get them here."""
