"""Scores against gold spans."""
