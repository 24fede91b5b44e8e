"""From candidate phrases to concepts and labels."""
