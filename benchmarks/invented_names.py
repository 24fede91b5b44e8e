"""Names for an invented release, recombined from the words of the bundled vocabulary."""

from collections import defaultdict
from random import Random

from conch_tools import data
from conch_tools.index.semantic_types import groups
from conch_tools.storage.streams import read_lines

_ENDINGS = [" (disorder)", " (finding)", " (procedure)", " (substance)", ", NOS", " NOS", ", unspecified"]
_FORMS = ["Oral Tablet", "Oral Capsule", "Injectable Solution", "Topical Cream", "Extended Release Oral Tablet"]
_AXES = [["MCnc", "SCnc", "PrThr", "ACnc"], ["Pt", "24H"], ["Ser/Plas", "Urine", "Bld", "CSF"], ["Qn", "Ord", "Nom"]]
_ACCENTS = str.maketrans({"e": "é", "o": "ö", "c": "k"})


def _group_of(kind: str) -> str:
    return next(group for group, kinds in groups().items() if kind in kinds)


class Names:
    def __init__(self, random: Random) -> None:
        self._random = random
        kinds = dict(line.split("|")[:2] for line in read_lines(data.VOCABULARY / "MRSTY.RRF.gz"))
        self._groups = {kind: _group_of(kind) for members in groups().values() for kind in members}
        self._real: defaultdict[str, list[list[str]]] = defaultdict(list)
        for line in read_lines(data.VOCABULARY / "MRCONSO.RRF.gz"):
            row = line.split("|")
            self._real[self._groups[kinds[row[0]]]].append(row[14].split())
        self._groups = {kind: group if group in self._real else "CHEM" for kind, group in self._groups.items()}
        self._words = {group: [word for name in names for word in name] for group, names in self._real.items()}
        self._everyday = [word for line, *_ in data.rows("generic-words.txt") for word in line.split()]
        self._earlier = ["Cold"]

    def first(self, kind: str) -> str:
        """A concept's preferred name: the start of one real name of its group, and the end of another."""
        random, group = self._random, self._groups[kind]
        start, end = random.choice(self._real[group]), random.choice(self._real[group])
        if random.random() < 0.0002:
            return random.choice(self._everyday).capitalize()
        if group == "LIVB":
            return f"{self._new_word(group).capitalize()} {self._new_word(group).lower()}"
        if kind == "T028":
            return f"{self._acronym()}{random.randrange(100)} gene"
        if kind == "T200":
            return f"{' '.join(start)} {random.randrange(1, 200) * 5} MG {random.choice(_FORMS)}"
        if kind == "T201":  # LOINC's names run to 200 characters
            parts = (" ".join(random.choice(self._real["CHEM"])) for _ in range(random.choice([1, 1, 2, 3, 8])))
            return ":".join(["+".join(parts), *map(random.choice, _AXES)])
        name = [*start[: random.randint(1, len(start))], *end[random.randrange(len(end)) :]]
        while random.random() < 0.35:
            name += [random.choice(["of", "with", "in", "due to", "and"]), *random.choice(self._real[group])[-3:]]
        if group == "CHEM" and random.random() < 0.5:
            name[-1] = self._new_word(group)
        return " ".join(name)

    def synonym(self, name: str, kind: str) -> str:
        random, words = self._random, name.split()
        chance = random.random()
        if chance < 0.2:  # another source's copy
            return name
        if chance < 0.3:
            return random.choice([name.upper(), name.lower(), name.title()])
        if chance < 0.38:
            return name + random.choice(_ENDINGS)
        if chance < 0.44:
            return f"{words[-1]}, {' '.join(words[:-1])}".removesuffix(", ")
        if chance < 0.45:
            return self._acronym()
        if chance < 0.47:  # an ambiguous name
            return random.choice(self._earlier)
        if chance < 0.6:
            self._earlier.append(self.first(kind))
            return self._earlier[-1]
        position = random.randrange(len(words))
        words[position : position + (chance < 0.85)] = [random.choice(self._words[self._groups[kind]])]
        return " ".join(words)

    def translation(self, name: str) -> str:
        return " ".join(reversed(name.translate(_ACCENTS).split()))

    def definition(self, kind: str) -> str:
        return " ".join(self._random.choices(self._words[self._groups[kind]], k=self._random.randint(8, 36))) + "."

    def _new_word(self, group: str) -> str:
        """Most of a real release's words are as rare as this one, and have a vector only by their subwords."""
        start, end = self._random.choices(self._words[group], k=2)
        return start[: len(start) // 2 + 1] + end[len(end) // 2 :]

    def _acronym(self) -> str:
        return "".join(self._random.choices("ABCDEFGHILMNOPRSTUVW", k=self._random.choice([2, 3, 3, 4, 4, 4, 5])))
