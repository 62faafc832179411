"""Charts, conclusions and pages: how figures reach a reader."""
