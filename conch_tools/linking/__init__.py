"""From spans to concepts, labels and codes."""
