"""Plotly figures and overlays, from plain values."""
