"""Positions that count only non-space characters, which survive any spacing or tokenisation."""


def without_space(text: str) -> str:
    return "".join(text.split()).replace("\ufeff", "")


def nonspace_length(text: str) -> int:
    if text.isprintable():  # its only space is the plain one
        return len(text) - text.count(" ")
    return len(without_space(text))
