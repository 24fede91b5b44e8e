# cython: language_level=3, boundscheck=False, wraparound=False, initializedcheck=False
"""The search of ICD-10-CM's entries and tabular list, whose terms and codes are numbers. diagnoses.py gives the steps.

It is compiled because each phrase takes its own way through a trie and a tree, which numpy cannot express.
recipes/codes/icd.py and usual.py make the arrays.
"""

cimport cython
from libc.math cimport lrint
from libc.stdint cimport int16_t, int32_t, uint8_t, uint64_t
from libc.string cimport memset

ctypedef uint64_t Mask  # some of a phrase's own terms: a bit for each one's place

cdef enum:  # the first terms
    BREAK, LINK
cpdef enum:  # the columns of `traits`, as usual.py describes them
    HEADS, HEADS_WEAKLY, LIGHT, TELLING, SPECIFIC, DECISIVE
cdef enum:
    MOST_TERMS = 1 << 15  # in the tables, whose keys have 16 bits
    MOST_OWN = 63
    MOST_AT_HAND = 255
    MOST_TRIED = 4  # entries that miss the head
cdef double HEAD = 3.0  # its weight
cdef double AFTER_BREAK = 0.6  # the share of its weight that a term has after `with`
cdef double USUAL = 0.05  # the lead of a wording of usual-diagnoses.tsv
cdef double NUDGE = 0.01

cdef struct AtHand:  # a term that a phrase has or implies
    int term, source  # the place of the phrase's own term that gives it
    double gain  # what it adds to an entry's score
    double counted  # for a source: its gain in the entry that is being scored
    bint of_head

cdef struct Phrase:
    uint8_t place[MOST_TERMS]  # of each term in `at`, or 0
    AtHand at[MOST_AT_HAND + 1]  # from place 1: the phrase's own terms, and then those that they imply
    int own, size, head
    Mask telling, before_break, specific, decisive


@cython.final
cdef class SparseRows:
    """Rows of pairs: row n has the keys and values from `starts[n]` to `starts[n + 1]`."""

    cdef const int32_t[::1] starts, values
    cdef const int16_t[::1] keys

    def __init__(self, arrays, name):
        self.starts, self.keys, self.values = [arrays[f"{name}.{part}"] for part in ("starts", "keys", "values")]


