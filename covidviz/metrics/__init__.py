"""Figures of merit and their intervals, from plain arrays."""
