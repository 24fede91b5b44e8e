"""The finders, which propose spans: the network, patterns, a grammar, or gold."""
