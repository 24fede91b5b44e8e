"""The ICD-10-CM code of a problem, found as a coder finds it.

1. Find every entry of the alphabetic index, the tabular list and the neoplasm table whose terms the phrase has or
   implies: `calf` implies `leg`, and `adenoma` implies `benign neoplasm`.
2. Take the entry that accounts for most of the phrase, and for its head.
3. Follow the tabular list down to a billable code, by the phrase's side, stage or acuity, or else by its defaults.
4. Give no code if the words left over might change it.
"""

from collections.abc import Container, Iterable, Iterator, Sequence
from functools import cache, lru_cache
from itertools import chain
from typing import Any, NamedTuple

from conch_tools.index.names import word_keys
from conch_tools.linking.coding.tables import FOLDER, NO_CODE, NO_MATCH, Code, Match, Table, compiled_wordings
from conch_tools.linking.coding.terms import BREAK, LINK, Phrases, Stemmer, with_negations

ICD10CM = "ICD10CM"
CODE = "#"  # before a code, among the table's keys; the others are terms
Trie = dict[str, Any]  # from a term to a Trie; the codes of an entry stand under "", or in place of a Trie with no more
_Path = Sequence[tuple[str, float]]  # for each term of an entry, the phrase's term that gives it, and its weight
_Branch = tuple[Any, float, tuple[str, ...]]  # a Trie or codes, their lead, and the terms that led there
_Candidate = tuple[int, str, _Path]  # an entry's score, codes and terms

_MOST_WORDS = 24
_MOST_TRIED = 4  # entries that miss the head
_CACHED = 20_000  # terms, or codes
_CACHED_PHRASES = 4_000
# What a term adds to the score of an entry that has it. An entry may ignore a term that is worth a modifier or less.
_HEAD, _SITE, _OTHER, _MODIFIER, _SIDE = 3.0, 2.0, 1.8, 0.5, 0.02
_AFTER_BREAK = 0.6  # of that, for a term after `with`
_EACH_STEP = 0.85  # of that, for each step from a term to one that it implies
_ANY_SITE, _ANY_SITE_SHARE = "anysite", 0.4  # every site implies this word of usual-diagnoses.tsv
_USUAL = 0.05  # the lead of a wording in that table
_NUDGE = 0.01
_NARROW_CHAPTERS = "OPQTZ"  # pregnancy, the newborn, malformations and the like need every word to fit


class _Node(NamedTuple):
    """A code of the tabular list."""

    title: str
    options: Sequence[tuple[Sequence[str], str]]  # more specific codes, and the terms that each needs
    default: str | None  # the child to take otherwise; for a code without children, itself
    extensions: int  # the number of its set of seventh characters
    known: str  # the terms of its entries, each between spaces


class Tabular:
    """The tabular list: the codes, their titles, and the way from a heading down to a billable code."""

    def __init__(self, table: Table) -> None:
        self._table, self._extensions = table, table.settings["extensions"]
        self._node = lru_cache(_CACHED)(self._read_node)

    def _read_node(self, code: str) -> _Node | None:
        record = self._table.get(CODE + code)
        return _Node(*record) if record else None

    def complete(self, code: str | None, terms: set[str]) -> tuple[Code | None, str]:
        """The billable code at or below this one, and the terms that the codes on the way are known by."""
        known, has = "", terms.issuperset
        while code and (node := self._node(code)):
            known += node.known
            below = node.default
            for needs, other in node.options:
                if has(needs):
                    below = other
                    break
            if below == code:
                for needs, character, text in self._extensions[node.extensions]:
                    if has(needs):
                        code = code.ljust(4, ".").ljust(7, "X") + character
                        return Code(f"{ICD10CM}:{code}", f"{node.title}, {text}"), known
                return Code(f"{ICD10CM}:{code}", node.title), known
            code = below
        return None, known


