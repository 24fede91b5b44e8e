"""Positions that count only non-space characters, which survive any spacing or tokenisation."""


def without_space(text: str) -> str:
    return "".join(text.split()).replace("\ufeff", "")


def nonspace_length(text: str) -> int:
    if text.isascii():
        return len(text.encode().translate(None, b" \t\n\r\v\f\x1c\x1d\x1e\x1f"))
    return len(without_space(text))
