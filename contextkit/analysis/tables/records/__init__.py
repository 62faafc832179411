"""The tables of the records around the tasks: waivers and the like, owners, decisions, notes and preferences.

Most of these files keep little history. In a view of the past, a row is left out if its record began later,
and a cell is null if it may have changed since.
"""
