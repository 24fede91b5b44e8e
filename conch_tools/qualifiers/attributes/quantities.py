"""Numbers and units as values that can be computed with. What is not plain gets no value, rather than a wrong one."""

from collections.abc import Iterable, Mapping
from typing import Any, NamedTuple

from conch_tools.qualifiers.attributes.words import Words, squeezed
from conch_tools.text.regexes import lazy_regex

Fields = dict[str, Any]

MAX_SPELLING = 7  # pieces, as in `x 10 ( 3 )`
MAX_RANGE_RATIO = 4  # `325-650 mg` is a range, but `5-325 mg` has two ingredients
_PIECE = lazy_regex(r"(?<![^\W\d])\.\d+|\d+(?:[.,]\d+)*|[^\W\d]+|\S")
# `5.000` may be five thousand, so it has no value.
_NUMBER = lazy_regex(r"(?!(?:[2-9]|[1-9]\d\d?)\.000$)(?:[1-9]\d{0,2}(?:,\d{3})+|\d{0,15})(?:\.\d{1,15})?")
_THOUSANDS = lazy_regex(r"(?<=\d)\s(?=0\d\d(?!\d))")  # 50 000
_MIXED = lazy_regex(r"\d[ -][13]/[24] ?[^\W\d]")  # 58-1/4 inches
_TWO_UNITS, _ONE_UNIT = lazy_regex("NU[&?]?NU?"), lazy_regex("N(?:([-/])N)?(U)?(?:/U)*")  # as shapes
_FRACTIONS = {(1, 2), (1, 3), (2, 3), (1, 4), (3, 4)}
# The letter of each class of words in a phrase's shape. Of a word's classes, the first counts.
_LETTERS = {
    **dict.fromkeys(["numeral", "fraction"], "n"),
    **dict.fromkeys(["unit", "time_unit", "use_unit"], "U"),
    **dict.fromkeys(["comparator", "comparator_after", "up_to"], "C"),
}
_JOINERS = {"dash": "-", "to": "-", "or": "-", "and": "&", "slash": "/", "per": "/", "over": "/", "a": "a"}
_JOINERS |= {"every": "/", "minus_word": "-", "between": "b", "flag": "", "stage_word": "", "plus": "+", "of": "o"}


class Parsed(NamedTuple):
    """A phrase taken apart: `<5-10 mg` has the shape `CN-NU`, two numbers and one unit."""

    shape: str
    numbers: list[float]
    units: list[str]
    comparator: str | None


def tidy(number: float) -> float:
    """An integer where it is whole, so that JSON has `40`, and otherwise without the noise of a division."""
    return int(number) if number == int(number) and abs(number) < 2**53 else float(f"{number:.10g}")


def read(text: str, words: Words, fractions: bool = True) -> Parsed:
    """Take a phrase apart. With `fractions`, `1/2` is one number. Words that mean nothing here are `?`."""
    pieces = _PIECE.findall(_THOUSANDS.sub("", text.lower()))
    terms: list[tuple[str, Any]] = []
    while pieces:
        size, letter, value = _next_term(pieces, words, after_number=bool(terms))
        del pieces[:size]
        if letter:
            terms.append((letter, value))
            if letter in "Nn" and len(terms) > 1:
                _join_numbers(terms, fractions)
    shape = ""
    values: dict[str, list[Any]] = {"N": [], "U": [], "C": []}
    for letter, value in terms:
        shape += "N" if letter == "n" else letter
        if shape[-1] in values:
            values[shape[-1]].append(value)
    return Parsed(shape, values["N"], values["U"], values["C"][0] if values["C"] else None)


def terms_of(values: Mapping[str, Mapping[str, str]], units: Iterable[str]) -> dict[str, tuple[str, Any]]:
    """The letter and the value of each spelling that has them. A unit without a value, as `degrees`, has neither."""
    return dict.fromkeys(units, ("", None)) | {
        spelling: (letter, float(value) if letter == "n" else value)
        for name, letter in reversed(_LETTERS.items())
        for spelling, value in values[name].items()
    }


def _next_term(pieces: list[str], words: Words, after_number: bool) -> tuple[int, str, Any]:
    """How many pieces the next term has, its letter and its value. A number in words is `n`."""
    terms = words.terms
    for size in range(min(len(pieces), MAX_SPELLING) if pieces[0] != "-" else 0, 0, -1):
        spelling = "".join(pieces[:size])
        term = terms.get(squeezed(spelling) if "-" in spelling[:-1] or "." in spelling[:-1] else spelling)
        if term and not (after_number and term[0] == "C" and "over" in words.classes([spelling])):
            return size, *term
    piece = pieces[0]
    if piece[-1].isdecimal():
        return (1, "N", float(piece.replace(",", ""))) if _NUMBER.fullmatch(piece) else (1, "?", None)
    if unit := words.values["length_mark"].get(piece):
        return 1, "U", unit
    size = 2 if " ".join(pieces[:2]) in words.listed else 1  # `out of`
    classes = words.classes(pieces[:size])
    return size, next((letter for name, letter in _JOINERS.items() if name in classes), "?"), piece


