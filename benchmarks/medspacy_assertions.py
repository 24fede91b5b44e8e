"""medspaCy's assertions for given spans. It runs in medspaCy's own environment, from JSONL notes to span records."""

import json
import sys

import medspacy
from loguru import logger
from spacy.util import filter_spans

ASSERTIONS = {"is_negated": "absent", "is_family": "someone_else", "is_uncertain": "possible"}


def main() -> None:
    logger.remove()
    nlp = medspacy.load(medspacy_enable=["medspacy_tokenizer", "medspacy_pyrush", "medspacy_context"])
    for note in map(json.loads, sys.stdin):
        with nlp.select_pipes(disable=["medspacy_context"]):
            doc = nlp(note["text"])
        placed = {
            (start, end): doc.char_span(start, end, "PROBLEM", alignment_mode="expand") for start, end in note["spans"]
        }
        doc.ents = filter_spans(placed.values())
        nlp.get_pipe("medspacy_context")(doc)
        for (start, end), span in placed.items():
            found = next((assertion for flag, assertion in ASSERTIONS.items() if span._.get(flag)), "present")
            print(json.dumps({"doc": note["id"], "start": start, "end": end, "label": "problem", "assertion": found}))


if __name__ == "__main__":
    main()
