"""The index: its build, its file and look-up."""
