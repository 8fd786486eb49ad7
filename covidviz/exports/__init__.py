"""Results in a form that leaves the app."""
