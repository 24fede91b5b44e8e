"""Sentences, layout, tokens and abbreviations, and the batch that holds them."""
