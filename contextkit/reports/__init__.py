"""What the reports say. Each class turns a project into sections that display themselves in a notebook."""
