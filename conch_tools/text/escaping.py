"""Text that cannot command a terminal, or reorder what a reader sees."""

import unicodedata


def visible(text: str, keep: str = "") -> str:
    """Control and formatting characters are spelt out, as in `\\x1b`, but for those of `keep`."""
    if text.isprintable():
        return text
    return "".join(
        char if char.isprintable() or char in keep or unicodedata.category(char) == "Zs" else ascii(char)[1:-1]
        for char in text
    )
