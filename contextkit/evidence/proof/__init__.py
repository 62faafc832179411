"""Judges a task by its own tests: which they are, whether any was dropped, and whether they still pass.

Other parts ask `queries`. `project_runs` finds the runs and `code_history` the commits; `task_work`,
`own_tests` and `claims` share them out among the tasks. The rules are in `failures`, `coverage_doubts`,
`code_doubts`, `gone_tests` and `narrowed_criteria`.
"""
