"""Measurements of accuracy, speed and memory. `make bench` runs them; docs/benchmarks.md has the results."""
