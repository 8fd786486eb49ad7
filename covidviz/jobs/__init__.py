"""What can be queued, the folder of a run, and the process that carries it out."""
