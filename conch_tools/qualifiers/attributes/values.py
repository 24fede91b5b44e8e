"""The normalised fields of each kind of attribute."""

import re
from collections.abc import Iterator
from functools import lru_cache

from conch_tools.qualifiers.attributes import times
from conch_tools.qualifiers.attributes.quantities import Fields, quantity, read, tidy
from conch_tools.qualifiers.attributes.words import WORD, Words
from conch_tools.text.regexes import lazy_regex

Found = tuple[str, int, int, Fields]  # a kind, where it lies in the phrase, and its other fields

# What a tablet or a solution holds. Anything else, such as `2 puffs`, `15 units` or `5 mg/kg`, is a dose.
_STRENGTH_UNIT = lazy_regex(r"(?:[mun]?g|meq|mmol|%|\[IU\])|.*/(?:mL|g|\{\w+\})")
_WORD = lazy_regex(r"[CLT]\d|[^\W\d]+(?:/[^\W\d]\b)?")  # the `L` of `L4` is no side
_AMOUNT = lazy_regex(
    r"C?(?:N(?:-N)?|(?P<one>a))(?P<plus>\+)?(?P<dash>-)?U(?P<half>&N)?(?:[o/]?U|o\?)??(?P<per>[a/]?[U?])?"
)
_PERIODS: dict[str | None, str] = {"1": "d", "1/7": "wk", "1/30": "mo", "1/365": "a"}  # by times a day
_GRADE = lazy_regex(r"\d\s*\+(?:/\d\+?)?|\d-/\d|1:\d+")  # and a titre
_FLAGS = lazy_regex(r"(?<=\d)(?:\s*(?:\([\w*!]+\)(?=\s)|[*!↑↓]|(?:HH?|LL?)(?!\w|\s*/)))+")  # `3.1 L` may be low


def normalise(kind: str, text: str, words: Words) -> tuple[Found, ...]:
    """The attributes in a phrase: mostly one, but `left knee` is a site and holds a side."""
    if kind == "site":
        return tuple(_site(text, words))
    if kind in ("result", "earlier_result"):
        plain = _FLAGS.sub("", text)
        text, fields = plain if text.startswith(plain) else text, _result(plain, words)
        fields |= {"earlier": True} if kind != "result" else {}
        kind = "result"
    elif kind in ("strength", "dose"):
        fields = quantity(_plain(text, words), words, of_drug=True)
        if "unit" in fields:
            kind = "strength" if _STRENGTH_UNIT.fullmatch(fields["unit"]) else "dose"
        form = _last_word(text)
        if form and (value := words.value("form", form[0])) and "/" not in fields.get("unit", "/"):
            return (kind, 0, len(text), fields), ("form", *form.span(), {"value": value})
    elif kind == "frequency":
        fields = times.frequency(_plain(text, words), words)
    elif kind == "duration":
        fields = times.duration(_plain(text, words), words)
    elif kind == "amount":
        fields = _amount(text, words)
    else:
        value = _word(kind, text, words)
        fields = {"value": value} if value else {}
    return ((kind, 0, len(text), fields),)


def _plain(sig: str, words: Words) -> str:
    """Part of a sig, without what repeats or interrupts it."""
    is_status = words.symbols.mask("status")
    return words.needless.sub("", " ".join(own for own in sig.split() if not is_status[words.cased.get(own, WORD)]))


def _last_word(text: str) -> re.Match[str] | None:
    return next(reversed(list(_WORD.finditer(text))), None)


def _word(kind: str, text: str, words: Words) -> str | None:
    if kind == "time":
        return times.date(text, words)
    if kind == "side":
        return words.value("any_side", text)
    if kind == "relative":  # `paternal aunt` is an aunt, but a `great aunt` or a `half brother` is not quite one
        *before, last = re.split(r"[\s-]+", text.lower())
        is_other = not words.values["other_lineage"].keys().isdisjoint(before)
        return words.value(kind, text) or (None if is_other else words.value(kind, last))
    return words.value(kind, text) if kind in words.values else None


def _result(text: str, words: Words) -> Fields:
    if value := words.value("finding", text) or (
        text.isalpha() and text.lower() not in words.values["numeral"] and text
    ):
        return {"value": value}
    return {"value": "".join(text.split())} if _GRADE.fullmatch(text) else quantity(text, words)


def _amount(text: str, words: Words) -> Fields:
    """`2 glasses of wine a night` gives 2 {glass}/d."""
    shape, numbers, units, comparator = read(text, words)
    match = _AMOUNT.fullmatch(shape)
    if not match or (match["dash"] and units[0] != "{pack_year}"):  # a `6-pack` is not six packs
        return {}
    numbers = [1, *numbers] if match["one"] else numbers
    numbers = [sum(numbers)] if match["half"] else numbers
    last = re.split(r"[\s/]", text)[-1]
    period = words.value("time_unit", last) or _PERIODS.get(words.value("daily", last) or words.value("day_part", last))
    if numbers != sorted(numbers) or (match["per"] and not period):
        return {}
    fields: Fields = dict(zip(["value", "high"], map(tidy, numbers), strict=False))
    fields["unit"] = f"{units[0]}/{period}" if match["per"] else units[0]
    return fields | ({"comparator": comparator or ">="} if comparator or match["plus"] else {})


def _site(text: str, words: Words) -> Iterator[Found]:
    """The concept is that of the longest listed words, and of those the first: `knee joint` is the knee."""
    found = list(_WORD.finditer(text))
    keys = [word[0].lower() for word in found]
    runs = _runs(len(keys))
    concept = words.value("site", text)
    if not concept:
        listed = ("".join(keys[run]) for run in runs if "site" in words.classes(keys[run]))
        concept = words.values["site"].get(next(listed, ""))
    fields = {"value": concept} if concept else {}
    if name := words.site_names.get(concept or ""):
        fields["name"] = name
    yield "site", 0, len(text), fields
    for run in runs:
        spelling = "".join(keys[run])
        if side := words.values["sided_site"].get(spelling) or (
            run.start == 0 and words.values["any_side"].get(spelling)
        ):
            if "unsided" not in words.classes(keys[:2] if " ".join(keys[:2]) in words.listed else keys[:3]):
                yield "side", found[run.start].start(), found[run.stop - 1].end(), {"value": side}
            break


@lru_cache(32)
def _runs(count: int) -> list[slice]:
    """Every run of one to three words, the longest first."""
    return [slice(first, first + size) for size in (3, 2, 1) for first in range(count - size + 1)]
