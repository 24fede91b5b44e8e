"""Frequencies as times a day, durations as days, and dates in ISO 8601."""

import datetime
import re

from conch_tools.qualifiers.attributes.quantities import Fields, read, tidy
from conch_tools.qualifiers.attributes.words import Words, keys_of
from conch_tools.text.regexes import lazy_regex

DAYS = {"s": 1 / 86400, "min": 1 / 1440, "h": 1 / 24, "d": 1, "wk": 7, "mo": 30, "a": 365}  # by UCUM code
_PIECE = lazy_regex(r"(?:[^\W\d]\.){2,}|[^\W\d]+|\d+(?:\.\d+)?|[^\s.,:]")
_CLOCK = lazy_regex(r"\d\d?(?::\d\d)+|(?:(?<=[/-]\d\d)|(?<=\d{4}))\s+\d{4}$")  # `03/14/24 2015` is a quarter past eight


def frequency(text: str, words: Words) -> Fields:
    """`q4-6h prn` gives 4 to 6 times a day, as needed."""
    pieces, flag = _PIECE.findall(text.lower()), {}
    for size in (1, 2):
        if "as_needed" in words.classes(keys_of(" ".join(pieces[-size:]))):
            pieces, flag = pieces[:-size], {"as_needed": True}
        elif "as_needed" in words.classes(keys_of(" ".join(pieces[:size]))):
            pieces, flag = pieces[size:], {"as_needed": True}
    for size in (3, 2, 1):  # `daily at bedtime`
        if (
            len(pieces) > size
            and "time_of_day" in words.classes(keys_of(" ".join(pieces[-size:])))
            and not any("and" in words.classes([piece]) for piece in pieces)
        ):
            pieces = pieces[:-size] if _rates(pieces[:-size], words) else pieces
            break
    rates = sorted(round(rate, 4) for rate in _rates(pieces, words))
    bound = words.value("up_to", "".join(pieces[:2]))
    return _range(rates, "/d") | ({"comparator": bound} if rates and bound else {}) | flag


def _rates(pieces: list[str], words: Words) -> list[float]:
    if not pieces:
        return []
    classes = [words.classes(keys_of(piece)) for piece in pieces]
    if listed := words.value("frequency", "".join(pieces)) or words.value("short_daily", "".join(pieces)):
        return [_fraction(listed)]
    hours, days = (sum(bool(own & names) for own in classes) for names in ({"day_part", "time_of_day"}, {"weekday"}))
    if days > 1 or any("and" in own for own in classes):  # `every morning and at bedtime`; `Mon/Wed/Fri`
        if max(hours, days) > 1:
            return [(hours or 1) * (days / 7 or 1)]
        return [] if classes[0] & {"time_of_day", "daily"} else _rates(pieces[:1], words)
    if any("few" in own for own in classes):
        return []
    if rate := words.value("daily", pieces[-1]) or words.value("day_part", pieces[-1]):
        period = 1 / _fraction(rate)
    elif unit := words.value("time_unit", pieces[-1]):
        period = DAYS[unit]
    elif "weekday" in classes[-1]:
        period = 7
    else:
        return []
    numbers = read(" ".join(pieces[:-1]), words).numbers
    is_counted = any(own & {"times", "x", "once"} for own in classes)
    if "every" in classes[0] or ("interval" in classes[-1] and not is_counted):  # `6 hourly`
        period *= 2 if any("other" in own for own in classes) else 1
        return [1 / (number * period) for number in numbers or [1] if number]
    return [number / period for number in numbers or [float(words.value("once", pieces[0]) or 1)]]


def _fraction(text: str) -> float:
    above, _, below = text.partition("/")
    return float(above) / float(below or 1)


def duration(text: str, words: Words) -> Fields:
    """`x 2 weeks` gives 14 days. A month counts as 30 days, and a year as 365."""
    shape, numbers, units, comparator = read(re.sub(r"(?i)^[x×]", "", text), words)
    if shape.endswith("aU") and not numbers:
        numbers = [1]
    if len(units) != 1 or units[0] not in DAYS or not shape.endswith("U"):
        return {}
    fields = _range([round(number * DAYS[units[0]], 4) for number in numbers], "d")
    return fields | {"comparator": comparator} if fields and comparator and shape[0] != "C" else fields


def _range(numbers: list[float], unit: str) -> Fields:
    if not 0 < len(numbers) <= 2 or numbers != sorted(numbers):
        return {}
    return {**dict(zip(["value", "high"], map(tidy, numbers), strict=False)), "unit": unit}


def date(text: str, words: Words) -> str | None:
    """A date in ISO 8601, if the text settles it. `03/04/2024` and `03/14/24` leave the order or the century open."""
    parts = words.date_part.findall(_CLOCK.sub("", text.lower()))
    numbers = [digits for digits, _ in parts if digits]
    years = [own for own in numbers if len(own) == 4 and own[:2] in ("19", "20")]
    if len(years) != 1 or any(len(own) > 4 for own in numbers):
        return None
    months = [int(month) for _, word in parts if word and (month := words.value("month", word))]
    others = [int(own) for own in numbers if own is not years[0]]
    if not months and numbers[0] == years[0] and len(others) == 1 and others[0] > int(years[0][2:]):
        return None  # `2010-12` may be three years
    if not months and len(others) == 2 and numbers[0] != years[0]:
        if others[0] != others[1] and max(others) <= 12:
            return None
        others.sort()
    fields = [int(years[0]), *months, *others]
    try:
        return datetime.date(*[*fields, 1, 1][:3]).isoformat()[: 1 + 3 * len(fields)] if len(fields) <= 3 else None
    except ValueError:
        return None
