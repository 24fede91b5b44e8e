"""Make the is-a links ones that a clinician would accept. Each keeps its source."""

from collections import defaultdict
from collections.abc import Iterable
from fnmatch import fnmatchcase
from functools import cache
from pathlib import Path

from recipes.vocabulary.concept import DRUG_TYPES, OURS, Concept, Link, Vocabulary, index
from recipes.vocabulary.names import key, word_set
from recipes.vocabulary.rxnorm import Drugs
from recipes.vocabulary.supplement import Resolver
from recipes.vocabulary.synonyms import Rows
from recipes.vocabulary.table import read_rows

BRANCHES = Path(__file__).with_name("branches.tsv")

_ALONE = "CONCH_ALONE"  # a source of its own, so that no path goes on to the member's children
_LINKING = frozenset("of and or with without to for in on non no pseudo post pre anti".split())


def add_drug_classes(vocabulary: Vocabulary, actions: Rows, drugcentral: Rows) -> None:
    """Put each drug under all its pharmacological actions in MeSH. DrugCentral has those of supplementary records."""
    drugs = Drugs(vocabulary)
    by_code = index(drugs.all, lambda drug: (code.value for code in drug.codes if code.source == "MSH"))
    stated = [(drug, row["PharmActionUI"]) for row in actions for drug in by_code.get(row["DescriptorUI"], ())]
    covered = {drug.id for drug, _ in stated}
    for row in drugcentral:
        if row["type"] == "PA" and (drug := drugs.ingredient(row["name"])) and drug.id not in covered:
            stated.append((drug, row["class_id"]))
    for drug, action in stated:
        if not drugs.parts(drug.name):  # a combination has the classes of its ingredients
            drug.links.add(Link(f"MESH:{action}", "MSH"))


def separate_derivatives(vocabulary: Vocabulary) -> None:
    """MeSH files a chemical under the one that it is made from, but simvastatin is no kind of lovastatin."""

    def is_ingredient(concept_id: str) -> bool:
        return concept_id in vocabulary and bool(vocabulary[concept_id].code_in("RXNORM"))

    @cache
    def families(concept_id: str) -> frozenset[str]:
        if not is_ingredient(concept_id):
            return frozenset([concept_id])
        above = (parent for parent, source in vocabulary[concept_id].links if source == "MSH")
        return frozenset().union(*map(families, above))

    changed = {}
    for concept in vocabulary.values():
        bases = {link for link in concept.links if link.source == "MSH" and is_ingredient(link.parent)}
        bases = {link for link in bases if Link(link.parent) not in concept.links}  # a salt or a combination stays
        if concept.label and not is_ingredient(concept.id):  # `Low-Molecular-Weight Heparin` stays too
            bases = {link for link in bases if not word_set(vocabulary[link.parent].name) < word_set(concept.name)}
        if bases:
            above = {Link(family, "MSH") for link in bases for family in families(link.parent)}
            changed[concept.id] = concept.links - bases | above
    for concept_id, links in changed.items():
        vocabulary[concept_id].links = links


def link_by_head(vocabulary: Vocabulary) -> None:
    """Put a concept of ours that has no parent under the one that its name ends with: `Nasal packing`, `Packing`."""
    named = [concept for concept in vocabulary.values() if concept.label and concept.names]
    by_name = index(named, lambda concept: ((concept.label, key(name)) for name in concept.names))
    for concept in named:
        if concept.id.startswith(OURS) and not concept.links and concept.type not in DRUG_TYPES:
            words = key(concept.name).split()
            for start in range(1, len(words)):
                heads = by_name.get((concept.label, " ".join(words[start:])), [])
                if len(heads) == 1 and heads[0] is not concept and not _LINKING.intersection(words[:start]):
                    concept.links.add(Link(heads[0].id))
                    break


