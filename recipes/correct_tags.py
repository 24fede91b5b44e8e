"""Mend spaCy's usual mistakes on notes: lines of token/TAG in, CoNLL columns out.

It has never seen most drugs and diseases, and tags them as verbs, adverbs or adjectives by their endings.
"""

import re
import sys
from collections import Counter, defaultdict
from collections.abc import Sequence
from itertools import pairwise

from recipes.clinical_names import clinical_names

_NOUN_ENDING = re.compile(r"\w{2,}(?:pathy|tomy|scopy|plasty|graphy|therapy|megaly|itis|osis|emia|algia|ectasis|oma)")
_ADJECTIVE_ENDING = re.compile(r"[\w-]{3,}(?:ic|ous|ive|less|ful|al|ar|ary|ory|ile|ior)|\w+-[\w-]+(?:ed|ing)")
_MAY_NOT_BE_NOUN = re.compile(r"\w+(?:ed|ing|ic|ous|ive|less|ful|[^i]ent|ant|[ct]al|ar|y|ile|ese|en|der)")
_INFLECTIONS = {"VBD": "ed", "VBN": "ed", "VBG": "ing", "VBZ": "s", "RB": "ly"}
_NO_WORD = ("XX", "FW", "UH", "ADD", "NFP", "AFX", "SYM")
_BEFORE_VERB = ("TO", "MD", "PRP", "RB")

Tagged = Sequence[tuple[str, str]]


class Corrector:
    def __init__(self, sentences: Sequence[Tagged], names: set[str]) -> None:
        self._names = names
        self._pairs = {pair for name in names for pair in pairwise(name.split())}
        self._tags: defaultdict[str, Counter[str]] = defaultdict(Counter)
        for sentence in sentences:
            for token, tag in sentence:
                self._tags[token.lower()][tag] += 1

    def corrected(self, sentence: Tagged) -> list[str]:
        words, tags = [token.lower() for token, _ in sentence] + [""], [""]
        for (word, following), (_, tag) in zip(pairwise(words), sentence, strict=True):
            if len(word) > 2 and word.replace("-", "").isalpha():
                tag = self._tag(word, tag, tags[-1], following)
            tags.append(tag)
        return tags[1:]

    def _tag(self, word: str, tag: str, tag_before: str, following: str) -> str:
        may_be_verb = tag.startswith("V") and tag_before in _BEFORE_VERB
        if not tag.startswith("NN") and not may_be_verb and self._is_noun(word):
            return "NNS" if tag == "VBZ" else "NN"
        starts_name = (word, following) in self._pairs and following.isalpha() and len(following) > 4
        if tag in _NO_WORD or not self._is_possible(word, tag):
            return self._nominal_tag(word)
        if starts_name and tag.startswith("V") and not may_be_verb and self._share(word, "NN", "JJ") > 0.1:
            return self._nominal_tag(word)
        return tag

    def _share(self, word: str, *tags: str) -> float:
        return sum(count for tag, count in self._tags[word].items() if tag.startswith(tags)) / self._tags[word].total()

    def _is_noun(self, word: str) -> bool:
        if word not in self._names:
            return bool(_NOUN_ENDING.fullmatch(word))
        if _NOUN_ENDING.fullmatch(word) or self._share(word, "NN") > (0.2 if word.endswith("ing") else 0.5):
            return True
        return len(word) > 5 and not _MAY_NOT_BE_NOUN.fullmatch(word)

    def _is_possible(self, word: str, tag: str) -> bool:
        """A verb or adverb has its ending, is usually one, or occurs elsewhere with another ending."""
        if not tag.startswith(("VB", "RB")):
            return True
        if "-" in word:
            return not _ADJECTIVE_ENDING.fullmatch(word)
        if self._tags[word].total() >= 20 and self._share(word, "VB", "RB") > 0.6:
            return True
        if tag in _INFLECTIONS:
            return word.endswith(_INFLECTIONS[tag]) or (tag != "VBZ" and len(word) < 6 and self._share(word, tag) > 0.3)
        stems = word, word[:-1], word + word[-1]
        return any(stem + ending in self._tags for stem in stems for ending in ("ed", "ing", "ied"))

    def _nominal_tag(self, word: str) -> str:
        adjective, noun = self._share(word, "JJ"), self._share(word, "NN")
        if adjective > noun or word.endswith("ed") or (_ADJECTIVE_ENDING.fullmatch(word) and noun < 0.5):
            return "JJ"
        return "NNS" if self._share(word, "NNS") > noun / 2 else "NN"


def main() -> None:
    sentences = [[item.rpartition("/")[::2] for item in line.split()] for line in sys.stdin]
    corrector = Corrector(sentences, set(clinical_names(with_body_parts=True)))
    for sentence in sentences:
        for (token, _), tag in zip(sentence, corrector.corrected(sentence), strict=True):
            print(token, tag, sep="\t")
        print()


if __name__ == "__main__":
    main()
