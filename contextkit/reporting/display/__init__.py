"""How things look in a notebook and on a page."""
