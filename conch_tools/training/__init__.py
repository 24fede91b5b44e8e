"""Training of word vectors, the chunker and the labeller."""
