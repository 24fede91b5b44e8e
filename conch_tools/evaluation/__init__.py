"""Judging spans: by scores against gold, and by eye."""
