"""Notes with their spans marked, for a terminal or a browser."""
