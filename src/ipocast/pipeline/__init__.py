"""The DVC stages and the workspace they run in."""
