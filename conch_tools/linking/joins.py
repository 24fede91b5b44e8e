"""Candidates that join two others: `shortness of breath` is one mention, and `Lasix in the morning` is not."""

from conch_tools.index.semantic_types import BODY_PARTS
from conch_tools.linking.exact import Term, TermFinder
from conch_tools.linking.phrases import Phrase
from conch_tools.schema import PROBLEM
from conch_tools.text.phrases import CONJUNCTIONS, WORDS


def is_one_mention(phrase: Phrase, joint: int, shouted: bool, terms: TermFinder) -> bool:
    """Whether a term spans the joint, or a body part is attached there, which i2b2 keeps inside the mention."""
    size, first_size = len(phrase.words), phrase.words_before(joint)
    if not 0 < first_size < size:
        return False
    word = phrase.words[first_size]
    if phrase.head < first_size:
        if is_attached(phrase, shouted, terms):
            return word not in CONJUNCTIONS or _is_body_part(
                terms.ending_at(phrase, first_size - 1, first_size, shouted)
            )
        return terms.across(phrase, phrase.head + 1, first_size + 2, shouted) is not None
    term = terms.across(phrase, first_size, phrase.head + 1, shouted)
    if word not in CONJUNCTIONS and term is None:
        return False
    left = terms.ending_at(phrase, phrase.core, first_size, shouted)
    right = terms.ending_at(phrase, first_size, size, shouted)
    if term:  # `nausea and vomiting` is two problems, though terminologies name the pair
        return not (
            left and right and left.label == right.label == terms.roles.label(PROBLEM) and left.start == term.start
        )
    return _is_body_part(left) and size > first_size + 2 and bool(right and right.label)  # neck and back pain


def is_attached(phrase: Phrase, shouted: bool, terms: TermFinder) -> bool:
    size = len(phrase.words)
    if phrase.unit_end == size or phrase.words[phrase.unit_end] in WORDS["accompanying"]:
        return False
    return _is_body_part(terms.ending_at(phrase, max(phrase.unit_end + 1, size - 3), size, shouted))


def _is_body_part(term: Term | None) -> bool:
    return term is not None and not term.label and any(not BODY_PARTS.isdisjoint(n.concept.types) for n in term.names)
