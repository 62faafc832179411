"""What each report concludes: a module for each notebook, and ``overview`` for the index."""
