"""Bytes on disk and in pipes: streams, tables, the model file, and the arrays inside it."""
