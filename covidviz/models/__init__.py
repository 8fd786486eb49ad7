"""The networks, the views they read, and their checkpoints."""
