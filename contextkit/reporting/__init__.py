"""How figures reach a reader.

A new report is a notebook in ``notebooks/`` and a module of the same name in ``conclusions/``, with any new
figure in ``charts/``. Nothing has to register it. ``display/`` has the parts that pages are made of, and
``rendering/`` runs notebooks and writes their pages.
"""
