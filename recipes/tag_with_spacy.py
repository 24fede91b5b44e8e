"""Tag `conch-tokenize --plain` output with spaCy's en_core_web_sm: lines of tokens in, lines of token/TAG out.

The treebanks are research prose, so these notes teach the chunker pronouns, lists and shorthand.
It runs in an environment of its own, which has spaCy and the model but not conch-tools.
"""

import sys
from collections import Counter

import spacy
from spacy.tokens import Doc


def main() -> None:
    sentences = [line.split() for line in dict.fromkeys(sys.stdin)]
    counts = Counter(token for tokens in sentences for token in tokens[1:])

    def usual_case(token: str, position: int) -> str:
        """spaCy takes a word in capitals for a proper noun."""
        lower = token.lower()
        if len(token) < 2 or counts[lower] <= counts[token]:
            return token
        return lower if position else lower.capitalize()

    nlp = spacy.load("en_core_web_sm", enable=["tok2vec", "tagger"])
    documents = (Doc(nlp.vocab, [usual_case(token, n) for n, token in enumerate(tokens)]) for tokens in sentences)
    for tokens, document in zip(sentences, nlp.pipe(documents, batch_size=256), strict=True):
        print(*(f"{token}/{tagged.tag_}" for token, tagged in zip(tokens, document, strict=True)))


if __name__ == "__main__":
    main()
