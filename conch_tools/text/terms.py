"""The parts of an English phrase. The word lists are model-written."""

from collections.abc import Sequence

from conch_tools.text.tokens import TOKEN


def _listed(words: str) -> frozenset[str]:
    return frozenset(words.split())


DETERMINERS = _listed("a an the any some this these those his her their your my our its")
PREPOSITIONS = _listed("of in on at to with")
CONJUNCTIONS = _listed("and or")
FUNCTION_WORDS = DETERMINERS | PREPOSITIONS | CONJUNCTIONS
# These turn a test into a problem.
ABNORMAL = _listed(
    "abnormal elevated increased raised rising high higher low lower decreased reduced diminished depressed falling "
    "prolonged poor irregular slow rapid"
)
# These say where, when or how much, and seldom make another concept of the term that follows them.
QUALIFIERS = _listed(
    "left right bilateral sided mild moderate severe slight minimal marked significant small large tiny little very "
    "new old prior previous initial further other additional repeat routine occasional intermittent persistent "
    "recurrent continued ongoing worsening obvious gross apparent definite known multiple several few more similar "
    "same associated underlying usual appropriate adequate good first second last next x cm mm to or and"
)
# A term before one of these names a place or a paper, as in `the pain clinic`.
INSTITUTIONS = _listed(
    "department dept center centre hospital clinic unit ward suite room service services team facility "
    "institute association society specialist nurse doctor physician summary form"
)
# A substance before one of these is measured, not given.
MEASURES = _listed("level levels concentration concentrations titer titers titre trough genotype serology serologies")


def content_words(words: Sequence[str]) -> Sequence[str]:
    return [word for word in words if word not in FUNCTION_WORDS] or words


def head_word(text: str) -> str:
    """For a phrase that no tagger has seen: the last word before any preposition or bracket."""
    head = ""
    for token in TOKEN.findall(text.lower()):
        if head and (token in PREPOSITIONS or token == "("):
            break
        if token[0].isalpha() or not head:
            head = token
    return head
