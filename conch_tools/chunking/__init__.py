"""Candidate phrases."""
