"""Notes in, and other tools' span formats."""
