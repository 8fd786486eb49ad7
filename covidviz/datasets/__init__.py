"""Labelled scans from a manifest or from class folders."""
