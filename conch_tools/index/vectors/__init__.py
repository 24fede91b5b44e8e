"""Word vectors and their composition."""
