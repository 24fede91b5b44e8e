"""The compiled search, on made-up tables, against plain statements of its rules."""

from collections import defaultdict

from hypothesis import given
from hypothesis import strategies as st

from conch_tools.linking.coding.entries import Entries
from conch_tools.linking.coding.tables import NO_CODE
from recipes.codes import icd, usual
from recipes.codes.icd import Step

TERMS = ["ache", "boil", "cyst", "knee", "leg", "mild"]
WEIGHTS = {"ache": 1.8, "boil": 1.8, "cyst": 1.8, "knee": 2.0, "leg": 2.0, "mild": 0.5}
CODES = ["A1", "A2", "A3", "A4", "A5"]
bags = st.frozensets(st.sampled_from(TERMS), min_size=1, max_size=3)
phrases = st.lists(st.sampled_from(TERMS), max_size=7)


class Tables:
    def __init__(self, entries, steps=None, wordings=None, broader=None):
        terms, self.codes, official = icd.tables(entries, dict.fromkeys(CODES, Step()) | (steps or {}))
        classes = defaultdict(set, site={"knee", "leg"}, modifier={"mild"}, unused=set(TERMS))
        numbered = {own: self.codes[code] for own, code in (wordings or {}).items()}
        self.terms, own = usual.tables(terms, numbered, classes, broader or {}, "anysite")
        self.entries = Entries(official | own)

    def best(self, *phrases):
        found = self.entries.best([list(map(self.terms.index, phrase)) for phrase in phrases], {})
        return [(list(self.codes)[code], whole) for _, code, whole in found]


def plain_best(entries, wordings, phrase):
    """Of the first four entries within the phrase, by weight and then by code, the first that has the head."""
    head = ([term for term in phrase if term == "mild"] + [term for term in phrase if WEIGHTS[term] == 1.8] or [""])[-1]
    weights = WEIGHTS | {head: 3.0}
    ranked = sorted(
        (round(lead + sum(map(weights.get, terms)), 3), code, terms)
        for table, lead in [(entries, 0), (wordings, 0.05)]
        for terms, code in table.items()
        if terms <= set(phrase) and (len(terms) > 1 or head in terms)
    )
    for _, code, terms in ranked[::-1][:4]:
        if head in terms:
            whole = set(phrase) - {"mild"} <= terms
            return (code, whole) if whole or terms - {"mild"} else (NO_CODE, False)  # `mild` excuses no term left over
    return NO_CODE, False


@given(st.lists(bags, max_size=5, unique=True), st.integers(0, 5), st.lists(phrases, max_size=5))
def test_the_heaviest_entry_with_the_head_wins(listed, split, batch):
    pairs = list(zip(listed, CODES, strict=False))
    entries, wordings = dict(pairs[:split]), dict(pairs[split:])
    expected = [plain_best(entries, wordings, phrase) for phrase in batch]
    assert Tables(entries, wordings=wordings).best(*batch) == expected


@given(st.data(), phrases)
def test_each_code_leads_to_its_first_option_that_the_terms_meet(data, phrase):
    needs = st.frozensets(st.sampled_from(TERMS), max_size=2)
    options = {
        code: data.draw(st.lists(st.tuples(needs, st.sampled_from([*CODES[n + 1 :], NO_CODE])), max_size=3))
        for n, code in enumerate(CODES)
    }
    tables, code = Tables({}, {code: Step(own) for code, own in options.items()}), "A1"
    while met := [below for needs, below in options.get(code, ()) if needs <= set(phrase)]:
        code = met[0]
    assert tables.entries.complete(tables.codes["A1"], list(map(tables.terms.index, phrase))) == tables.codes[code]


def test_an_implied_term_counts_for_less_than_a_written_one():
    broad, narrow = {frozenset(["ache", "leg"]): "A2"}, {frozenset(["ache", "knee"]): "A1"}
    assert Tables(broad, broader={"knee": ["leg"]}).best(["knee", "ache"]) == [("A2", True)]
    assert Tables(broad | narrow, broader={"knee": ["leg"]}).best(["knee", "ache"]) == [("A1", True)]


def test_numbers_that_are_no_terms_or_codes_are_passed_over():
    tables = Tables({frozenset(["ache"]): "A1"})
    assert tables.entries.best([[-1, tables.terms.index("ache"), 40_000]], {}) == [(1, 1, True)]
    assert tables.entries.complete(len(tables.codes), []) == 0


def test_a_phrase_may_have_more_terms_than_there_is_room_for():
    many = [f"m{n}" for n in range(400)]
    tables = Tables({frozenset(["ache"]): "A1"}, broader=dict.fromkeys(many[:100], many))
    assert tables.best(["ache", *many], ["ache"]) == [("A1", True)] * 2
