"""The papers' experiments and their stored results."""
