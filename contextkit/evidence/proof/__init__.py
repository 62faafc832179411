"""Judges a task by its own tests: which they are, whether any was dropped, and whether they still pass.

Ask `report`. `project` finds the runs and `history` the commits; `work` and `own` share them out among the
tasks; `failures`, `doubts`, `code_doubts`, `gone` and `goalposts` hold the rules. Grading needs only `cited`.
"""