def link_products(vocabulary: Vocabulary) -> None:
    """Put a product of ours under the ingredient that its name begins or ends with: `Fentanyl Patch`, `Fentanyl`."""
    drugs = Drugs(vocabulary)
    for product in drugs.all:
        if product.id.startswith(OURS) and not product.code_in("RXNORM"):
            words = product.name.split()
            parts = [words[:end] for end in range(len(words) - 1, 0, -1)] + [words[1:]]
            found = (drugs.named(" ".join(part)) for part in parts)
            if ingredient := next((drug for drug in found if drug and drug.code_in("RXNORM")), None):
                product.links.add(Link(ingredient.id))


def apply_branches(vocabulary: Vocabulary, path: Path, drugcentral: Rows) -> None:
    """Add members to branches and take others out, or raise one ValueError that lists all the faulty rows."""
    resolver, drugs, errors = Resolver(vocabulary), Drugs(vocabulary), []
    fda_classes = defaultdict(list)
    for row in drugcentral:
        if row["type"] == "EPC" and (drug := drugs.ingredient(row["name"])):
            fda_classes[row["class"]].append(drug)

    def members(item: str, label: str | None) -> list[Concept]:
        if "*" in item:
            found = [drug for drug in drugs.all if drug.name.isalpha() and fnmatchcase(drug.name.lower(), item)]
        elif item.startswith("FDA:"):
            found = fda_classes[item.removeprefix("FDA:")]
        else:
            found = [resolver.concept(item, label)]
        if not found:
            raise ValueError(f"{item} has no member")
        return found

    outsiders = []
    for number, (name, listed) in read_rows(path):
        for item in listed.split("|"):
            try:
                branch = resolver.concept(name)
                for member in members(item.lstrip("-="), branch.label):
                    if item.startswith("-"):
                        outsiders.append((member, branch))
                    elif member is not branch:
                        member.links.add(Link(branch.id, _ALONE if item.startswith("=") else OURS))
            except ValueError as error:
                errors.append(f"{path.name}:{number}: {error}")
    if errors:
        raise ValueError("\n".join(dict.fromkeys(errors)))
    for member, branch in outsiders:
        _take_out(vocabulary, member, branch)


def _take_out(vocabulary: Vocabulary, member: Concept, branch: Concept) -> None:
    """Replace each link that leads into the branch by those that lead on past it. HPO's are never rewritten."""

    def around(link: Link) -> Iterable[Link]:
        if branch.id not in ancestors(vocabulary, link):
            return [link]
        above = (own for own in vocabulary[link.parent].links if own.source == link.source not in (OURS, "HPO"))
        return [kept for own in above for kept in around(own)]

    links = {kept for link in member.links for kept in around(link)}
    member.suppressed |= {link for link in member.links - links if link.source != OURS}
    member.links = links


def ancestors(vocabulary: Vocabulary, link: Link) -> set[str]:
    """The link's parent, and all above it on paths that keep to one source and our own links."""
    found: set[str] = set()
    for source in ("MSH", "MONDO", "HPO") if link.source == OURS else (link.source,):
        seen, pending = set(), [link.parent]
        while pending:
            if (concept_id := pending.pop()) not in seen and concept_id in vocabulary:
                seen.add(concept_id)
                pending += [parent for parent, by in vocabulary[concept_id].links if by in (source, OURS)]
        found |= seen
    return found


def prune(vocabulary: Vocabulary) -> None:
    """Drop the concepts without a name, handing their parents to their children, and the links that dangle."""

    def named(link: Link, passed: frozenset[str]) -> set[Link]:
        if link.parent not in vocabulary or link.parent in passed:
            return set()
        if vocabulary[link.parent].names:
            return {link}
        above = (own for own in vocabulary[link.parent].links if link.source in (own.source, OURS))
        return {kept for own in above for kept in named(own, passed | {link.parent})}

    links = {
        concept.id: {kept for link in concept.links for kept in named(link, frozenset([concept.id]))}
        for concept in vocabulary.values()
    }
    for concept in list(vocabulary.values()):
        concept.links = links[concept.id]
        if not concept.names:
            del vocabulary[concept.id]
