"""Every change to a project is made here.

A scope is named by id, slug or path. A refused call raises a `ContextKitError` and changes no byte.

Example:
    >>> made = writer.create_workflow(root, "gift-cards")
    >>> writer.add_task(root, made.id, title="Sell a card", expected_revision=0).revision
    1
"""

import lazy_loader

# The names are listed in __init__.pyi. Each is imported on first use, so that a command starts quickly.
__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
