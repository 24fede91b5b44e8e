"""Compiles the code tables in conch_tools/data/en/codes/ from the public releases."""