class Diagnoses:
    def __init__(self) -> None:
        table, own = Table(FOLDER / "icd10cm.codes"), compiled_wordings()
        self.tabular, self._table = Tabular(table), table
        self._stemmer, self._rewordings = Stemmer(table.settings["stemmer"]), Phrases(own["rewordings"])
        self._light, self._vague, self._decisive, self._units, self._graded = (
            frozenset(own[name]) for name in ("light", "vague", "decisive", "unit", "graded")
        )
        self._weights: dict[str, float] = {}
        for name, weight in {"modifier": _MODIFIER, "light": _MODIFIER, "side": _SIDE, "site": _SITE}.items():
            self._weights |= dict.fromkeys(own[name], weight)
        self._broader: dict[str, Sequence[str]] = table.settings["implied"] | own["broader"]
        self._usual: Trie = own["diagnoses"]
        self._weight, self._implied, self._roots = (
            lru_cache(_CACHED)(self._weight_of),
            lru_cache(_CACHED)(self._implied_by),
            lru_cache(_CACHED)(self._roots_of),
        )
        self._best = lru_cache(_CACHED_PHRASES)(self._best_entry)

    def match(self, words: Sequence[str]) -> Match:
        terms = tuple(self.terms(words[:_MOST_WORDS]))
        match, forms = self._best(terms, None)
        if forms and (form := next((own for own in word_keys(words, english=True) if own in forms), None)):
            return self._best(terms, form)[0]
        return match

    def billable(self, code: str, words: Sequence[str] = ()) -> Code | None:
        """The code for `M25.56` and a phrase with `left` is M25.562."""
        return self.tabular.complete(code[:7].rstrip("X.") if len(code) == 8 else code, set(self.terms(words)))[0]

    def is_modifier(self, word: str) -> bool:
        """Whether a code that ignores this word is still right, if less specific."""
        return self._weight(self._stemmer.term(word)) <= _MODIFIER

    def terms(self, words: Sequence[str]) -> list[str]:
        if not "".join(words).isalpha():
            words = list(self._without_amounts(words))
        return with_negations(self._rewordings.replace(self._stemmer.terms(words)))

    def _without_amounts(self, words: Sequence[str]) -> Iterator[str]:
        """The 2 of `type 2 diabetes` and `CKD 2` counts, but not that of `2 ulcers` or `a 2 cm ulcer`."""
        for before, word, after in zip(["", *words], words, [*words[1:], ""], strict=False):
            if word[0].isdigit() and word[-1].isdigit() and before not in self._graded:
                if after in self._units or len(self._stemmer.term(before)) < 2 or before[0].isdigit():
                    continue
            if word not in self._units or not before[:1].isdigit():
                yield word

    def _weight_of(self, term: str) -> float:
        return self._weights.get(term) or (_OTHER if term.isalpha() else _MODIFIER)

    def _best_entry(self, terms: Sequence[str], form: str | None) -> tuple[Match, Container[str]]:
        """The match, and the forms of words that would give another: `aortic stenosis` is not of the `aorta`."""
        head, weights = self._weighed(terms)
        if head is None:
            return NO_MATCH, ()
        at_hand = {""}.union(*map(self._implied, weights))
        candidates = self._candidates(at_hand, weights, self._implied(head))
        if not candidates:
            return NO_MATCH, ()
        telling, tried = {term for term in weights if self._weight(term) > _MODIFIER} | {head}, 0
        for _, codes, path in self._ranked(candidates, weights) if len(candidates) > 1 else candidates:
            covered = dict(path)
            left = [*telling.difference(covered)]
            if codes == NO_CODE:
                if head in covered:
                    return Match(None, not left), ()
                continue
            forms = dict(other.split("=") for other in codes.split()[1:]) if " " in codes else {}
            code, known = self.tabular.complete(forms.get(form or "") or codes.partition(" ")[0], at_hand)
            if code is None:
                continue
            left = left and [term for term in left if f" {term} " not in known]
            if head in covered or (head not in left and len(covered) > 1):
                fits = not left or self._may_ignore([term for term in left if weights[term] >= _OTHER], code, covered)
                return Match(code, not left) if fits else NO_MATCH, forms
            if (tried := tried + 1) == _MOST_TRIED:
                break
        return NO_MATCH, ()

    def _ranked(self, candidates: list[_Candidate], weights: dict[str, float]) -> list[_Candidate]:
        """The best first. One that needs an implied term yields to a literal one that knows its other words.

        So `aortic valve stenosis` is `Stenosis, aortic (valve)`, and not `Stricture, aortic valve`.
        """
        candidates.sort(reverse=True)
        best = candidates[0][2]
        if all(map(literal := weights.items().__contains__, best)):
            return candidates
        for number, (_, codes, path) in enumerate(candidates[1:_MOST_TRIED], 1):
            if all(map(literal, path)) and not set(path) <= set(best):
                known, covered = self.tabular.complete(codes.partition(" ")[0], set(weights))[1], dict(path)
                if all(source in covered or f" {source} " in known for source, _ in best):
                    return [candidates.pop(number), *candidates]
        return candidates

    def _weighed(self, terms: Sequence[str]) -> tuple[str | None, dict[str, float]]:
        """The head, which is the last telling term before a preposition, and each term's weight."""
        weights: dict[str, float] = {}
        head, weak, share, settled = None, None, 1.0, False
        for term in terms:
            if term in (BREAK, LINK):
                settled = head is not None
                share = _AFTER_BREAK if term == BREAK and settled else share
                continue
            weight = self._weight(term)
            weights.setdefault(term, weight * share)
            if weight == _OTHER and not settled:
                head = term
            elif weight == _MODIFIER and term[0].isalpha() and (weak not in self._light or term in self._light):
                weak = term
        if head := head or weak:
            weights[head] = _HEAD
        return head, weights

    def _implied_by(self, term: str) -> dict[str, float]:
        """The term and those that it implies, each with its share of the term's weight."""
        shares, newest = {term: 1.0}, [term]
        for narrow in newest:
            for broad in self._broader.get(narrow, ()):
                if broad not in shares:
                    shares[broad] = shares[narrow] * _EACH_STEP
                    newest.append(broad)
        if self._weight(term) == _SITE:
            shares[self._stemmer.term(_ANY_SITE)] = _ANY_SITE_SHARE
        return shares

    def _roots_of(self, term: str) -> list[_Branch]:
        """The entries whose rarest term this is."""
        tries = (self._table.get(term), 0.0), (self._usual.get(term), _USUAL)
        return [(trie, lead, (term,)) for trie, lead in tries if trie]

    def _candidates(self, at_hand: set[str], weights: dict[str, float], of_head: Container[str]) -> list[_Candidate]:
        """Each entry whose terms are all at hand. One of a single term must be the head's."""
        found, branches = [], list(chain.from_iterable(map(self._roots, at_hand)))
        for trie, lead, terms in branches:
            if type(trie) is dict:
                for term in at_hand:
                    if term in trie:
                        branches.append((trie[term], lead, (*terms, term) if term else terms))
            elif len(terms) > 1 or terms[0] in of_head:
                found.append(self._scored(trie, lead, terms, weights))
        return found

    def _scored(self, codes: str, score: float, terms: Sequence[str], weights: dict[str, float]) -> _Candidate:
        """A source counts once. For `calf`, `lower leg` still beats `leg`; for `toe`, `toe` beats `foot and toe`."""
        path = []
        counted: dict[str, float] = {}
        for term in terms:
            source, gain = term, weights.get(term, 0.0)
            if not gain:
                for own, weight in weights.items():
                    if (implied := weight * self._implied(own).get(term, 0.0)) > gain:
                        source, gain = own, implied
            path.append((source, gain))
            if source in counted:
                gain = max(gain, counted[source])
                score += (-_NUDGE if gain == weights[source] else _NUDGE) - counted[source]
            score += gain
            counted[source] = gain
        return round(score * 1000), codes, path

    def _may_ignore(self, left: list[str], code: Code, covered: Iterable[str]) -> bool:
        """Whether the code stands in spite of these terms. Those after `with` are another problem's, and always may."""
        if not left:
            return True
        if code.code[len(ICD10CM) + 1] in _NARROW_CHAPTERS or not self._decisive.isdisjoint(left):
            return False
        if self._vague.issuperset(term for term in covered if self._weight(term) > _MODIFIER):
            return False  # an abscess is of the skin only if no other site is named
        return not any(self._weight(term) != _SITE and self._is_disease(term) for term in left)  # septic arthritis

    def _is_disease(self, term: str) -> bool:
        return any(not lead and (isinstance(trie, str) or "" in trie) for trie, lead, _ in self._roots(term))


@cache
def diagnoses() -> Diagnoses:
    return Diagnoses()
