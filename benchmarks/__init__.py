"""Side-by-side timings. Run with `make bench`."""
