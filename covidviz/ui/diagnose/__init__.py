"""The Diagnose page once scans are open."""
