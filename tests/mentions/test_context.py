from hypothesis import given
from hypothesis import strategies as st

from conch_tools.mentions.settings import FinderSettings
from conch_tools.mentions.stage import Chunker, chunk
from conch_tools.schema import PAUSE
from conch_tools.text.sentences import split_sentences

CHUNKER = Chunker(FinderSettings(window=4))
NOTES = st.lists(
    st.sampled_from(["Gout. ", "No rash or fever. ", "He left. ", "He has pain in the knee.\n"]), max_size=6
)


@given(st.lists(NOTES.map("".join), max_size=3), st.data())
def test_where_batches_end_changes_no_record(notes, drawn):
    sentences = list(split_sentences({"id": str(n), "text": note} for n, note in enumerate(notes)))
    paused = [own for sentence in sentences for own in [sentence, *[PAUSE] * drawn.draw(st.booleans())]]
    assert [span for span in chunk(paused, CHUNKER) if span is not PAUSE] == list(chunk(sentences, CHUNKER))
