"""The parts of an English phrase."""

from conch_tools.text.tokens import TOKEN

DETERMINERS = frozenset("a an the any some this these those his her their your my our its".split())
PREPOSITIONS = frozenset("of in on at to with".split())
CONJUNCTIONS = frozenset(["and", "or"])
# These turn a test into a problem.
ABNORMAL = frozenset(
    "abnormal elevated increased raised rising high higher low lower decreased reduced diminished depressed falling "
    "prolonged poor irregular slow rapid".split()
)


def head_word(text: str) -> str:
    """For a phrase that no tagger has seen: the last word before any preposition or bracket."""
    head = ""
    for token in TOKEN.findall(text.lower()):
        if head and (token in PREPOSITIONS or token == "("):
            break
        if token[0].isalpha() or not head:
            head = token
    return head
