"""What each report concludes from a project. `contextkit.conclusions` lists the public functions."""
