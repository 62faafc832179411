"""Plotly figures. `contextkit.charts` lists the public ones."""
