"""What a note says about each mention: its assertion and its attributes."""
