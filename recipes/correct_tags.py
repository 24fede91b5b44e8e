"""Mend spaCy's usual mistakes on notes: lines of token/TAG in, CoNLL columns out.

It has never seen most drugs and diseases, and tags them as verbs, adverbs or adjectives by their endings.
"""

import re
import sys
from collections import Counter

from recipes.clinical_names import one_word_names

_TRUE_VERB_OR_ADJECTIVE = re.compile(r"\w+(?:ed|ing|ic|ous|ive|less|ful|[^i]ent|ant|[ct]al|ar|y|ile|ese|en|der)")
_BEFORE_VERB = ("TO", "MD", "PRP", "RB")


def main() -> None:
    names = one_word_names()
    sentences = [[item.rpartition("/")[::2] for item in line.split()] for line in sys.stdin]
    uses = Counter(token.lower() for sentence in sentences for token, _ in sentence)
    as_noun = Counter(token.lower() for sentence in sentences for token, tag in sentence if tag.startswith("NN"))

    def is_noun(word: str, tag: str, tag_before: str) -> bool:
        if word not in names or tag.startswith("NN") or (tag.startswith("V") and tag_before in _BEFORE_VERB):
            return False
        if as_noun[word] > uses[word] * (0.2 if word.endswith("ing") else 0.5):
            return True
        return len(word) > 5 and not _TRUE_VERB_OR_ADJECTIVE.fullmatch(word)

    for sentence in sentences:
        before = ""
        for token, tag in sentence:
            before = "NN" if is_noun(token.lower(), tag, before) else tag
            print(token, before, sep="\t")
        print()


if __name__ == "__main__":
    main()
