"""The whole pipe in one process, or in several that share one index."""
