import re

import pytest

from conch_tools.qualifiers.attributes.stage import Qualifier, qualify_spans

ROLES = {"p": "problem", "d": "treatment", "t": "test", "s": "social", "o": "anatomy"}


def records_of(marked, **fields):
    """The records of a sentence such as `{d aspirin} 81 mg`, as conch-assert would write them."""
    text, places = "", []
    for n, piece in enumerate(re.split(r"\{([pdtso] [^{}]*)\}", marked)):
        if n % 2:
            places.append([len(text), len(text) + len(piece) - 2, ROLES[piece[0]]])
        text += piece[2:] if n % 2 else piece
    own = {"doc": marked, "sentence": text, "sentence_start": 0, "neighbours": places, **fields}
    return [{"start": start, "end": end, "text": text[start:end], "label": role, **own} for start, end, role in places]


@pytest.fixture(scope="session")
def qualify():
    """Qualifies marked sentences in one batch, so that no finder's mistake is in the way."""
    bundled = Qualifier()

    def run(*marked, qualifier=bundled, **fields):
        return list(qualify_spans([record for own in marked for record in records_of(own, **fields)], qualifier))

    return run
