"""Training the network of conch_tools.mentions.network."""
