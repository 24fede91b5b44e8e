"""How alike two phrases are in their letters, and the small differences that reverse a meaning."""

import re
from collections.abc import Sequence
from difflib import SequenceMatcher
from functools import lru_cache

_NUMERALS = dict(zip("i ii iii iv v vi vii viii ix".split(), "123456789", strict=True))
_NUMERALS |= dict(zip("one two three four five first second third 1st 2nd 3rd".split(), "12345123123", strict=True))
_OPPOSITES = [
    re.compile("|".join(f"({side})" for side in pair))
    for pair in [
        (
            r"hyper|elevat|increas|raised|high(?:er)?$|excess",
            r"hypo(?!th[ay]|ph|gl|ga|sp)|decreas|reduc|low$|diminish|defici",
        ),
        ("left$", "right$"),
        ("upper$|superior", "lower$|inferior"),
        ("anterior", "posterior"),
        ("medial$", "lateral$"),
        ("proximal", "distal"),
        ("acute", "chronic"),
        ("benign", "malignan"),
        ("tachy", "brady"),
        ("macro", "micro"),
        ("systol", "diastol"),
        ("abduct", "adduct"),
        ("intra|internal", "extra|external"),
        ("pre[^s]|ante[pn]", "post[^e]"),
        ("gain", "loss"),
        ("strength|strong", "weak"),
    ]
]
_NEGATING = re.compile(r"non?$|not$|without$|non(?=[a-z]{4})")
_NEGATING_PREFIXES = frozenset("a an ab un in im ir de dis anti mal".split())
_ENDINGS = frozenset(
    " s e es ed ing ion ions ation ated ating al ial ual eal ic ical ous ive y ies ia a ae ata um us i ar ary ular "
    "ness ity ency ence ent ant ance is ism sis ses tic ure ment ful ied".split(" ")
)


def _marks(words: Sequence[str]) -> set[str]:
    """Numbers and lone letters, which tell type 1 from type 2 and hepatitis B from C."""
    found = (_NUMERALS.get(word, word) for position, word in enumerate(words) if word != "a" or position)
    return {word for word in found if len(word) == 1 or any(map(str.isdigit, word))}


@lru_cache(maxsize=100_000)
def _poles(word: str) -> tuple[tuple[int, int], ...]:
    return tuple((n, match.lastindex or 0) for n, pair in enumerate(_OPPOSITES) if (match := pair.match(word)))


def contradicts(phrase: Sequence[str], name: Sequence[str]) -> bool:
    """Whether the name says something that the phrase denies, or has a number that the phrase lacks."""
    own, other = [word for word in phrase if word not in name], [word for word in name if word not in phrase]
    if not _marks(name) <= _marks(phrase) or any(map(_NEGATING.match, own)) != any(map(_NEGATING.match, other)):
        return True
    poles = {pole for word in own for pole in _poles(word)}
    if any((pair, 3 - side) in poles and (pair, side) not in poles for word in other for pair, side in _poles(word)):
        return True
    return any(_negates(a, b) or _negates(b, a) for a in own for b in other)


def _negates(word: str, other: str) -> bool:
    return word.partition(other[:7])[0] in _NEGATING_PREFIXES and other[:7] in word


def same_stem(word: str, other: str) -> bool:
    """Whether two words differ only in a grammatical ending, as `ulcerated` and `ulceration` do."""
    stems = (size for size in range(4, min(len(word), len(other)) + 1) if word[:size] == other[:size])
    return word[:4] == other[:4] and any(word[size:] in _ENDINGS and other[size:] in _ENDINGS for size in stems)


def look_alike(word: str, other: str) -> bool:
    """Subwords put such words' vectors close together, whatever they mean."""
    return word[:4] == other[:4] or overlap(trigrams([word]), trigrams([other])) >= 0.4


def is_misspelling(word: str, other: str) -> bool:
    """One slip, or two in a long word."""
    longest = max(len(word), len(other))
    allowed = 0 if longest < 5 else 1 if longest < 10 else 2
    if abs(len(word) - len(other)) > allowed or word[0] != other[0]:
        return False
    kept = sum(block.size for block in SequenceMatcher(None, word, other).get_matching_blocks())
    return longest - kept <= allowed


def trigrams(words: Sequence[str]) -> set[str]:
    text = f" {' '.join(words)} "
    return {text[start : start + 3] for start in range(len(text) - 2)}


def overlap(first: set[str], second: set[str]) -> float:
    """Dice's coefficient."""
    return 2 * len(first & second) / (len(first) + len(second))
