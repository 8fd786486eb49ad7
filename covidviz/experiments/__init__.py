"""Measuring stored models on labelled scans."""