def _join_numbers(terms: list[tuple[str, Any]], fractions: bool) -> None:
    """Make one number of the last terms, if they are `1/2`, `one and a half`, `twenty-five` or `two hundred`."""
    if fractions and [letter for letter, _ in terms[-3:]] == ["N", "/", "N"]:
        if (terms[-3][1], terms[-1][1]) in _FRACTIONS:
            terms[-3:] = [("n", terms[-3][1] / terms[-1][1])]
    first = len(terms) - (3 if len(terms) > 2 and (terms[-2][0] == "&" or terms[-2][1] == "-") else 2)
    if first >= 0 and terms[-1][0] == "n" and terms[first][0] in "nN":
        (letter, large), small = terms[first], terms[-1][1]
        if small in (100, 1000) and large < small:
            terms[first:] = [("n", large * small)]
        elif 0 < small < 1 <= large or (letter == "n" and large >= 20 and large % (10 if small < 10 else 100) == 0):
            if small < large:
                terms[first:] = [("n", large + small)]


def quantity(text: str, words: Words, of_drug: bool = False) -> Fields:
    """The `value`, and any `high`, `second`, `unit` and `comparator`, of a result, a strength or a dose."""
    shape, numbers, units, comparator = read(text, words, of_drug or bool(_MIXED.search(text)))
    shape = shape.replace("C", "").replace("N-U", "NU").replace("Ua", "U/")
    shape = shape[1:].replace("&", "-") if shape.startswith("b") else shape
    if shape.startswith("-N"):
        shape, numbers[0] = shape[1:], -numbers[0]
    fields = _fields(shape, numbers, units, of_drug)
    return fields | {"comparator": comparator} if fields and comparator else fields


def _in_one_unit(numbers: list[float], units: list[str]) -> Fields:
    """`5 ft 2 in` is 62 inches, and `7 lb 4 oz` is 7.25 pounds."""
    if units in (["[ft_i]"], ["[ft_i]", "[in_i]"]):
        return {"value": tidy(12 * numbers[0] + numbers[1]), "unit": "[in_i]"}
    return {"value": tidy(numbers[0] + numbers[1] / 16), "unit": "[lb_av]"} if units == ["[lb_av]", "[oz_av]"] else {}


def _fields(shape: str, numbers: list[float], units: list[str], of_drug: bool) -> Fields:
    if _TWO_UNITS.fullmatch(shape):
        return _in_one_unit(numbers, units)
    if shape in ("NU-NU", "NU/NU") and units[0] == units[1]:  # 35%-40%; 5 mg/325 mg
        shape, units = shape.replace("U", "", 1), units[1:]
    elif shape == "NU/NU" and units[1] == "h" and numbers[1].is_integer():  # 21 mg/24 hr
        return {"value": tidy(numbers[0]), "unit": f"{units[0]}/({numbers[1]:.0f}.h)"}
    elif shape == "NU/NU" and units[1] in ("mL", "g", "h") and numbers[1]:  # 250 mg/5 mL
        return _with_unit({"value": tidy(numbers[0] / numbers[1])}, units)
    elif shape in ("NU-NU", "NU/NU"):  # 0.25 mg-35 mcg: the first ingredient
        return _with_unit({"value": tidy(numbers[0])}, units[:1])
    if "/?" in shape:  # with an unknown word in its unit, the number alone is sure
        shape, units = shape.partition("U")[0], []
    match = _ONE_UNIT.fullmatch(shape)
    if not match:
        return {}
    fields: Fields = {"value": tidy(numbers[0])}
    if match[1]:
        low, high = numbers[:2]
        is_wide = of_drug and high > max(MAX_RANGE_RATIO * low, 20) and not _is_activity(units)
        is_range = match[1] == "-" and low < high and not is_wide
        if not (is_range or of_drug or match[1] == "/"):
            return {}
        fields["high" if is_range else "second"] = tidy(high)
    return _with_unit(fields, units if match[2] else ["", *units])


def _is_activity(units: list[str]) -> bool:
    """Insulin's `2-24 units` is a sliding scale, however wide."""
    return bool(units) and units[0] in ("U", "[IU]")


def _with_unit(fields: Fields, units: list[str]) -> Fields:
    unit = "/".join(units)
    return fields | {"unit": unit} if unit else fields
