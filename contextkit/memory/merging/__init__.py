"""Works out what the memory should hold after a merge or a new id. Start at ``resolving.py``.

Nothing here writes, and ``rules/`` does not even read a file.
"""
