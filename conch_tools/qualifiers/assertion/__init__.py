"""Whether a mention is negated, uncertain, past or about someone else."""