@cython.final
cdef class Entries:
    cdef SparseRows official, usual, options, needs, known, implied
    cdef const uint8_t[:, ::1] traits
    cdef const uint8_t[::1] narrow
    cdef const double[::1] weights, shares

    def __init__(self, arrays):
        self.official, self.usual, self.options, self.needs, self.known, self.implied = [
            SparseRows(arrays, name) for name in ("official", "usual", "options", "needs", "known", "implied")
        ]
        self.traits, self.narrow = arrays["traits"], arrays["narrow"]
        self.weights, self.shares = arrays["weights"], arrays["shares"]
        if self.weights.shape[0] > MOST_TERMS:
            raise ValueError("too many terms")

    def complete(self, size_t code, list terms not None):
        """The billable code that these terms lead to from this one, or 0."""
        cdef Phrase phrase
        memset(&phrase, 0, sizeof(Phrase))
        self._read(&phrase, terms)
        return self._complete(&phrase, code, phrase.own)[0] if code < <size_t>self.narrow.shape[0] else 0

    def best(self, phrases, dict instead not None):
        """For each list of terms: the best entry's code; the billable code, or 0; and whether no term is left over.

        An entry whose code is a key of `instead` is completed from that key's value.
        """
        cdef Phrase phrase
        memset(&phrase, 0, sizeof(Phrase))
        return [self._best(&phrase, terms, instead) for terms in phrases]

    cdef (int, int, bint) _best(self, Phrase* phrase, list terms, dict instead):
        cdef Mask covered, known, left, head
        cdef int place, code, tried = 0
        self._read(phrase, terms)
        if not phrase.head:
            return 0, 0, False
        self._add_implied(phrase)
        found, head = [], bit(phrase.head)
        for place in range(1, phrase.size + 1):
            if phrase.at[place].term < self.official.starts[0]:  # the others are only in the model-written tables
                find(phrase, self.official, phrase.at[place].term, 0, 0, 0, False, found)
            find(phrase, self.usual, phrase.at[place].term, USUAL, 0, 0, False, found)
        for _, entry, covered, _, _ in self._ranked(phrase, found):
            code, known = self._complete(phrase, instead.get(entry, entry), phrase.size)
            left = (phrase.telling | head) & ~covered & ~known
            if not entry and covered & head:  # these words only look as if they had a code
                return 0, 0, not left
            if code and (covered & head or (not left & head and covered & (covered - 1))):
                if left & phrase.before_break and (  # after `with` they are another problem's
                    self.narrow[code] or left & phrase.before_break & phrase.decisive or not covered & phrase.specific
                ):
                    return entry, 0, False
                return entry, code, not left
            tried += code != 0
            if tried == MOST_TRIED:
                break
        return 0, 0, False

    cdef int _read(self, Phrase* phrase, list terms) except -1:
        """Weigh the terms, and find the head: the last that may be one before a preposition."""
        cdef int term, place, weak = 0
        cdef bint settled = False, broken = False
        for place in range(1, phrase.size + 1):  # of the phrase before
            phrase.place[phrase.at[place].term] = 0
        phrase.own = phrase.head = phrase.telling = phrase.before_break = phrase.specific = phrase.decisive = 0
        for term in terms:
            if not 0 <= term < self.weights.shape[0]:  # as for `the`
                continue
            if term == BREAK or term == LINK:
                settled = phrase.head != 0
                broken |= settled and term == BREAK
                continue
            if not phrase.place[term]:
                if phrase.own == MOST_OWN:
                    break
                phrase.place[term] = phrase.own = place = phrase.own + 1
                phrase.at[place] = AtHand(term, place, self.weights[term] * (AFTER_BREAK if broken else 1), 0, False)
                phrase.before_break |= bit(place) * (not broken)
                phrase.telling |= bit(place) * self.traits[term, TELLING]
                phrase.specific |= bit(place) * self.traits[term, SPECIFIC]
                phrase.decisive |= bit(place) * self.traits[term, DECISIVE]
            if self.traits[term, HEADS] and not settled:
                phrase.head = phrase.place[term]
            elif self.traits[term, HEADS_WEAKLY] and self.traits[term, LIGHT] >= self.traits[weak, LIGHT]:
                weak = term
        phrase.head, phrase.size = phrase.head or phrase.place[weak], phrase.own
        phrase.at[phrase.head].gain, phrase.at[phrase.head].of_head = HEAD, True
        return 0

    cdef void _add_implied(self, Phrase* phrase) noexcept:
        """Add the terms that the phrase's own imply, as `calf` does `leg`, each with its weightiest source."""
        cdef int source, own, n, term, place
        cdef double gain
        for source in range(1, phrase.own + 1):
            own = phrase.at[source].term
            for n in range(self.implied.starts[own], self.implied.starts[own + 1]):
                term, gain = self.implied.keys[n], phrase.at[source].gain * self.shares[self.implied.values[n]]
                if not phrase.place[term] and phrase.size < MOST_AT_HAND:
                    phrase.place[term] = phrase.size = phrase.size + 1
                    phrase.at[phrase.size] = AtHand(term, 0, 0, 0, False)
                place = phrase.place[term]
                phrase.at[place].of_head |= source == phrase.head
                if place > phrase.own and gain > phrase.at[place].gain:
                    phrase.at[place].source, phrase.at[place].gain = source, gain

    cdef list _ranked(self, Phrase* phrase, list found):
        """The best first. One that needs an implied term yields to a literal one that knows its other words.

        So `aortic valve stenosis` is `Stenosis, aortic (valve)`, and not `Stricture, aortic valve`.
        """
        cdef Mask covered, best_covered, best_literal
        found.sort()
        found.reverse()
        if found and found[0][4]:
            _, _, best_covered, best_literal, _ = found[0]
            for number, (_, entry, covered, _, implies) in enumerate(found[:MOST_TRIED]):
                if not implies and covered & ~best_literal:
                    if not best_covered & ~covered & ~self._complete(phrase, entry, phrase.own)[1]:
                        return [found.pop(number), *found]
        return found

    cdef (int, Mask) _complete(self, Phrase* phrase, int code, int last) noexcept:
        """Take each code's first option whose terms have places up to `last`. Also gives the terms known on the way."""
        cdef Mask known = 0
        cdef int n, option, needs
        while True:
            for n in range(self.known.starts[code], self.known.starts[code + 1]):
                if 0 < phrase.place[self.known.keys[n]] <= phrase.own:
                    known |= bit(phrase.place[self.known.keys[n]])
            for option in range(self.options.starts[code], self.options.starts[code + 1]):
                needs = self.options.keys[option]
                for n in range(self.needs.starts[needs], self.needs.starts[needs + 1]):
                    if not 0 < phrase.place[self.needs.keys[n]] <= last:
                        break
                else:
                    code = self.options.values[option]
                    break
            else:
                return code, known


cdef inline Mask bit(int place) noexcept:
    return <Mask>1 << place


cdef int find(
    Phrase* phrase, SparseRows trie, int node, double score, Mask covered, Mask literal, bint implies, list found
) except -1:
    """Add the entries at and below a node whose terms are all at hand. One of a single term must be the head's.

    Each is its score, its code, the sources of its terms, those that it has as written, and whether any is implied.
    A source counts once. For `calf`, `lower leg` still beats `leg`; for `toe`, `toe` beats `foot and toe`.
    """
    cdef int child, place = phrase.place[trie.keys[node]]
    cdef AtHand* source = &phrase.at[phrase.at[place].source]
    cdef double before = source.counted
    source.counted = max(phrase.at[place].gain, before)
    if before:
        score += (-NUDGE if source.counted == source.gain else NUDGE) - before
    score += source.counted
    covered |= bit(source.source)
    literal |= bit(place) if place <= phrase.own else 0
    implies |= place > phrase.own
    if trie.values[node] >= 0 and (node >= trie.starts[0] or phrase.at[place].of_head):
        found.append((lrint(score * 1000), trie.values[node], covered, literal, implies))
    for child in range(trie.starts[node], trie.starts[node + 1]):
        if phrase.place[trie.keys[child]]:
            find(phrase, trie, child, score, covered, literal, implies, found)
    source.counted = before
    return 0
