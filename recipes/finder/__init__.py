"""Builds the bundled finder: python -m recipes.finder."""
