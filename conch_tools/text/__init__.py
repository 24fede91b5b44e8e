"""Tokens, sentences, sections and abbreviations."""
