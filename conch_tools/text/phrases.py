"""The parts of an English phrase, by the lists in data/en/word-lists.tsv."""

from collections.abc import Sequence

from conch_tools import data
from conch_tools.text.tokens import TOKEN

WORDS = data.word_lists("word-lists.tsv")
DETERMINERS, PREPOSITIONS, CONJUNCTIONS = WORDS["determiners"], WORDS["prepositions"], WORDS["conjunctions"]
FUNCTION_WORDS = DETERMINERS | PREPOSITIONS | CONJUNCTIONS


def content_words(words: Sequence[str]) -> Sequence[str]:
    return [word for word in words if word not in FUNCTION_WORDS] or words


def head_word(text: str) -> str:
    """For a phrase that no tagger has seen: the last word before any preposition or bracket."""
    head, text = "", text.lower()
    for token in text.split() if text.replace(" ", "").isalpha() else TOKEN.findall(text):
        if head and (token in PREPOSITIONS or token == "("):
            break
        if token[0].isalpha() or not head:
            head = token
    return head
