"""Prewitt edges and the pixel graph."""
