"""Readers of terminologies; semantic types and labels."""
