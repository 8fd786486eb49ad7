"""The viewer. It runs in the browser, and draws what Python has worked out."""
