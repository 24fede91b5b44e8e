"""Positions that count only non-space characters, which survive any spacing or tokenisation."""


def without_space(text: str) -> str:
    return "".join(text.split()).replace("\ufeff", "")


def nonspace_length(text: str) -> int:
    return len(without_space(text))
